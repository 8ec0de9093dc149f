import { didYouMean, problemError, RunbookError } from '../../data/errors.ts';
import type { Loose } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { optionsOf } from '../../engine/arguments/normalize.ts';
import { validateArguments } from '../../engine/arguments/validate.ts';
import type { Lookup, TaskContext } from '../../engine/module.ts';
import { parseFieldSelector, parseLabelSelector } from '../../kube/selectors.ts';
import type { KubeClient } from '../../kube/types.ts';
import { objectsAt } from '../../resources/status.ts';
import type { Keywords } from '../../template/api.ts';
import { schema as authSchema } from '../generated/k8s_cluster_info.ts';
import type { AuthArgs } from './cluster.ts';
import { connect, findKind, type TaskCluster, unknownKind } from './cluster.ts';
import { loadDefinitions } from './definitions.ts';
import { filterOf, findObjects } from './find.ts';
import { serverVersion } from './k8s-cluster-info.ts';
import { namesOf } from './names.ts';

const OPTIONS = [
  'cluster_info',
  'kind',
  'api_version',
  'resource_name',
  'namespace',
  'label_selector',
  'field_selector',
  'resource_definition',
  'src',
];

export const k8sLookup: Lookup = {
  names: [...namesOf('k8s'), 'community.okd.k8s'],
  async run(_terms, options, context) {
    const cluster = await connect(credentialsIn(options, context), context);
    const topic = textOf(options, 'cluster_info');
    return topic ? [await describeCluster(cluster.client, topic)] : lookUp(cluster, options);
  },
};

function textOf(options: Keywords, name: string): string | undefined {
  const value = options.get(name) ?? null;
  return value === null ? undefined : str(value);
}

/** Read as a module's are. Ansible passes over any other keyword, so that is only a warning. */
function credentialsIn(options: Keywords, context: TaskContext): AuthArgs {
  const { names } = optionsOf(authSchema.definition);
  for (const name of options.keys()) {
    if (names.has(name) || OPTIONS.includes(name)) continue;
    const hint = didYouMean(name, [...OPTIONS, ...names.keys()]) ?? `its options are ${OPTIONS.join(', ')}`;
    context.warn(`The \`k8s\` lookup ignores \`${name}\`: ${hint}`);
  }
  const given = new Map([...options].filter(([name]) => names.has(name)));
  const state = { env: context.environment, templated: [], addSecret: (secret: string) => context.addSecret(secret) };
  const { args, findings } = validateArguments('k8s', given, authSchema, state);
  if (findings[0]) throw problemError(findings[0]);
  return args;
}

async function describeCluster(client: KubeClient, topic: string): Promise<Loose> {
  if (topic === 'version') return serverVersion(client);
  if (topic !== 'api_groups') {
    throw new RunbookError('argument', `\`cluster_info\` must be \`version\` or \`api_groups\`, not \`${topic}\``);
  }
  const groups = objectsAt(await client.request({ method: 'GET', path: '/apis' }), 'groups');
  return ['', ...groups.map(({ name }) => String(name))];
}

async function lookUp(cluster: TaskCluster<TaskContext>, options: Keywords): Promise<readonly Loose[]> {
  const text = (name: string) => textOf(options, name);
  const [labelSelector = '', fieldSelector = ''] = [text('label_selector'), text('field_selector')];
  parseLabelSelector(labelSelector);
  parseFieldSelector(fieldSelector);
  const named = { api_version: text('api_version') ?? 'v1', kind: text('kind'), name: text('resource_name') };
  const source = { resource_definition: options.get('resource_definition') ?? undefined, src: text('src') };
  const [wanted] = await loadDefinitions({ ...named, ...source, namespace: text('namespace') }, cluster.context);
  if (!wanted?.kind)
    throw new RunbookError('argument', 'the `k8s` lookup needs `kind`, `resource_definition` or `src`');

  const kind = await findKind(cluster, wanted.apiVersion, wanted.kind);
  const filter = filterOf({ ...wanted.metadata, label_selectors: [labelSelector], field_selectors: [fieldSelector] });
  if (kind)
    return cluster.ledger.inUse.reading(cluster.client.server, kind.api, filter, () => findObjects(kind, filter));
  if (cluster.preview.kinds.find(wanted.apiVersion, wanted.kind)) return [];
  throw unknownKind(wanted.apiVersion, wanted.kind);
}
