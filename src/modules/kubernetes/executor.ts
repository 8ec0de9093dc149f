// The one path for writes. A module says what it wants of an object in a `Plan`; this reads, writes, records and waits.
// Check mode needs little here, since the client then makes every write a dry run.
import { RunbookError, unlessBug } from '../../data/errors.ts';
import { sameJson } from '../../data/json-equality.ts';
import type { JsonObject, Loose } from '../../data/plain.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { ModuleResult } from '../../engine/module.ts';
import { ApiError, isApiError, unlessNotFound } from '../../kube/api-error.ts';
import { retryOnConflict } from '../../kube/conflicts.ts';
import type { KubeObject, WriteOptions } from '../../kube/types.ts';
import { diffObjects, hasChanged, hideFields, onlyControllersWrote } from '../../resources/apply/diff.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import { strategicPatch } from '../../resources/apply/strategic-patch.ts';
import type { Resource } from '../../resources/resource.ts';
import { label, valueAt } from '../../resources/status.ts';
import type { Args } from '../generated/k8s.ts';
import type { TaskCluster } from './cluster.ts';
import { declareRights } from './cluster.ts';
import { asModuleFailure, RETRIEVE, refusal, withoutEchoes, withRefusalMessage } from './failure.ts';
import { isReadable } from './find.ts';
import { JournaledWrite } from './journal.ts';
import type { Plan, PlanResult, Write } from './plan.ts';
import { recordResult } from './records.ts';
import { refuseBlank } from './selectors.ts';
import { waitAfter } from './wait.ts';

type Report<Input> = (results: Input) => ModuleResult;

/** `report` makes the task's result. A wait that fails keeps that result, since the write has happened. */
export async function executePlan(cluster: TaskCluster, plan: Plan, report: Report<PlanResult>): Promise<ModuleResult> {
  return executePlans(cluster, [plan], ([planResult]) => report(planResult as PlanResult));
}

/** Sends every write, in order, before it waits for any. */
export async function executePlans(
  cluster: TaskCluster,
  plans: readonly Plan[],
  report: Report<readonly PlanResult[]>,
): Promise<ModuleResult> {
  const steps: { plan: Plan; wrapper: Resource; planResult: PlanResult }[] = [];
  for (const plan of plans) {
    const wrapper = plan.kind.object(plan.address);
    steps.push({ plan, wrapper, planResult: await readAndWrite(cluster, plan, wrapper) });
  }
  cluster.onWritten?.(steps.some(({ planResult }) => planResult.wasSent));
  const result = () => report(steps.map(({ planResult }) => planResult));
  for (const step of steps) {
    const { plan, wrapper, planResult } = step;
    if (!plan.wait || cluster.context.checkMode) continue;
    const waited = await waitAfter(cluster, plan.kind, wrapper, planResult, plan.wait);
    if (planResult.wasSent || waited.object !== planResult.after) cluster.onWaited?.();
    step.planResult = { ...planResult, waited };
    if (waited.failure) throw asModuleFailure(waited.failure, result());
  }
  return result();
}

/** For a module that goes on between a plan's write and its wait. `wait` throws if the wait fails. */
export async function writePlan(cluster: TaskCluster, plan: Plan) {
  const wrapper = plan.kind.object(plan.address);
  const result = await readAndWrite(cluster, plan, wrapper);
  async function wait(): Promise<void> {
    if (!plan.wait || cluster.context.checkMode) return;
    const { failure } = await waitAfter(cluster, plan.kind, wrapper, result, plan.wait);
    if (failure) throw failure;
  }
  return { result, wait };
}

/** Reads, decides and writes, until no one else has written in between. */
async function readAndWrite(cluster: TaskCluster, plan: Plan, wrapper: Resource): Promise<PlanResult> {
  refuseBlank(plan.kind, { name: plan.address.name });
  declareRights(cluster, plan.kind, plan.address, plan.rights ?? []);
  const readIfExists = () => (isReadable(plan.kind, wrapper) ? wrapper.read() : undefined);
  const read = plan.ifMissing ? readIfExists : () => readOrFail(cluster, plan, wrapper);
  const recorded = (write: Write | undefined, result: PlanResult): PlanResult => {
    recordResult(cluster, plan, result, write);
    return result;
  };
  let { reading } = plan;
  let action = RETRIEVE;
  const attempt = async (): Promise<PlanResult> => {
    action = RETRIEVE;
    const live = reading ? reading.live : await read();
    reading = undefined;
    const write = live ? await plan.ifPresent(live) : plan.ifMissing?.();
    if (!write) return recorded(write, { wasSent: false, before: live, after: live, changed: false, warnings: [] });
    action = write.action;
    const warnings = plan.validation ? await validate(plan, write, live, plan.validation) : [];
    for (const warning of warnings) cluster.context.warn(warning);
    const { journal, isRehearsal } = cluster.context;
    const journaled = journal && !isRehearsal && new JournaledWrite(cluster, plan, write, live);
    if (journaled) journal(journaled);
    const sending = sendAndCompare(cluster, plan, wrapper, write, live);
    return recorded(write, { wasSent: true, warnings, ...(await (journaled ? journaled.follow(sending) : sending)) });
  };
  try {
    const run = () => (plan.failsOnConflict ? attempt() : retryOnConflict(attempt, cluster.context.signal));
    if (!plan.reading || plan.reading.live) return await run();
    return await run().catch(async (error: unknown) => {
      // If the object has appeared since it was read ahead, a creation was the wrong write, whatever the refusal says.
      const live = isApiError(error) ? await wrapper.read().catch(unlessBug) : undefined;
      if (!live) throw error;
      reading = { live };
      return run();
    });
  } catch (error) {
    throw isApiError(error) ? refusal(action, error, plan.describeRefusal?.(error)) : error;
  }
}

async function readOrFail(cluster: TaskCluster, { kind }: Plan, wrapper: Resource): Promise<KubeObject> {
  const live = await wrapper.read();
  if (live) return live;
  // In check mode, an earlier task may have pretended to create it.
  const target = { resource: kind.api, namespace: wrapper.namespace, name: wrapper.name ?? '' };
  const pretended = cluster.client.scope.dryRun && cluster.preview.created(target);
  if (pretended) return pretended;
  throw new ApiError(404, `${kind.api.plural} "${wrapper.name}" not found`, { reason: 'NotFound' });
}

async function sendAndCompare(
  cluster: TaskCluster,
  plan: Plan,
  wrapper: Resource,
  write: Write,
  live: KubeObject | undefined,
): Promise<Omit<PlanResult, 'wasSent' | 'warnings'>> {
  const { checkMode } = cluster.context;
  const { api } = plan.kind;
  if (write.verb === 'delete' || write.verb === 'evict') {
    const answer = await send(wrapper, write, { current: live }).catch(unlessNotFound);
    return { answer, before: answer && live, after: undefined, changed: answer !== undefined };
  }
  let answer: KubeObject;
  try {
    answer = (await send(wrapper, write, { current: live })) as KubeObject;
  } catch (error) {
    // Some kinds, such as OpenShift's ProjectRequest, have no `get`. For them, a 409 means that the object exists.
    if (isApiError(error, 409) && !api.verbs.includes('get')) return { before: live, after: live, changed: false };
    throw error;
  }
  if (!live) return { answer, before: live, after: answer, changed: true };
  if (write.options?.subresource === 'scale') {
    // The answer is a Scale, and a dry run leaves nothing to read back.
    const replicas = valueAt(write.body, 'spec.replicas');
    const predicted = { ...live, spec: mergeJson(live.spec, { replicas }) };
    const after = checkMode ? predicted : await withRefusalMessage(RETRIEVE, readOrFail(cluster, plan, wrapper));
    // The status may have moved between the two reads.
    return { answer, before: live, after, changed: !sameJson(live.spec ?? null, after.spec ?? null) };
  }
  const hasController = api.subresources.includes('status') && !write.options?.subresource;
  const onlyStatusChanged = hasController && isJsonObject(write.body) && onlyControllersWrote(live, answer, write.body);
  // If a controller wrote between our read and our write, and ours changed nothing, the task has changed nothing.
  const before = onlyStatusChanged ? answer : live;
  return { answer, before, after: answer, changed: hasChanged(before, answer) };
}

/** Refusals of the patch itself. After any other, a cruder kind of patch could do harm that the first would not. */
const PATCH_REFUSALS = [400, 403, 415, 422, 500];

async function send(wrapper: Resource, write: Write, extra: WriteOptions): Promise<JsonObject | undefined> {
  const options = { ...write.options, ...extra };
  if (write.verb === 'delete') return wrapper.delete({ ...options, body: write.body });
  if (write.verb === 'evict') return wrapper.create(write.body, { ...options, subresource: 'eviction' });
  if (write.verb !== 'patch') return wrapper[write.verb](write.body, options);
  const [type = 'merge', ...others] = write.types;
  const { body } = write;
  const isStrategic = type === 'strategic-merge' && isJsonObject(body);
  try {
    return await wrapper.patch(
      type,
      isStrategic && extra.current ? strategicPatch(extra.current, body) : body,
      options,
    );
  } catch (error) {
    if (others.length === 0 || !isApiError(error, ...PATCH_REFUSALS)) throw error;
    return send(wrapper, { ...write, types: others }, extra);
  }
}

/** What the server finds wrong with the write, as warnings; or an error, with `fail_on_error`. */
async function validate(
  { kind, address }: Plan,
  write: Write,
  current: KubeObject | undefined,
  options: NonNullable<Args['validate']>,
): Promise<string[]> {
  // A wrapper of its own, since even a dry run would give it a generated name.
  const wrapper = kind.object(address);
  try {
    await send(wrapper, write, { current, dryRun: true, fieldValidation: options.strict ? 'Strict' : 'Ignore' });
    return [];
  } catch (error) {
    if (!isApiError(error)) throw error;
    // The write itself will meet any other refusal, and report it.
    if (!isApiError(error, 400, 422)) return [];
    const finding = `${label(kind.api.kind, address.name, address.namespace)}: ${withoutEchoes(error.message)}`;
    if (options.fail_on_error) throw new RunbookError('argument', finding, { cause: error });
    return [finding];
  }
}

/** Undefined without `--diff`. */
export function diffOf(
  { context }: TaskCluster,
  before: JsonObject,
  after: JsonObject,
  hidden?: readonly string[],
): Loose | undefined {
  if (!context.diffMode) return undefined;
  if (sameJson(before, after)) return {};
  // Fields are hidden first, since `hidden_fields` indexes the whole lists and a diff has only some of their items.
  return { before: {}, after: {}, ...diffObjects(hideFields(before, hidden), hideFields(after, hidden)) };
}

/** The keys that kubernetes.core registers for a write. A creation has no diff. */
export function resultOf(cluster: TaskCluster, planResult: PlanResult, hidden?: readonly string[]): ModuleResult {
  const { before, after = {}, changed, waited } = planResult;
  const latest = waited ? (waited.object ?? {}) : after;
  return {
    changed,
    result: hideFields(latest, hidden),
    duration: waited?.duration,
    // What controllers do during the wait is no change of ours, and check mode could not foresee it.
    diff: before && diffOf(cluster, before, changed ? latest : after, hidden),
  };
}
