// Takes secrets out of events. Results are masked only if a listener reads them.
import type { Problem } from '../../data/errors.ts';
import { Origin } from '../../data/origin.ts';
import { equals, str } from '../../data/python.ts';
import { type Dict, isDict, isInt, isList, type Key, type Value } from '../../data/value.ts';
import type { ProjectFiles } from '../../playbook/project-files.ts';
import type { ItemEvent, ResultEvent, RunEvent } from '../events.ts';
import { MASK, type Secrets } from './secrets.ts';

export function maskEvent(event: RunEvent, secrets: Secrets, files: ProjectFiles): RunEvent {
  if (secrets.isEmpty) return event;
  switch (event.type) {
    case 'progress':
      return { ...event, message: secrets.mask(event.message) };
    case 'included':
      return event.label === undefined ? event : { ...event, label: maskValue(event.label, secrets) };
    case 'warning':
    case 'error':
      return { ...event, problem: maskProblem(event.problem, secrets, files) };
    case 'item':
      return maskOutcome({ ...event, label: maskValue(event.label, secrets) }, secrets, files);
    case 'result':
      return maskOutcome(event, secrets, files);
    default:
      return event;
  }
}

function maskOutcome<Event extends ItemEvent | ResultEvent>(
  event: Event,
  secrets: Secrets,
  files: ProjectFiles,
): Event {
  let result: Dict | undefined;
  const problem = event.problem && maskProblem(event.problem, secrets, files);
  return {
    ...event,
    problem,
    diff: event.diff && maskDiff(event.diff, secrets),
    get result() {
      result ??= maskDict(event.result, secrets);
      return result;
    },
  };
}

function maskValue(value: Value, secrets: Secrets): Value {
  if (typeof value === 'string') return secrets.mask(value);
  if (isList(value)) return value.map((item) => maskValue(item, secrets));
  if (isDict(value)) return maskDict(value, secrets);
  return isInt(value) && secrets.mask(str(value)) === MASK ? MASK : value;
}

const maskKey = (key: Key, secrets: Secrets): Key => (typeof key === 'string' ? secrets.mask(key) : key);

const maskDict = (dict: Dict, secrets: Secrets): Dict =>
  new Map(Array.from(dict, ([key, item]) => [maskKey(key, secrets), maskValue(item, secrets)]));

function maskDiff(diff: Value, secrets: Secrets): Value {
  if (isList(diff)) return diff.map((item) => maskDiff(item, secrets));
  if (!isDict(diff)) return maskValue(diff, secrets);
  const [before, after] = [diff.get('before'), diff.get('after')];
  const masked = maskDict(diff, secrets);
  if (before === undefined || after === undefined) return masked;
  return new Map([...masked, ['after', maskChange(before, after, secrets)]]);
}

/** Two masks look alike, so a secret that changed says so. */
function maskChange(before: Value, after: Value, secrets: Secrets): Value {
  if (isDict(before) && isDict(after)) {
    const changeOf = (key: Key, item: Value): Value => maskChange(before.get(key) ?? null, item, secrets);
    return new Map(Array.from(after, ([key, item]) => [maskKey(key, secrets), changeOf(key, item)]));
  }
  const masked = maskValue(after, secrets);
  const looksUnchanged = !equals(before, after) && equals(maskValue(before, secrets), masked);
  return looksUnchanged && typeof masked === 'string' ? masked.replaceAll(MASK, `${MASK} (changed)`) : masked;
}

export function maskProblem({ code, message, origin, hint }: Problem, secrets: Secrets, files: ProjectFiles): Problem {
  const line = origin && (files.isSealed(origin.file) ? '' : secrets.mask(origin.lineText, (size) => '*'.repeat(size)));
  return {
    code,
    message: secrets.mask(message),
    hint: hint && secrets.mask(hint),
    origin: origin && line !== origin.lineText ? withLineText(origin, line ?? '') : origin,
  };
}

/** The same place, with other text to quote. */
export function withLineText({ file, line, column }: Origin, lineText: string): Origin {
  const text = '\n'.repeat(line - 1) + lineText.padEnd(column);
  return new Origin({ name: file, text }, line - 1 + column - 1);
}
