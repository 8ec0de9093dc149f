import { RunbookError } from '../../data/errors.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { matchesLabels } from '../../kube/selectors.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import { hideFields } from '../../resources/apply/diff.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import { label, labelOf, textAt } from '../../resources/status.ts';
import { joinSelectors } from '../../resources/waiting/selection.ts';
import { configHash } from '../../template/filters/kubernetes.ts';
import { type Args, schema } from '../generated/k8s.ts';
import { connectToWrite, declareRights, findKindToRemove, requireKind, type TaskCluster } from './cluster.ts';
import { isUrl, loadDefinitions } from './definitions.ts';
import { diffOf, executePlan, executePlans, resultOf } from './executor.ts';
import { RETRIEVE, summarize, withRefusalMessage } from './failure.ts';
import { canMatch, filterOf, findObjects } from './find.ts';
import type { ObjectTask } from './k8s-objects.ts';
import { runObjects } from './k8s-objects.ts';
import { type AbsentArgs, addressOf, type PresentArgs, planAbsent, planPresent } from './k8s-plan.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import type { Reading } from './plan.ts';
import { addressAsWritten, checkWriteSelectors, refuseBlank } from './selectors.ts';
import { checkSubresource, planSubresource } from './subresource.ts';

export const k8s = defineModule({
  names: [...namesOf('k8s'), 'community.okd.k8s', 'redhat.openshift.k8s'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  overlaps: true,
  check: (args) => [...checkWriteSelectors(args), ...checkSubresource(args)],
  run: manageAll,
  summarize,
});

async function manageAll(args: Args, context: ModuleContext): Promise<ModuleResult> {
  // An earlier item may deploy the server that it comes from.
  if (isUrl(args.src)) await context.loopItem?.earlier;
  const given = await loadDefinitions(args, context);
  const cluster = await connectToWrite(args, context);
  if (deletesAll(args) || args.validate?.version) await context.loopItem?.earlier;
  const definitions = deletesAll(args) ? await everyObject(cluster, args) : given;
  if (args.validate?.version) await warnOfOtherVersion(cluster, args.validate.version);
  const tasks = definitions.map((definition) => taskFor(definition, args));
  const results = await runObjects(cluster, tasks, args.continue_on_error);
  if (definitions.length > 0 && args.state !== 'absent' && !definitions.some((each) => isSelected(each, args))) {
    context.warn(
      '`label_selectors` match no definition, so nothing is done. They do not choose objects on the cluster.',
    );
  }
  const [only] = results;
  return only && results.length === 1 ? only : { changed: results.some(({ changed }) => changed), result: { results } };
}

function taskFor(definition: KubeObject, args: Args): ObjectTask {
  const { state, subresource, validate } = args;
  // A write that is always sent reads afresh anyway.
  const alwaysWrites = state !== 'absent' && (args.apply ? args.server_side_apply : args.force);
  return {
    definition,
    state,
    readsAhead: !alwaysWrites && !subresource && !validate && isSelected(definition, args),
    addressIn: (kind) => addressOf(kind, asSent(definition, kind.api, args)),
    run: (cluster, takeReading) => manage(cluster, definition, args, takeReading),
  };
}

async function manage(
  cluster: TaskCluster,
  given: KubeObject,
  args: Args,
  takeReading: (kind: ServedKind) => Promise<Reading | undefined>,
): Promise<ModuleResult> {
  const kind = await (args.state === 'absent' ? findKindToRemove : requireKind)(cluster, given.apiVersion, given.kind);
  if (!kind) return { changed: false, result: {}, method: 'delete', duration: args.wait ? 0 : undefined };
  refuseBlankAddress(kind, given, args);
  const definition = asSent(given, kind.api, args);
  const reading = await takeReading(kind);
  if (args.state === 'absent') return ensureAbsent(cluster, kind, addressOf(kind, definition), args, reading);
  if (!isSelected(definition, args)) {
    // The playbook still has it, so it is no leftover.
    cluster.ledger.inUse.addRead(cluster.client.server, kind.api, addressOf(kind, definition));
    cluster.ledger.inUse.addOwnersOf([definition]);
    return { changed: false, result: {}, msg: `${labelOf(definition)} was filtered by label_selectors.` };
  }
  return ensurePresent(cluster, kind, definition, args, reading);
}

function refuseBlankAddress(kind: ServedKind, { metadata }: KubeObject, args: Args): void {
  const { name, namespace } = addressAsWritten(metadata, args);
  const { label_selectors, src } = args;
  if (args.state === 'absent')
    refuseBlank(kind, name ? { name, namespace } : { name, namespace, label_selectors, src });
  // A review has no name, and some kinds have only one.
  else if (!metadata.generateName && kind.api.verbs.includes('get') && !kind.kindDefinition.fixedName) {
    refuseBlank(kind, { name });
  }
}

export function ensurePresent(
  cluster: TaskCluster,
  kind: ServedKind,
  definition: KubeObject,
  args: PresentArgs & Pick<Args, 'hidden_fields' | 'subresource'>,
  reading?: Reading,
): Promise<ModuleResult> {
  const { subresource } = args;
  const plan = subresource
    ? planSubresource(kind, definition, subresource, args)
    : planPresent(kind, definition, args, reading);
  return executePlan(cluster, args.hidden_fields ? { ...plan, hiddenFields: args.hidden_fields } : plan, (change) => {
    const { before, after, wasSent, warnings } = change;
    if (!after) {
      const reason = wasSent ? 'already exists' : 'was not found, and `state: patched` does not create it';
      const warning = `${labelOf(definition)} ${reason}.`;
      cluster.context.warn(warning);
      return { changed: false, result: {}, warnings: [...warnings, warning] };
    }
    if (after.metadata.deletionTimestamp && !change.changed) {
      cluster.context.warn(`${labelOf(after)} is being deleted, so it will not stay.`);
    }
    const method = args.apply ? 'apply' : !before ? 'create' : args.force ? 'replace' : 'update';
    const { changed, result, duration, diff } = resultOf(cluster, change, args.hidden_fields);
    // In Ansible, an apply that creates the object has a diff.
    const created =
      args.apply && !before
        ? diffOf(cluster, {}, change.waited ? (change.waited.object ?? {}) : after, args.hidden_fields)
        : undefined;
    return {
      changed,
      result,
      method,
      duration,
      diff: diff ?? created,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  });
}

/** Deletes one object or, without a name, all that the selectors match. */
export async function ensureAbsent(
  cluster: TaskCluster,
  kind: ServedKind,
  address: Address,
  args: AbsentArgs,
  reading?: Reading,
): Promise<ModuleResult> {
  const { name, namespace } = address;
  const labelSelector = joinSelectors(...(args.label_selectors ?? []));
  const filter = { namespace: namespace || undefined, labelSelector };
  const matches = !name && labelSelector ? await withRefusalMessage(RETRIEVE, findObjects(kind, filter)) : [];
  if (!canMatch(kind, { ...filter, name })) {
    cluster.context.warn(
      `${label(kind.api.kind, name, undefined)} cannot be found without a \`namespace\`, so it is not deleted.`,
    );
  }
  declareRights(cluster, kind, address, ['delete', ...(args.wait ? ['list', 'watch'] : [])]);
  // As in Ansible, check mode leaves a deletion's options out.
  const planArgs = cluster.context.checkMode ? { ...args, delete_options: undefined } : args;
  const plans = matches.map((live) => planAbsent(kind, live.metadata, planArgs, { live }));
  // Labels decide whether the object may go, so they are not taken from an old reading.
  if (plans.length === 0) plans.push(planAbsent(kind, address, planArgs, labelSelector ? undefined : reading));
  return executePlans(cluster, plans, (changes) => {
    const spared = name && changes.find(({ after }) => after)?.after;
    if (spared) cluster.context.warn(`${labelOf(spared)} does not match \`label_selectors\`, so it is not deleted.`);
    const answers = changes.flatMap(({ answer }) => (answer ? [hideFields(answer, args.hidden_fields)] : []));
    const result = name || answers.length === 0 ? (answers[0] ?? {}) : answers;
    const duration = changes[0]?.waited && changes.reduce((sum, { waited }) => sum + (waited?.duration ?? 0), 0);
    return { changed: answers.length > 0, result, method: 'delete', duration };
  });
}

const isSelected = (definition: KubeObject, { label_selectors = [] }: Args): boolean =>
  matchesLabels(joinSelectors(...label_selectors) ?? '', labelTexts(definition));

const labelTexts = ({ metadata }: KubeObject): Record<string, string> =>
  Object.fromEntries(Object.entries(metadata.labels ?? {}).map(([key, value]) => [key, String(value)]));

/** With the kind as the server spells it, and the hash in its name. */
function asSent(given: KubeObject, { apiVersion, kind }: ApiResource, args: Args): KubeObject {
  const definition = { ...given, apiVersion, kind };
  if (!args.append_hash || apiVersion !== 'v1' || (kind !== 'ConfigMap' && kind !== 'Secret')) return definition;
  const { metadata } = definition;
  const key = metadata.name ? 'name' : 'generateName';
  if (!metadata[key]) return definition;
  return { ...definition, metadata: { ...metadata, [key]: `${metadata[key]}-${configHash(definition)}` } };
}

const deletesAll = (args: Args): boolean =>
  args.delete_all &&
  args.state === 'absent' &&
  [args.name, args.resource_definition, args.src, args.template].every((option) => option === undefined);

async function everyObject(cluster: TaskCluster, args: Args): Promise<KubeObject[]> {
  const { api_version, kind: spelled = '', namespace, label_selectors } = args;
  const kind = await findKindToRemove(cluster, api_version, spelled);
  if (!kind) return [];
  if (kind.api.namespaced && !namespace) {
    throw new RunbookError(
      'argument',
      `\`delete_all\` needs a \`namespace\` from which to delete every ${kind.api.kind}.`,
    );
  }
  refuseBlank(kind, { namespace, label_selectors });
  declareRights(cluster, kind, { namespace }, ['get', 'delete']);
  return withRefusalMessage(RETRIEVE, findObjects(kind, filterOf({ namespace, label_selectors })));
}

async function warnOfOtherVersion({ client, context }: TaskCluster, expected: string): Promise<void> {
  const minorOf = (version: string) => /\d+\.\d+/.exec(version)?.[0];
  const actual = minorOf(textAt(await client.request({ method: 'GET', path: '/version' }), 'gitVersion') ?? '');
  if (actual === minorOf(expected)) return;
  context.warn(`Objects are validated by the cluster, which runs Kubernetes ${actual} and not ${expected}.`);
}
