import { RunbookError } from '../../data/errors.ts';
import { typeName } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { Undefined } from '../markers.ts';

export function refuse(message: string, hint?: string): never {
  throw new RunbookError('template', message, { hint });
}

/** An undefined value is reported as undefined, since its type would tell the author nothing. */
export function wrongType(subject: string, expected: string, value: Value): never {
  if (value instanceof Undefined) value.fail();
  return refuse(`${subject} must be ${expected}, not ${typeName(value)}`);
}
