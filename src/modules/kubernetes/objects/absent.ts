// Deleting one object, or all that a selector matches.
import type { JsonObject } from '../../../data/plain.ts';
import type { ModuleResult } from '../../../engine/module.ts';
import { matchesLabels } from '../../../kube/selectors.ts';
import type { KubeObject } from '../../../kube/types.ts';
import { hideFields } from '../../../resources/apply/hidden-fields.ts';
import { joinSelectors } from '../../../resources/waiting/selection.ts';
import type { Args } from '../../generated/k8s.ts';
import { doing, ObjectFailure, RETRIEVE } from './failure.ts';
import type { OutcomeArgs } from './outcome.ts';
import { type Reading, readLive } from './reader.ts';
import { needsRights, type Subject, subjectOf } from './subject.ts';
import { awaitGone } from './wait.ts';

type AbsentArgs = OutcomeArgs & Pick<Args, 'label_selectors' | 'delete_options'>;

export async function ensureAbsent(subject: Subject, args: AbsentArgs, readAhead?: Reading): Promise<ModuleResult> {
  const { cluster, kind } = subject;
  const doomed = await findDoomed(subject, joinSelectors(...(args.label_selectors ?? [])), readAhead);
  needsRights(subject, 'delete', ...(args.wait ? ['list', 'watch'] : []));
  const answers: JsonObject[] = [];
  for (const object of doomed) {
    const answer = await remove(subjectOf(cluster, kind, object.metadata), object, args);
    if (answer) answers.push(hideFields(answer, args.hidden_fields));
    if (!cluster.context.checkMode) cluster.newKinds.forget(object);
  }
  const result = subject.object.name || answers.length === 0 ? (answers[0] ?? {}) : answers;
  const outcome = { changed: answers.length > 0, result, method: 'delete' };
  if (!args.wait || cluster.context.checkMode) return outcome;

  let duration = 0;
  for (const object of doomed) {
    const waited = await awaitGone(subjectOf(cluster, kind, object.metadata), object, args);
    duration += waited.duration;
    if (waited.timeout) throw new ObjectFailure(waited.timeout, { ...outcome, duration });
  }
  return { ...outcome, duration };
}

async function findDoomed(subject: Subject, labelSelector?: string, readAhead?: Reading): Promise<KubeObject[]> {
  const { name, namespace } = subject.object;
  if (!name) return labelSelector ? doing(RETRIEVE, subject.kind.list({ namespace, labelSelector })) : [];
  // Labels decide whether the object may go, so they are not taken from an old reading.
  const live = readAhead && !labelSelector ? readAhead.live : await readLive(subject);
  return live && matchesLabels(labelSelector ?? '', live.metadata.labels) ? [live] : [];
}

function remove(
  { cluster, object }: Subject,
  current: KubeObject,
  { delete_options: options }: AbsentArgs,
): Promise<JsonObject | undefined> {
  const body =
    options && !cluster.context.checkMode ? { apiVersion: 'v1', kind: 'DeleteOptions', ...options } : undefined;
  return doing('delete object', object.delete({ body, current }));
}
