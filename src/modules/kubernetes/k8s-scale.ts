import { RunbookError } from '../../data/errors.ts';
import type { Json } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import { labelOf, valueAt } from '../../resources/status.ts';
import { type Args, schema } from '../generated/k8s_scale.ts';
import { connect, requireKind } from './cluster.ts';
import { checkSelectors } from './connection.ts';
import { loadDefinitions } from './definitions/load.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import { retryingConflicts } from './objects/conflicts.ts';
import { doing, RETRIEVE, reportingFailure } from './objects/failure.ts';
import { filterOf } from './objects/find.ts';
import { settle } from './objects/outcome.ts';
import { requireLive } from './objects/reader.ts';
import { needsRights, type Subject, subjectOf } from './objects/subject.ts';

export const k8sScale = defineModule({
  names: namesOf('k8s_scale'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: checkSelectors,
  run: reportingFailure(scaleAll),
});

async function scaleAll(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const [definition, ...others] = await loadDefinitions(args, context);
  if (others.length > 0) context.warn('Only the first object of the definition is scaled.');
  const cluster = await connect(args, context);
  const kind = await requireKind(cluster, definition?.apiVersion ?? args.api_version, definition?.kind ?? '');
  const filter = filterOf({ ...definition?.metadata, label_selectors: args.label_selectors });
  const matches = filter.name ? [filter] : (await doing(RETRIEVE, kind.list(filter))).map(({ metadata }) => metadata);
  const subjects = matches.map((address) => subjectOf(cluster, kind, address));
  if (subjects.length > 1) return scaleSeveral(subjects, args);

  const blank = {
    changed: false,
    result: {},
    diff: context.diffMode ? {} : undefined,
    duration: args.wait ? 0 : undefined,
  };
  return (subjects[0] && (await scale(subjects[0], args))) ?? blank;
}

async function scaleSeveral(subjects: readonly Subject[], args: Args): Promise<ModuleResult> {
  const results: ModuleResult[] = [];
  const errors: ModuleResult[] = [];
  for (const subject of subjects) {
    try {
      results.push((await scale(subject, args)) ?? { changed: false });
    } catch (error) {
      if (!args.continue_on_error || !(error instanceof RunbookError)) throw error;
      errors.push({ error: error.message, failed: true });
    }
  }
  return { changed: results.some(({ changed }) => changed), results, errors: errors.length > 0 ? errors : undefined };
}

/** Undefined if a precondition does not hold. */
async function scale(subject: Subject, args: Args): Promise<ModuleResult | undefined> {
  const { context } = subject.cluster;
  needsRights(subject, isJob(subject) ? 'patch' : 'patch scale', ...(args.wait ? ['list', 'watch'] : []));
  const written = await retryingConflicts(context.signal, async () => {
    const before = await requireLive(subject);
    const count = await countOf(subject, before);
    const objection = unmetPrecondition(before, count, args);
    if (objection) return context.warn(`${labelOf(before)} is not scaled: ${objection}.`);
    return { before, after: count === args.replicas ? before : await resize(subject, before, args) };
  });
  if (!written) return undefined;
  const outcome = await settle(subject, written, { ...args, wait: args.wait && written.after !== written.before });
  return { ...outcome, duration: outcome.duration ?? (args.wait ? 0 : undefined) };
}

const isJob = ({ kind: { api } }: Subject): boolean => api.group === 'batch' && api.kind === 'Job';

async function countOf(subject: Subject, live: KubeObject): Promise<Json> {
  const count = valueAt(live, isJob(subject) ? 'spec.parallelism' : 'spec.replicas');
  if (count !== undefined) return count;
  // A custom kind may keep its count anywhere.
  const scaled = await doing(RETRIEVE, subject.object.read({ subresource: 'scale' }));
  if (!scaled) throw new RunbookError('argument', `${labelOf(live)} cannot be scaled: its kind has no replica count.`);
  return valueAt(scaled, 'spec.replicas') ?? 0;
}

function unmetPrecondition({ metadata }: KubeObject, count: Json, args: Args): string | undefined {
  const { resource_version: version, current_replicas: expected = count } = args;
  if (version && version !== metadata.resourceVersion) {
    return `its resource version is ${metadata.resourceVersion}, not ${version}`;
  }
  return count === expected ? undefined : `it has ${count} replicas, not ${expected}`;
}

async function resize(subject: Subject, live: KubeObject, args: Args): Promise<KubeObject> {
  const { replicas } = args;
  // A precondition must still hold when the write arrives.
  const isGuarded = args.resource_version || args.current_replicas !== undefined;
  const metadata = isGuarded ? { resourceVersion: live.metadata.resourceVersion } : undefined;
  if (isJob(subject))
    return doing('scale', subject.object.patch('merge', { metadata, spec: { parallelism: replicas } }));
  await doing('scale', subject.object.patch('merge', { metadata, spec: { replicas } }, { subresource: 'scale' }));
  // The answer is a Scale, and a dry run leaves nothing to read back.
  return subject.cluster.context.checkMode
    ? { ...live, spec: mergeJson(live.spec, { replicas }) }
    : requireLive(subject);
}
