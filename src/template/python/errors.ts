// The errors of filters, tests, methods and operators.
import { RunbookError } from '../../data/errors.ts';
import { typeName } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { Undefined } from '../markers.ts';

export function refuse(message: string, hint?: string): never {
  throw new RunbookError('template', message, { hint });
}

/** For an error that older versions of Ansible did not give, because their results were text. */
export const NON_NATIVE_HINT = 'a role written for ansible-core 2.18 or earlier may need ANSIBLE_JINJA2_NATIVE=False';

/** A hint for text that was probably meant as a list or a mapping. */
export const spelledCollectionHint = (value: Value): string | undefined =>
  typeof value === 'string' && /^(\[.*\]|\{.*\})\s*$/s.test(value)
    ? `parse this text with \`| from_yaml\`; ${NON_NATIVE_HINT}`
    : undefined;

/** An undefined value is reported as undefined, since its type would tell the author nothing. */
export function wrongType(subject: string, expected: string, value: Value): never {
  if (value instanceof Undefined) value.fail();
  return refuse(`${subject} must be ${expected}, not ${typeName(value)}`, spelledCollectionHint(value));
}
