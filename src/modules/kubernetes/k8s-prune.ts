import pLimit from 'p-limit';
import { didYouMean, RunbookError } from '../../data/errors.ts';
import { compareText } from '../../data/python.ts';
import { type ArgumentProblem, defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { isApiError } from '../../kube/api-error.ts';
import { matchesLabels, parseLabelSelector } from '../../kube/selectors.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import { labelOf } from '../../resources/status.ts';
import { joinSelectors } from '../../resources/waiting/selection.ts';
import { type Args, schema } from '../generated/k8s_prune.ts';
import { connectToWrite, requireKind, type TaskCluster } from './cluster.ts';
import { isSpelledAs } from './custom-kinds.ts';
import { writePlan } from './executor.ts';
import { asModuleFailure, refusal } from './failure.ts';
import { K8S_GROUPS } from './names.ts';
import { deletionOf, type Plan } from './plan.ts';
import { holdsData, isLeftover, reconciled, requireWholeRun } from './prune-guards.ts';
import { READS_AT_ONCE } from './read-ahead.ts';
import { checkWriteSelectors, isBlank } from './selectors.ts';
import { plannedWait } from './wait.ts';

export const k8sPrune = defineModule({
  names: ['runbook.kubernetes.k8s_prune'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  journalsWrites: true,
  check,
  run: prune,
});

function check(args: Partial<Args>, templated: ReadonlySet<string>): ArgumentProblem[] {
  const faulty = checkWriteSelectors(args);
  const blanks = (['namespace', 'kinds'] as const).filter((name) => isBlank(args[name]) && !templated.has(name));
  if (faulty.length > 0 || blanks.length > 0) {
    const hint = 'check the variable that it comes from';
    return [
      ...faulty,
      ...blanks.map(
        (name): ArgumentProblem => ({
          code: 'argument',
          message: `\`${name}\` of \`k8s_prune\` is blank`,
          hint,
          path: [name],
        }),
      ),
    ];
  }
  if (!args.label_selectors || templated.has('label_selectors')) return [];
  const requirements = parseLabelSelector(joinSelectors(...args.label_selectors) ?? '');
  if (!matchesLabels(requirements, {})) return [];
  const message = 'no selector demands a label, so objects without any would be pruned too';
  return [{ code: 'selector', message, hint: 'add one such as `app=shop`', path: ['label_selectors'] }];
}

/** Where to look, and for what. */
interface Search {
  readonly cluster: TaskCluster;
  readonly labelSelector: string;
  /** Undefined stands for all. */
  readonly namespaces: readonly (string | undefined)[];
  /** For an operator that may not list a kind in all namespaces. */
  readonly fallback: readonly string[];
}

interface Found {
  readonly api: ApiResource;
  readonly object: KubeObject;
}

async function prune(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  await requireWholeRun(cluster);
  const kinds = await kindsToPrune(cluster, args.kinds);
  const search = searchOf(cluster, args, kinds);
  const { found, forbidden } = await findLeftovers(search, kinds);
  if (forbidden.length > 0) {
    const message = `This account may not list ${forbidden.join(', ')}`;
    if (args.kinds) throw new RunbookError('api', `${message}, so nothing is pruned.`);
    context.warn(`${message}, so none of those are pruned. \`kinds\` narrows the search.`);
  }

  const deleted: KubeObject[] = [];
  const report = (): ModuleResult => ({ changed: deleted.length > 0, resources: deleted, forbidden });
  try {
    const waits: (() => Promise<unknown>)[] = [];
    for (const each of found) {
      const written = await writePlan(cluster, await planPruning(search, each, args));
      if (written.result.changed && written.result.before) deleted.push(written.result.before);
      waits.push(written.wait);
    }
    for (const wait of waits) await wait();
    return report();
  } catch (error) {
    if (!(error instanceof RunbookError) || context.signal.aborted) throw error;
    throw asModuleFailure(error, report());
  }
}

/** One version of each kind that can be listed and deleted. */
async function kindsToPrune(
  { client, context }: TaskCluster,
  names: readonly string[] | undefined,
): Promise<ApiResource[]> {
  const served = await client.allResources((group) =>
    context.warn(`The API group ${group} does not answer, so none of its objects are pruned.`),
  );
  const usable = served
    .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
    .toSorted((one, other) => Number(other.preferred) - Number(one.preferred));
  const wanted = names?.flatMap((name) => {
    const matches = usable.filter((api) => isNamedBy(api, name.trim()));
    if (matches.length > 0) return matches;
    const hint = didYouMean(
      name,
      usable.map(({ kind }) => kind),
    );
    throw new RunbookError('argument', `The server has no kind \`${name}\` to list and delete, so nothing is pruned.`, {
      hint,
    });
  });
  const kinds = new Map<string, ApiResource>();
  for (const api of wanted ?? usable.filter((each) => each.namespaced && !holdsData(each))) {
    if (!kinds.has(qualifiedName(api))) kinds.set(qualifiedName(api), api);
  }
  return [...kinds.values()];
}

const qualifiedName = ({ plural, group }: ApiResource): string => (group ? `${plural}.${group}` : plural);

/** `Deployment`, `deployments.apps` or `apps/v1/Deployment`. */
function isNamedBy(api: ApiResource, name: string): boolean {
  if (name.startsWith(`${api.apiVersion}/`)) return isSpelledAs(api, name.slice(api.apiVersion.length + 1));
  return isSpelledAs(api, name.endsWith(`.${api.group}`) ? name.slice(0, -api.group.length - 1) : name);
}

/** A selector or a namespace that matches nothing of this run is more likely a mistake than an empty release. */
function searchOf(cluster: TaskCluster, args: Args, kinds: readonly ApiResource[]): Search {
  const { namespace, allow_empty } = args;
  const labelSelector = joinSelectors(...args.label_selectors) ?? '';
  const owner = cluster.context.service(reconciled);
  const reachesClusterScope = kinds.some(({ namespaced }) => !namespaced);
  const declared = cluster.ledger
    .declaredOn(cluster.client.server)
    .filter((each) => (each.namespace ? (namespace ?? each.namespace) === each.namespace : reachesClusterScope))
    .filter(({ labels }) => matchesLabels(labelSelector, labels));
  if (declared.length === 0 && !allow_empty) {
    const place = namespace ? ` in ${namespace}` : '';
    const message = `Nothing is pruned, because this run declared no object${place} that matches \`${labelSelector}\`.`;
    throw new RunbookError('failed', message, { hint: 'to delete all that matches, set `allow_empty: true`' });
  }
  const visited = [...new Set([owner, ...declared].flatMap((each) => each?.namespace ?? []))];
  if (namespace) return { cluster, labelSelector, namespaces: [namespace], fallback: [] };
  if (owner) return { cluster, labelSelector, namespaces: [undefined], fallback: visited };
  if (visited.length === 0 && kinds.some(({ namespaced }) => namespaced)) {
    throw new RunbookError(
      'argument',
      'Nothing is pruned: give a `namespace`, since the run declared no match in any.',
    );
  }
  return { cluster, labelSelector, namespaces: visited, fallback: [] };
}

async function findLeftovers({ cluster, labelSelector, namespaces, fallback }: Search, kinds: readonly ApiResource[]) {
  // That a kind is deprecated is no news to a task that did not ask for it.
  const client = cluster.client.with({ onWarning: () => undefined });
  const limit = pLimit(READS_AT_ONCE);
  const forbidden = new Set<string>();
  async function list(api: ApiResource, namespace: string | undefined): Promise<Found[]> {
    try {
      const { items } = await limit(() => client.list({ resource: api, namespace, labelSelector, metadataOnly: true }));
      return items.map((object) => ({ api, object }));
    } catch (error) {
      if (!isApiError(error, 403, 404, 405))
        throw isApiError(error) ? refusal(`list ${qualifiedName(api)}`, error) : error;
      if (!isApiError(error, 403)) return [];
      if (api.namespaced && !namespace && fallback.length > 0) return listIn(api, fallback);
      forbidden.add(qualifiedName(api));
      return [];
    }
  }
  const listIn = async (api: ApiResource, places: Search['namespaces']): Promise<Found[]> =>
    (await Promise.all(places.map((namespace) => list(api, namespace)))).flat();

  const listed = (await Promise.all(kinds.map((api) => listIn(api, api.namespaced ? namespaces : [undefined])))).flat();
  // Some objects are served under two kinds, and one that is in use under either stays.
  const kept = new Set(listed.filter(({ api, object }) => !isLeftover(cluster, api, object)).map(uidOf));
  const leftovers = new Map(
    listed.toReversed().flatMap((each) => (kept.has(uidOf(each)) ? [] : [[uidOf(each), each]])),
  );
  const found = [...leftovers.values()].sort(
    (one, other) => rankOf(one) - rankOf(other) || compareText(labelOf(one.object), labelOf(other.object)),
  );
  return { found, forbidden: [...forbidden].sort() };
}

const uidOf = ({ object }: Found): string => object.metadata.uid ?? labelOf(object);

/** What holds other objects goes after them. */
const rankOf = ({ api }: Found): number => ['CustomResourceDefinition', 'Namespace'].indexOf(api.kind);

async function planPruning({ cluster, labelSelector }: Search, { api, object }: Found, args: Args): Promise<Plan> {
  const wait = plannedWait(args);
  return {
    kind: await requireKind(cluster, api.apiVersion, api.plural),
    address: object.metadata,
    ifMissing: () => undefined,
    // It may have changed since it was listed.
    ifPresent: (live) =>
      matchesLabels(labelSelector, live.metadata.labels) && isLeftover(cluster, api, live)
        ? deletionOf(`delete ${labelOf(live)}`)
        : undefined,
    wait: wait && { ...wait, onlyIfWritten: true },
  };
}
