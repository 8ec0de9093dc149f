// The one path for writes. A module says what it wants of an object in a `Plan`; this reads, writes and waits.
// Check mode needs little here, since the client then makes every write a dry run.
import { RunbookError } from '../../data/errors.ts';
import { sameJson } from '../../data/json-equality.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import type { Json, JsonObject, Loose, LooseObject } from '../../data/plain.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { ModuleResult } from '../../engine/module.ts';
import { ApiError, isApiError } from '../../kube/api-error.ts';
import { retryOnConflict } from '../../kube/conflicts.ts';
import type { KubeObject, PatchType, WriteOptions } from '../../kube/types.ts';
import { diffObjects, hasChanged, hideFields, onlyControllersWrote } from '../../resources/apply/diff.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import type { Resource } from '../../resources/resource.ts';
import type { RequestOptions } from '../../resources/resource-client.ts';
import { label, valueAt } from '../../resources/status.ts';
import type { Args } from '../generated/k8s.ts';
import type { Cluster } from './cluster.ts';
import { declareRights } from './cluster.ts';
import { asModuleFailure, doing, RETRIEVE, refusal } from './failure.ts';
import { isReadable } from './find.ts';
import type { PlannedWait, Transition, Waited } from './wait.ts';
import { waitAfter } from './wait.ts';

export interface Plan {
  readonly kind: ServedKind;
  readonly address: Address;
  /** What the plan could ask of a cluster in any state, such as `patch` or `patch scale`. See `declareRights`. */
  readonly rights?: readonly string[];
  /** What the module has read already. It stands in for the first read. */
  readonly reading?: Reading | undefined;
  /** Without it, a missing object fails the task. */
  ifMissing?(): Decision;
  ifPresent(live: KubeObject): MaybePromise<Decision>;
  /** For a write whose precondition is the task's own. Otherwise a conflict leads to a new read and a new decision. */
  readonly failsOnConflict?: boolean;
  /** Has the server check the write first. */
  readonly validation?: Args['validate'];
  readonly wait?: PlannedWait | undefined;
  /** More keys for the result, if the server refuses. */
  describeRefusal?(error: ApiError): LooseObject;
}

export interface Reading {
  /** Undefined if there was no such object. */
  readonly live: KubeObject | undefined;
}

/** Undefined if there is nothing to send. */
export type Decision = Write | undefined;

export type Write = {
  /** Ends the sentence "Failed to ...". */
  readonly action: string;
  readonly options?: RequestOptions;
} & (
  | { readonly verb: 'create' | 'replace' | 'evict'; readonly body: KubeObject }
  /** The types are tried in order. */
  | { readonly verb: 'patch'; readonly body: Json; readonly types: readonly PatchType[] }
  | { readonly verb: 'delete'; readonly body: JsonObject | undefined }
);

/** What came of a plan. */
export interface Change extends Transition {
  /** The server's answer to the write. For a deletion, it may be a Status. */
  readonly answer?: JsonObject | undefined;
  readonly changed: boolean;
  /** What the server's validation found. */
  readonly warnings: readonly string[];
  /** Undefined if the plan has no wait, and in check mode. */
  readonly waited?: Waited;
}

type Report<Input> = (changes: Input) => ModuleResult;

/** `report` makes the task's result. A wait that fails keeps that result, since the write has happened. */
export async function execute(cluster: Cluster, plan: Plan, report: Report<Change>): Promise<ModuleResult> {
  return executeAll(cluster, [plan], ([change]) => report(change as Change));
}

/** Sends every write, in order, before it waits for any. */
export async function executeAll(
  cluster: Cluster,
  plans: readonly Plan[],
  report: Report<readonly Change[]>,
): Promise<ModuleResult> {
  const steps: { plan: Plan; object: Resource; change: Change }[] = [];
  for (const plan of plans) {
    const object = plan.kind.object(plan.address);
    steps.push({ plan, object, change: await carryOut(cluster, plan, object) });
  }
  const result = () => report(steps.map(({ change }) => change));
  for (const step of steps) {
    const { plan, object, change } = step;
    if (!plan.wait || cluster.context.checkMode) continue;
    const waited = await waitAfter(cluster, plan.kind, object, change, plan.wait);
    step.change = { ...change, waited };
    if (waited.failure) throw asModuleFailure(waited.failure, result());
  }
  return result();
}

/** Reads, decides and writes, until no one else has written in between. */
async function carryOut(cluster: Cluster, plan: Plan, object: Resource): Promise<Change> {
  declareRights(cluster, plan.kind, plan.address, plan.rights ?? []);
  let { reading } = plan;
  let action = RETRIEVE;
  const attempt = async (): Promise<Change> => {
    action = RETRIEVE;
    const live = reading ? reading.live : await read(cluster, plan, object);
    reading = undefined;
    const write = live ? await plan.ifPresent(live) : plan.ifMissing?.();
    if (!write) return { isWritten: false, before: live, after: live, changed: false, warnings: [] };
    action = write.action;
    const warnings = plan.validation ? await validate(plan, write, plan.validation) : [];
    for (const warning of warnings) cluster.context.warn(warning);
    return { isWritten: true, warnings, ...(await apply(cluster, plan, object, write, live)) };
  };
  try {
    const change = await (plan.failsOnConflict ? attempt() : retryOnConflict(attempt, cluster.context.signal));
    if (!cluster.context.checkMode) cluster.newKinds.note(change.before, change.after);
    return change;
  } catch (error) {
    throw isApiError(error) ? refusal(action, error, plan.describeRefusal?.(error)) : error;
  }
}

async function read(cluster: Cluster, { kind, ifMissing }: Plan, object: Resource): Promise<KubeObject | undefined> {
  if (ifMissing) return isReadable(kind, object) ? object.read() : undefined;
  const live = await object.read();
  if (live) return live;
  // In check mode, an earlier task may have pretended to create it.
  const target = { resource: kind.api, namespace: object.namespace, name: object.name ?? '' };
  const pretended = cluster.client.scope.dryRun && cluster.preview.pretended(target);
  if (pretended) return pretended;
  throw new ApiError(404, `${kind.api.plural} "${object.name}" not found`, { reason: 'NotFound' });
}

async function apply(
  cluster: Cluster,
  plan: Plan,
  object: Resource,
  write: Write,
  live: KubeObject | undefined,
): Promise<Omit<Change, 'isWritten' | 'warnings'>> {
  const { checkMode } = cluster.context;
  const { api } = plan.kind;
  if (write.verb === 'delete' || write.verb === 'evict') {
    // As in Ansible, check mode leaves a deletion's options out.
    const sent = checkMode && write.verb === 'delete' ? { ...write, body: undefined } : write;
    const answer = await send(object, sent, { current: live }).catch(unlessNotFound);
    return { answer, before: answer && live, after: undefined, changed: answer !== undefined };
  }
  let answer: KubeObject;
  try {
    answer = (await send(object, write, { current: live })) as KubeObject;
  } catch (error) {
    // A request that cannot be read, such as OpenShift's ProjectRequest, has been made before.
    if (isApiError(error, 409) && !api.verbs.includes('get')) return { before: live, after: live, changed: false };
    throw error;
  }
  if (!live) return { answer, before: live, after: answer, changed: true };
  if (write.options?.subresource === 'scale') {
    // The answer is a Scale, and a dry run leaves nothing to read back.
    const replicas = valueAt(write.body, 'spec.replicas');
    const predicted = { ...live, spec: mergeJson(live.spec, { replicas }) };
    const after = checkMode ? predicted : await doing(RETRIEVE, read(cluster, plan, object));
    return { answer, before: live, after, changed: true };
  }
  const hasController = api.subresources.includes('status') && !write.options?.subresource;
  const isTheirs = hasController && isJsonObject(write.body) && onlyControllersWrote(live, answer, write.body);
  const before = isTheirs ? answer : live;
  return { answer, before, after: answer, changed: hasChanged(before, answer) };
}

function unlessNotFound(error: unknown): undefined {
  if (isApiError(error, 404)) return undefined;
  throw error;
}

/** Refusals of the patch itself. After any other, a cruder kind of patch could do harm that the first would not. */
const PATCH_REFUSALS = [400, 403, 415, 422, 500];

async function send(object: Resource, write: Write, extra: WriteOptions): Promise<JsonObject | undefined> {
  const options = { ...write.options, ...extra };
  if (write.verb === 'delete') return object.delete({ ...options, body: write.body });
  if (write.verb === 'evict') return object.create(write.body, { ...options, subresource: 'eviction' });
  if (write.verb !== 'patch') return object[write.verb](write.body, options);
  const [type = 'merge', ...others] = write.types;
  try {
    return await object.patch(type, write.body, options);
  } catch (error) {
    if (others.length === 0 || !isApiError(error, ...PATCH_REFUSALS)) throw error;
    return send(object, { ...write, types: others }, extra);
  }
}

/** What the server finds wrong with the write, as warnings; or an error, with `fail_on_error`. */
async function validate(
  { kind, address }: Plan,
  write: Write,
  options: NonNullable<Args['validate']>,
): Promise<string[]> {
  // A wrapper of its own, since even a dry run would give it a generated name.
  const object = kind.object(address);
  try {
    await send(object, write, { dryRun: true, fieldValidation: options.strict ? 'Strict' : 'Ignore' });
    return [];
  } catch (error) {
    if (!isApiError(error)) throw error;
    // The write itself will meet any other refusal, and report it.
    if (!isApiError(error, 400, 422)) return [];
    const finding = `${label(kind.api.kind, address.name, address.namespace)}: ${error.message}`;
    if (options.fail_on_error) throw new RunbookError('argument', finding, { cause: error });
    return [finding];
  }
}

/** Undefined without `--diff`. */
export function diffOf(
  { context }: Cluster,
  before: JsonObject,
  after: JsonObject,
  hidden?: readonly string[],
): Loose | undefined {
  if (!context.diffMode) return undefined;
  if (sameJson(before, after)) return {};
  // A diff holds only some of a list's items, so an index is right only in the whole object.
  return { before: {}, after: {}, ...diffObjects(hideFields(before, hidden), hideFields(after, hidden)) };
}

/** The keys that kubernetes.core registers for a write. A creation has no diff. */
export function resultOf(cluster: Cluster, change: Change, hidden?: readonly string[]): ModuleResult {
  const { before, after = {}, changed, waited } = change;
  const latest = waited ? (waited.object ?? {}) : after;
  return {
    changed,
    result: hideFields(latest, hidden),
    duration: waited?.duration,
    // What controllers do during the wait is no change of ours, and check mode could not foresee it.
    diff: before && diffOf(cluster, before, changed ? latest : after, hidden),
  };
}
