// What a sandbox's owner and its supervisor say to each other.
import type { Environment } from '../data/files.ts';

export type Request =
  /** The sandbox's folder is `prefix` and a random ending. */
  | { readonly type: 'start'; readonly prefix: string; readonly env: Environment }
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
