// Takes secrets out of events. Results and progress are masked only if a listener reads them.
import { isNativeError } from 'node:util/types';
import { type Problem, problemError, RunbookError } from '../../data/errors.ts';
import { Origin } from '../../data/origin.ts';
import { equals, str } from '../../data/python.ts';
import type { Dict } from '../../data/value.ts';
import { isDict, isInt, isList, type Key, type List, type Value } from '../../data/value.ts';
import type { ProjectFiles } from '../../playbook/project-files.ts';
import type { ItemEvent, ResultEvent, RunEvent } from '../events.ts';
import type { Secrets } from './secrets.ts';
import { MASK } from './secrets.ts';

export function maskEvent(event: RunEvent, secrets: Secrets, files: ProjectFiles): RunEvent {
  if (secrets.isEmpty) return event;
  switch (event.type) {
    case 'progress':
      return {
        type: event.type,
        task: event.task,
        host: event.host,
        get message() {
          return secrets.mask(event.message);
        },
      };
    case 'included':
      return {
        ...event,
        target: secrets.mask(event.target),
        ...(event.label !== undefined && { label: maskValue(event.label, secrets) }),
      };
    case 'warning':
    case 'error':
      return { ...event, problem: maskProblem(event.problem, secrets, files) };
    case 'item':
      return maskResult({ ...event, label: maskValue(event.label, secrets) }, secrets, files);
    case 'result':
      return maskResult(event, secrets, files);
    default:
      return event;
  }
}

function maskResult<Event extends ItemEvent | ResultEvent>(event: Event, secrets: Secrets, files: ProjectFiles): Event {
  let result: Dict | undefined;
  const problem = event.problem && maskProblem(event.problem, secrets, files);
  return {
    ...event,
    delegate: event.delegate && secrets.mask(event.delegate),
    problem,
    diff: event.diff && maskDiff(event.diff, secrets),
    get result() {
      result ??= maskDict(event.result, secrets);
      return result;
    },
  };
}

export function maskProblem({ code, message, origin, hint }: Problem, secrets: Secrets, files: ProjectFiles): Problem {
  const line =
    origin && (files.isEncrypted(origin.file) ? '' : secrets.mask(origin.lineText, ({ length }) => '*'.repeat(length)));
  return {
    code,
    message: secrets.mask(message),
    hint: hint && secrets.mask(hint),
    origin: origin && line !== origin.lineText ? withLineText(origin, line ?? '') : origin,
  };
}

/** For an error that is thrown to the caller, and so never becomes an event. */
export function maskError(error: unknown, secrets: Secrets, files: ProjectFiles): unknown {
  if (secrets.isEmpty || !isNativeError(error)) return error;
  if (error instanceof RunbookError) return problemError(maskProblem(error, secrets, files));
  // A bug's report keeps its stack. Some errors allow no change, so this is a new one.
  return Object.assign(new Error(secrets.mask(error.message)), { stack: secrets.mask(error.stack ?? '') });
}

/** The same place, with other text to quote. */
export function withLineText({ file, line, column }: Origin, lineText: string): Origin {
  const text = '\n'.repeat(line - 1) + lineText.padEnd(column);
  return new Origin({ name: file, text }, line - 1 + column - 1);
}

export function maskValue(value: Value, secrets: Secrets): Value {
  if (typeof value === 'string') return secrets.mask(value);
  if (isList(value)) return maskList(value, secrets);
  if (isDict(value)) return maskDict(value, secrets);
  return isInt(value) && secrets.mask(str(value)) === MASK ? MASK : value;
}

const maskDict = (dict: Dict, secrets: Secrets): Dict =>
  new Map(Array.from(dict, ([key, item]) => [maskKey(key, secrets), maskValue(item, secrets)]));

const maskKey = (key: Key, secrets: Secrets): Key => (typeof key === 'string' ? secrets.mask(key) : key);

const isLine = (item: Value): item is string => typeof item === 'string' && !item.includes('\n');

/** Lines are masked as one text, since `stdout_lines` may hold a secret that has several. */
function maskList(list: List, secrets: Secrets): List {
  const masked = list.every(isLine)
    ? secrets.mask(list.join('\n'), (secret) => secret.replace(/[^\n]+/g, MASK)).split('\n')
    : list.map((item) => maskValue(item, secrets));
  // A tuple is known by its identity.
  return list.every((item, at) => item === masked[at]) ? list : masked;
}

export function maskDiff(diff: Value, secrets: Secrets): Value {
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
  if (isList(before) && isList(after) && !after.every(isLine)) {
    return after.map((item, at) => maskChange(before[at] ?? null, item, secrets));
  }
  const masked = maskValue(after, secrets);
  const looksUnchanged = !equals(before, after) && equals(maskValue(before, secrets), masked);
  return looksUnchanged ? markedAsChanged(masked) : masked;
}

function markedAsChanged(masked: Value): Value {
  if (isList(masked)) return masked.map(markedAsChanged);
  return typeof masked === 'string' ? masked.replaceAll(MASK, `${MASK} (changed)`) : masked;
}
