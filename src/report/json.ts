// The public form of events, which `--output json` and the library's `onEvent` share. See docs/output.md.
import type { Problem } from '../data/errors.ts';
import { stringifyJson } from '../data/json.ts';
import { type JsonObject, toJson } from '../data/plain.ts';
import type { ItemEvent, ResultEvent, RunEvent, TaskInfo } from '../engine/events.ts';
import { Batch } from './batch.ts';
import type { Reporter, ReporterOptions } from './reporter.ts';
import { printable } from './text.ts';

export function eventToJson(event: RunEvent): JsonObject {
  const fields = Object.entries(fieldsOf(event)).filter(([, value]) => value !== undefined);
  return { type: event.type, ...Object.fromEntries(fields) };
}

function fieldsOf(event: RunEvent): JsonObject {
  switch (event.type) {
    case 'play':
      return { name: event.name };
    case 'no-hosts':
      return { reason: event.reason };
    case 'task':
      return { task: taskToJson(event.task), handler: event.task.handler, origin: event.task.origin.toJSON() };
    case 'progress':
      return { task: taskToJson(event.task), host: event.host, message: event.message };
    case 'retry':
      return { task: taskToJson(event.task), host: event.host, retriesLeft: event.retriesLeft };
    case 'item':
      return { ...outcomeToJson(event), label: toJson(event.label), index: event.index, total: event.total };
    case 'result':
      return { ...outcomeToJson(event), ignored: event.ignored };
    case 'included':
      return { target: event.target, hosts: [...event.hosts] };
    case 'warning':
    case 'error':
      return { problem: problemToJson(event.problem) };
    case 'recap':
      return { hosts: Object.fromEntries(Array.from(event.hosts, ([host, counts]) => [host, { ...counts }])) };
  }
}

const taskToJson = ({ id, name, action }: TaskInfo): JsonObject => ({ id, name, action });

const outcomeToJson = ({ task, host, delegate, status, result, diff, problem }: ItemEvent | ResultEvent) => ({
  task: taskToJson(task),
  host,
  delegate,
  status,
  result: toJson(result),
  diff: diff === undefined ? undefined : toJson(diff),
  problem: problem && problemToJson(problem),
});

const problemToJson = ({ code, message, origin, hint }: Problem): JsonObject => ({
  code,
  message,
  ...(origin && { origin: origin.toJSON() }),
  ...(hint !== undefined && { hint }),
});

export function jsonReporter({ stdout }: ReporterOptions): Reporter {
  const batch = new Batch(stdout);
  return {
    onEvent: (event) => batch.line(printable(stringifyJson(eventToJson(event)))),
    suspend(work) {
      batch.flush();
      return work();
    },
    close: async () => batch.flush(),
  };
}
