// Takes secrets out of events. Results and progress are masked only if a listener reads them.
import { isNativeError } from 'node:util/types';
import { type Problem, problemError, RunbookError } from '../../data/errors.ts';
import { Origin } from '../../data/origin.ts';
import type { Dict } from '../../data/value.ts';
import type { ProjectFiles } from '../../playbook/project-files.ts';
import type { ItemEvent, ResultEvent, RunEvent } from '../events.ts';
import type { Secrets } from './secrets.ts';
import { maskDict, maskDiff, maskValue } from './values.ts';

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
    origin && (files.isSealed(origin.file) ? '' : secrets.mask(origin.lineText, ({ length }) => '*'.repeat(length)));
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
