// What `no_log` leaves of a result: whether it changed, and the place, object and kind of a failure.
import type { ErrorCode, Problem } from '../../data/errors.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import { withLineText } from './events.ts';

const KEPT: readonly Key[] = ['changed', 'attempts', 'retries'];

const KINDS: Partial<Record<ErrorCode, string>> = {
  undefined: 'a variable is undefined',
  template: 'a template failed',
  'template-syntax': 'a template does not parse',
  syntax: 'some text does not parse',
  argument: 'an argument is not valid',
  selector: 'a selector is not valid',
  unsupported: 'it uses something that runbook does not have',
  'not-found': 'a file or program was not found',
  credentials: 'there are no usable credentials',
  connection: 'the server was not reached',
  api: 'the server refused a request',
  timeout: 'it timed out',
  vault: 'a vault could not be opened',
  limit: 'it passed a limit',
};

export function censorResult(result: Dict): Dict {
  const kept = [...result].filter(([key]) => KEPT.includes(key));
  return new Map<Key, Value>([['censored', 'the output is hidden by `no_log`'], ...kept]);
}

/** `summary` is what the module declared safe to show. */
export function censorProblem({ code, origin }: Problem, result: Dict, summary: string | undefined): Problem {
  const exitStatus = result.get('rc');
  const kind =
    KINDS[code] ?? (typeof exitStatus === 'number' ? `it exited with ${exitStatus}` : 'it reported a failure');
  return {
    code,
    message: `the task failed: ${summary ?? kind}`,
    origin: origin && withLineText(origin, ''),
    hint: 'the details are hidden by `no_log`',
  };
}

export const withoutSourceLine = ({ code, message, hint, origin }: Problem): Problem => ({
  code,
  message,
  hint,
  origin: origin && withLineText(origin, ''),
});
