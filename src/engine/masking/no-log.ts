// What `no_log` leaves of a result: whether it changed, and the place, object and kind of a failure.

import type { ErrorCode, Problem } from '../../data/errors.ts';
import { literalValue } from '../../data/node.ts';
import { parseBoolean } from '../../data/python.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import type { Place } from '../variables/place.ts';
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

/** For where the keyword has not been evaluated. A template counts as true. */
export function mayBeNoLog({ scope, run }: Place): boolean {
  const keyword = scope.settings.get('no_log');
  return keyword ? parseBoolean(literalValue(keyword)) !== false : run.project.config.noLog;
}

/** For a problem whose message holds none of the task's values. */
export const quotedAt = (place: Place, problem: Problem): Problem =>
  mayBeNoLog(place) ? withoutSourceLine(problem) : problem;

export const censorWarning = (problem: Problem): Problem => ({
  ...censorProblem(problem, new Map(), undefined),
  message: 'the task gave a warning',
});

/** A warning from a template or a lookup, which may name any of the task's values. */
export const warnAt = (place: Place, problem: Problem): void =>
  place.run.warn(mayBeNoLog(place) ? censorWarning(problem) : problem);
