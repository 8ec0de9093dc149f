// What the operating system refuses, in words for the user.

import { getSystemErrorMap } from 'node:util';
import { messageOf, RunbookError } from '../data/errors.ts';

interface SystemError {
  readonly errno: number;
  readonly code: string;
  readonly path?: string;
  readonly dest?: string;
}

export const isSystemError = (error: unknown): error is SystemError =>
  typeof error === 'object' && error !== null && 'errno' in error && 'syscall' in error;

/** The system's own words for an error, such as `Permission denied`. */
export function reasonOf(error: unknown): string {
  const reason = (isSystemError(error) && getSystemErrorMap().get(error.errno)?.[1]) || messageOf(error);
  return reason.charAt(0).toUpperCase() + reason.slice(1);
}

/** What the system refuses is the user's to mend, and is no bug of ours. */
export function explained(error: unknown): unknown {
  if (isSystemError(error)) {
    const path = error.dest ?? error.path;
    return new RunbookError('failed', reasonOf(error) + (path === undefined ? '' : `: '${path}'`), { cause: error });
  }
  const hasNullByte = messageOf(error).includes('without null bytes');
  return hasNullByte ? new RunbookError('argument', 'a path, an argument or a variable holds a NUL character') : error;
}
