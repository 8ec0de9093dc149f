// Makes events fit to be shown. Results and progress are masked only if a listener reads them.
import { isNativeError } from 'node:util/types';
import { type Problem, problemError, RunbookError } from '../../data/errors.ts';
import { LIMITS, whyUnprintable } from '../../data/limits.ts';
import { Origin } from '../../data/origin.ts';
import type { Dict, Value } from '../../data/value.ts';
import type { ProjectFiles } from '../../playbook/project-files.ts';
import type { Change, ItemEvent, ResultEvent, RunEvent } from '../events.ts';
import { maskDiff, withoutFields } from './diffs.ts';
import type { Secrets } from './secrets.ts';
import { maskDict, maskValue } from './values.ts';

/** Without `secrets`, only values that cannot be printed are left out. */
export function maskEvent(event: RunEvent, secrets: Secrets | undefined, files: ProjectFiles): RunEvent {
  switch (event.type) {
    case 'progress':
      return {
        type: event.type,
        task: event.task,
        host: event.host,
        get message() {
          return secrets?.mask(event.message) ?? event.message;
        },
      };
    case 'retry':
      return secrets ? { ...event, until: event.until.map((condition) => secrets.mask(condition)) } : event;
    case 'included':
      return {
        ...event,
        target: secrets?.mask(event.target) ?? event.target,
        ...(event.label !== undefined && { label: shown(event.label, secrets, maskValue) }),
      };
    case 'warning':
    case 'error':
      return secrets ? { ...event, problem: maskProblem(event.problem, secrets, files) } : event;
    case 'item':
    case 'result':
      return maskResult(event, secrets, files);
    default:
      return event;
  }
}

function printable(value: Value): Value {
  const reason = whyUnprintable(value);
  return reason === undefined ? value : `(not shown: ${reason})`;
}

function shown(value: Value, secrets: Secrets | undefined, mask: (value: Value, secrets: Secrets) => Value): Value {
  const whole = printable(value);
  secrets?.addFoundIn(whole, LIMITS.yamlDepth);
  return secrets && !secrets.isEmpty ? mask(whole, secrets) : whole;
}

/** An event whose `result` is masked when it is first read. V8 is slow to make objects that have getters of their own. */
class MaskedOnRead {
  readonly #secrets: Secrets | undefined;
  #given: Dict = NO_RESULT;
  #masked: Dict | undefined;
  show = false;

  constructor(secrets: Secrets | undefined) {
    this.#secrets = secrets;
  }

  set result(result: Dict) {
    this.#given = result;
  }

  get result(): Dict {
    this.#masked ??= shownResult(this.#given, this.show, this.#secrets);
    return this.#masked;
  }
}

const NO_RESULT: Dict = new Map();

function maskResult(event: ItemEvent | ResultEvent, secrets: Secrets | undefined, files: ProjectFiles): RunEvent {
  // The diff comes first, since the old values in it are secret in the result too.
  const diff = event.diff && shown(event.diff, secrets, maskDiff);
  const changes = secrets ? event.changes.map((change) => maskChange(change, secrets)) : event.changes;
  const masked = Object.assign(new MaskedOnRead(secrets), event);
  return Object.assign(masked, {
    hidesSecret: event.show && showsLess(masked.result, event.result, secrets),
    label: event.type === 'item' ? shown(event.label, secrets, maskValue) : null,
    delegate: event.delegate && (secrets?.mask(event.delegate) ?? event.delegate),
    summary: event.summary && (secrets?.mask(event.summary) ?? event.summary),
    problem: event.problem && secrets ? maskProblem(event.problem, secrets, files) : event.problem,
    diff,
    changes,
  });
}

function maskChange(change: Change, secrets: Secrets): Change {
  const { cluster, namespace, name, diff, secretFields = [] } = change;
  if (!diff && secrets.isEmpty) return change;
  const masked = diff && shown(withoutFields(diff, secretFields), secrets, maskDiff);
  return {
    ...change,
    cluster: secrets.mask(cluster),
    namespace: namespace && secrets.mask(namespace),
    name: secrets.mask(name),
    diff: masked,
  };
}

function shownResult(result: Dict, show: boolean, secrets: Secrets | undefined): Dict {
  const whole = whyUnprintable(result) ? new Map(Array.from(result, ([key, item]) => [key, printable(item)])) : result;
  secrets?.addFoundIn(whole, LIMITS.yamlDepth + 1);
  // `debug: var=` makes a key of the user's text.
  return secrets && !secrets.isEmpty ? maskDict(whole, secrets, !show) : whole;
}

function showsLess(masked: Dict, result: Dict, secrets: Secrets | undefined): boolean {
  if (!secrets || masked === result || whyUnprintable(result)) return false;
  return !result.has('msg') || masked.get('msg') !== result.get('msg');
}

export function maskProblem({ code, message, origin, hint }: Problem, secrets: Secrets, files: ProjectFiles): Problem {
  secrets.addFoundIn(message);
  const line = origin && quotedLine(origin, code === 'syntax', secrets, files);
  return {
    code,
    message: secrets.mask(message),
    hint: hint && secrets.mask(hint),
    origin: origin && line !== origin.lineText ? withLineText(origin, line ?? '') : origin,
  };
}

function quotedLine({ file, source, lineText }: Origin, isBroken: boolean, secrets: Secrets, files: ProjectFiles) {
  const holdsSecret = secrets.addFoundInSource(source);
  // In text that does not parse, nobody can tell where a Secret's values begin and end.
  if (files.isEncrypted(file) || (isBroken && holdsSecret)) return '';
  return secrets.mask(lineText, ({ length }) => '*'.repeat(length));
}

/** For an error that is thrown to the caller, and so never becomes an event. */
export function maskError(error: unknown, secrets: Secrets, files: ProjectFiles): unknown {
  if (!isNativeError(error)) return error;
  const problem = error instanceof RunbookError ? maskProblem(error, secrets, files) : undefined;
  if (secrets.isEmpty) return error;
  if (problem) return problemError(problem);
  // A bug's report keeps its stack. Some errors allow no change, so this is a new one.
  return Object.assign(new Error(secrets.mask(error.message)), { stack: secrets.mask(error.stack ?? '') });
}

/** The same place, with other text to quote. */
export function withLineText({ file, line, column }: Origin, lineText: string): Origin {
  const text = '\n'.repeat(line - 1) + lineText.padEnd(column);
  return new Origin({ name: file, text }, line - 1 + column - 1);
}
