// Turns the errors of the operating system and of Node into messages for the user.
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

/** How V8 ends its message when a text, a list or a regular expression is more than it can handle. */
const ENGINE_LIMIT =
  /(?:Maximum call stack size exceeded|Invalid string length|Regular expression too large|Stack overflow)$/;

/** Gives a `RunbookError` for a system error, or for input that Node cannot take. Any other error comes back as it is. */
export function explained(error: unknown): unknown {
  if (isSystemError(error)) {
    const path = error.dest ?? error.path;
    return new RunbookError('failed', reasonOf(error) + (path === undefined ? '' : `: '${path}'`), { cause: error });
  }
  if (error instanceof RunbookError) return error;
  const message = messageOf(error);
  const limit = ENGINE_LIMIT.exec(message)?.[0];
  if (limit) return new RunbookError('limit', `the input is too large or too deep: ${limit}`, { cause: error });
  const hasNullByte = message.includes('without null bytes');
  return hasNullByte ? new RunbookError('argument', 'a path, an argument or a variable holds a NUL character') : error;
}
