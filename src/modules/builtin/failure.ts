import { getSystemErrorMap } from 'node:util';
import { messageOf, RunbookError } from '../../data/errors.ts';
import type { LooseObject } from '../../data/plain.ts';
import type { Module } from '../../engine/module.ts';

/** A failure that adds keys of its own, such as `rc`, to the task's result. */
export class Failure extends RunbookError {
  readonly fields: LooseObject;

  constructor(message: string, fields: LooseObject = {}) {
    super('failed', message);
    this.fields = fields;
  }
}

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

/** `defineModule` for a module that deals with the system: its errors, and any `Failure`, become failed results. */
export const defineSystemModule = <Args>(module: Module<Args>): Module<Args> => ({
  ...module,
  async run(args, context) {
    try {
      return await module.run(args, context);
    } catch (error) {
      if (error instanceof Failure) return { ...error.fields, failed: true, msg: error.message };
      throw explained(error);
    }
  },
});
