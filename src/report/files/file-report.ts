// `--report`: what the two formats share.

import type { Listener } from '../../engine/events.ts';
import type { RunStatus } from '../../engine/execute.ts';

export interface ReportOptions {
  /** Places are shown relative to this folder. */
  readonly cwd: string;
  readonly checkMode: boolean;
  readonly failsOnChange: boolean;
}

export interface FileReport {
  readonly onEvent: Listener;
  /** The file's text, once the run has ended. */
  text(status: RunStatus): string;
}
