// What a sandbox's owner and its supervisor say to each other.
import type { Environment } from '../data/files.ts';

export type Request =
  /** The folder must not exist yet. */
  | { readonly type: 'start'; readonly folder: string; readonly env: Environment }
  | { readonly type: 'restart' }
  /** Go on when the owner has gone. */
  | { readonly type: 'outlive' };

export interface Ready {
  readonly type: 'ready';
  readonly kubeconfig: string;
  readonly server: string;
}

export type Reply =
  | Ready
  | { readonly type: 'progress'; readonly message: string }
  /** The supervisor cleans up and exits after this. */
  | { readonly type: 'failed'; readonly message: string; readonly hint?: string | undefined };
