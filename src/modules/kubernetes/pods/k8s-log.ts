import { RunbookError } from '../../../data/errors.ts';
import { isJsonObject } from '../../../data/plain.ts';
import { defineModule } from '../../../engine/module.ts';
import { containerNames } from '../../../kube/exec.ts';
import { type StructuredSelector, selectorText } from '../../../kube/selectors.ts';
import type { KubeObject } from '../../../kube/types.ts';
import type { Resource } from '../../../resources/resource.ts';
import { label } from '../../../resources/status.ts';
import { type Args, schema } from '../../generated/k8s_log.ts';
import type { TaskCluster } from '../cluster.ts';
import { connect, requireKind } from '../cluster.ts';
import { summaryOf } from '../failure.ts';
import { K8S_GROUPS, namesOf } from '../names.ts';
import { checkSelectors } from '../selectors.ts';
import { readExisting } from './container.ts';

/** A Service or a ReplicationController has bare labels where a Deployment has `matchLabels`. */
function podSelectorOf({ kind, metadata, spec }: KubeObject): string {
  const selector = isJsonObject(spec) && isJsonObject(spec.selector) ? spec.selector : {};
  const isStructured = 'matchLabels' in selector || 'matchExpressions' in selector;
  const text = selectorText((isStructured ? selector : { matchLabels: selector }) as StructuredSelector);
  if (!text) throw new RunbookError('failed', `${kind} ${metadata.name} has no log, and selects no pods`);
  return text;
}

async function firstPod(cluster: TaskCluster, namespace: string | undefined, labelSelector: string): Promise<Resource> {
  const kind = await requireKind(cluster, 'v1', 'Pod');
  const [pod] = await kind.list({ namespace, labelSelector });
  if (pod) return kind.object(pod.metadata);
  throw new RunbookError(
    'failed',
    `No pods in ${namespace ? `namespace ${namespace}` : 'any namespace'} matched selector ${labelSelector}`,
  );
}

async function findSource(cluster: TaskCluster, args: Args): Promise<Resource> {
  const { name, namespace, label_selectors = [] } = args;
  const kind = await requireKind(cluster, args.api_version, args.kind);
  const hasLog = kind.api.subresources.includes('log');
  if (name) {
    const object = kind.object(args);
    return hasLog ? object : firstPod(cluster, namespace, podSelectorOf(await readExisting(object)));
  }
  if (hasLog && label_selectors.length > 0) return firstPod(cluster, namespace, label_selectors.join(','));
  throw new RunbookError(
    'argument',
    `name must be provided${hasLog ? ', or label_selectors' : ` for a ${kind.api.kind}`}`,
  );
}

export const k8sLog = defineModule({
  names: namesOf('k8s_log'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check(args) {
    if (!args.name || !args.label_selectors?.length) return checkSelectors(args);
    return [
      { code: 'argument', message: 'Only one of name or label_selectors can be provided', path: ['label_selectors'] },
    ];
  },
  summarize: (error, { kind, name, namespace }) => summaryOf(error, label(kind, name, namespace)),
  async run(args, context) {
    const source = await findSource(await connect(args, context), args);
    const containers = args.all_containers ? containerNames(await readExisting(source)).sort() : [args.container];
    const query = {
      sinceSeconds: args.since_seconds,
      tailLines: args.tail_lines || undefined,
      previous: args.previous || undefined,
    };
    const logs = containers.map((container) => source.readText('log', { ...query, container }));
    const log = (await Promise.all(logs)).join('');
    return { changed: false, log, log_lines: log.split('\n') };
  },
});
