import { didYouMean, RunbookError } from '../../data/errors.ts';
import type { JsonObject } from '../../data/plain.ts';
import { type ArgumentProblem, defineModule, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { diffObjects, hasChanged } from '../../resources/apply/diff.ts';
import { hideFields } from '../../resources/apply/hidden-fields.ts';
import { alreadyHolds, mergeJson } from '../../resources/apply/merge.ts';
import type { KindDefinition } from '../../resources/declaring/kind.ts';
import { buildManifest, copyOf, nameProblem, validManifest } from '../../resources/declaring/manifest.ts';
import type { Values } from '../../resources/declaring/validation.ts';
import { ResourceFailedError, WaitTimeoutError } from '../../resources/errors.ts';
import { definitionNamed, definitions } from '../../resources/registry.ts';
import type { Resource } from '../../resources/resource.ts';
import { type Args, schema } from '../generated/k8s_resource.ts';
import { connect, requireKind } from './cluster.ts';
import { checkParams, readParams } from './k8s-resource-params.ts';
import { K8S_GROUPS } from './names.ts';
import { retryingConflicts } from './objects/conflicts.ts';
import { doing, ObjectFailure, RETRIEVE, reportingFailure } from './objects/failure.ts';
import { needsRights, type Subject, subjectOf } from './objects/subject.ts';

/** An object before and after the task. Undefined where there is none. */
interface Transition {
  readonly before: KubeObject | undefined;
  readonly after: KubeObject | undefined;
}

const BOOKKEEPING = ['metadata.managedFields', 'metadata.resourceVersion', 'metadata.generation'];

export const k8sResource = defineModule({
  names: ['runbook.kubernetes.k8s_resource'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check,
  run: reportingFailure(async (args: Args, context) => {
    const definition = definitionNamed(args.kind);
    if (!definition) throw new RunbookError('argument', unknownKind(args.kind).message);
    const { name = definition.fixedName, namespace = definition.defaultNamespace } = args;
    const cluster = await connect(args, context);
    const kind = await requireKind(cluster, definition.apiVersion, definition.kind);
    const subject = subjectOf(cluster, kind, { name, namespace });
    needsRights(subject, ...(args.state === 'absent' ? ['delete'] : ['create', 'patch']));
    const step = () =>
      args.state === 'absent' ? remove(subject.object) : write(subject, readParams(definition, args.params).values);
    const transition = await retryingConflicts(context.signal, step);
    const outcome = outcomeOf(transition, context.diffMode);
    return args.wait && !context.checkMode ? settled(subject, transition, outcome, args) : outcome;
  }),
});

function check(args: Partial<Args>, templated: ReadonlySet<string>): ArgumentProblem[] {
  if (args.kind === undefined) return [];
  const definition = definitionNamed(args.kind);
  if (!definition) return [unknownKind(args.kind)];
  const isWhole = args.state === 'present' && !templated.has('state');
  return [
    ...identityProblems(definition, args, templated),
    ...(templated.has('params') ? [] : checkParams(definition, args.params, isWhole)),
  ];
}

function unknownKind(kind: string): ArgumentProblem {
  const kinds = definitions().map((definition) => definition.kind);
  const hint = didYouMean(kind, kinds) ?? `use \`k8s\` for any kind but ${kinds.join(', ')}`;
  return {
    code: 'argument',
    message: `\`k8s_resource\` has no wrapper for the kind \`${kind}\``,
    hint,
    path: ['kind'],
  };
}

function identityProblems(definition: KindDefinition, args: Partial<Args>, templated: ReadonlySet<string>) {
  const { name = definition.fixedName, namespace = definition.defaultNamespace } = args;
  const messages = {
    name: nameProblem(definition, name),
    namespace: definition.namespaced && !namespace ? `\`namespace\` is required for ${definition.kind}` : undefined,
  };
  return Object.entries(messages).flatMap(([option, message]): ArgumentProblem[] =>
    message && !templated.has(option) ? [{ code: 'argument', message, path: [option] }] : [],
  );
}

async function write({ kind: { definition }, object }: Subject, values: Values): Promise<Transition> {
  const strict = { fieldValidation: 'Strict' } as const;
  const before = await doing(RETRIEVE, object.read());
  if (!before) {
    // Null asks for a field's absence, which in a new object means leaving it out.
    const manifest = copyOf(mergeJson({}, validManifest(definition, object, values)));
    return { before, after: await doing('create object', object.create(manifest, strict)) };
  }
  // Defaults are for new objects. Sent now, they would undo what the task does not mention, such as a scaling.
  const patch = buildManifest(definition, object, values);
  // Lists are replaced, so that a task can drop an item. But admission adds to a pod's, which may lose nothing.
  const type = definition.kind === 'Pod' ? 'strategic-merge' : 'merge';
  if (alreadyHolds(before, patch, type)) return { before, after: before };
  // Tied to the reading, so that what a controller wrote in between is not taken for this task's change.
  const pinned = { ...patch, metadata: { ...patch.metadata, resourceVersion: before.metadata.resourceVersion } };
  return { before, after: await doing('patch object', object.patch(type, pinned, strict)) };
}

async function remove(object: Resource): Promise<Transition> {
  const before = await doing(RETRIEVE, object.read());
  const body = { propagationPolicy: 'Background' };
  const answer = before && (await doing('delete object', object.delete({ body, current: before })));
  return { before: answer && before, after: undefined };
}

function outcomeOf({ before, after }: Transition, diffMode: boolean): ModuleResult {
  const changed = before && after ? hasChanged(before, after) : before !== after;
  const shown = (object: JsonObject = {}) => hideFields(object, BOOKKEEPING);
  const difference = () => ({ before: {}, after: {}, ...diffObjects(shown(before), shown(after)) });
  return { changed, result: after ?? {}, diff: diffMode ? (changed ? difference() : {}) : undefined };
}

/** A failure keeps the outcome, since the write has happened. */
async function settled({ cluster, object }: Subject, { before, after }: Transition, outcome: ModuleResult, args: Args) {
  const start = performance.now();
  const ending = (result: KubeObject | undefined) => ({
    ...outcome,
    result: result ?? {},
    duration: Math.floor((performance.now() - start) / 1000),
  });
  const options = { timeout: args.wait_timeout, onProgress: (message: string) => cluster.context.progress(message) };
  const since = before && before.metadata.generation !== after?.metadata.generation ? after : undefined;
  try {
    if (after) return ending(await object.waitReady({ ...options, since }));
    if (before) await object.waitDeleted(options);
    return ending(undefined);
  } catch (error) {
    if (!(error instanceof WaitTimeoutError || error instanceof ResourceFailedError)) throw error;
    throw new ObjectFailure(error, ending(error.objects[0]));
  }
}
