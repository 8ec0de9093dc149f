// The public form of events, which `--output json` and the library's `onEvent` share. See docs/output.md.
import type { Problem } from '../data/errors.ts';
import { stringifyJson } from '../data/json.ts';
import { toJson } from '../data/plain.ts';
import type { Change, RunEvent, TaskInfo } from '../engine/events.ts';
import type { EventChange, EventOutcome, EventProblem, EventTask, PlayEvent } from './event-types.ts';
import type { Reporter, ReporterOptions } from './reporter.ts';
import { Batch } from './reporter.ts';
import type { StatusEvent } from './result.ts';
import { printable } from './text.ts';

export function eventToJson(event: RunEvent): PlayEvent {
  const { type } = event;
  switch (type) {
    case 'play':
      return { type, name: event.name };
    case 'no-hosts':
      return { type, reason: event.reason };
    case 'task':
      return { type, task: taskToJson(event.task), handler: event.task.handler, origin: event.task.origin.toJSON() };
    case 'progress':
      return { type, task: taskToJson(event.task), host: event.host, message: event.message };
    case 'retry':
      return { type, task: taskToJson(event.task), host: event.host, retriesLeft: event.retriesLeft };
    case 'item':
      return { type, ...statusToJson(event), label: toJson(event.label), index: event.index, total: event.total };
    case 'result':
      return { type, ...statusToJson(event), ignored: event.ignored };
    case 'included':
      return { type, target: event.target, hosts: [...event.hosts] };
    case 'warning':
    case 'error':
      return { type, problem: problemToJson(event.problem) };
    case 'recap':
      return { type, hosts: Object.fromEntries(Array.from(event.hosts, ([host, counts]) => [host, { ...counts }])) };
  }
}

const taskToJson = ({ id, name, action }: TaskInfo): EventTask => ({ id, name, action });

const statusToJson = ({
  task,
  host,
  delegate,
  status,
  unreachable,
  handedOver,
  result,
  diff,
  changes,
  problem,
  reads,
}: StatusEvent): EventOutcome => ({
  task: taskToJson(task),
  host,
  ...(delegate !== undefined && { delegate }),
  status,
  ...(unreachable && { unreachable }),
  ...(handedOver !== undefined && { handedOver }),
  result: toJson(result),
  ...(diff !== undefined && { diff: toJson(diff) }),
  ...(changes.length > 0 && { changes: changes.map(changeToJson) }),
  ...(problem && { problem: problemToJson(problem) }),
  ...(reads?.size && { reads: Object.fromEntries(reads) }),
});

const changeToJson = ({
  action,
  cluster,
  apiVersion,
  kind,
  namespace,
  name,
  checkMode,
  isRehearsal,
  diff,
}: Change): EventChange => ({
  action,
  cluster,
  apiVersion,
  kind,
  ...(namespace !== undefined && { namespace }),
  name,
  ...(checkMode && { checkMode }),
  ...(isRehearsal && { rehearsal: true }),
  ...(diff !== undefined && { diff: toJson(diff) }),
});

export const problemToJson = ({ code, message, origin, hint }: Problem): EventProblem => ({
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
