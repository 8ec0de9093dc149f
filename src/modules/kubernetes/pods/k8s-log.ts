import { RunbookError } from '../../../data/errors.ts';
import { isJsonObject } from '../../../data/plain.ts';
import { defineModule } from '../../../engine/module.ts';
import { containerNames, podTarget } from '../../../kube/exec.ts';
import { type StructuredSelector, selectorText } from '../../../kube/selectors.ts';
import type { KubeClient, KubeObject, Target } from '../../../kube/types.ts';
import { label } from '../../../resources/status.ts';
import { type Args, schema } from '../../generated/k8s_log.ts';
import { unknownKind } from '../cluster.ts';
import { checkSelectors, clientFor } from '../connection.ts';
import { K8S_GROUPS, namesOf } from '../names.ts';
import { naming } from './naming.ts';
import { readExisting } from './read-existing.ts';

/** A Service or a ReplicationController has bare labels where a Deployment has `matchLabels`. */
function podSelectorOf({ kind, metadata, spec }: KubeObject): string {
  const selector = isJsonObject(spec) && isJsonObject(spec.selector) ? spec.selector : {};
  const isStructured = 'matchLabels' in selector || 'matchExpressions' in selector;
  const text = selectorText((isStructured ? selector : { matchLabels: selector }) as StructuredSelector);
  if (!text) throw new RunbookError('failed', `${kind} ${metadata.name} has no log, and selects no pods`);
  return text;
}

async function firstPod(client: KubeClient, namespace: string | undefined, labelSelector: string): Promise<Target> {
  const { resource } = await podTarget(client, namespace, '');
  const [pod] = (await client.list({ resource, namespace, labelSelector })).items;
  if (pod?.metadata.name) return { resource, namespace: pod.metadata.namespace, name: pod.metadata.name };
  throw new RunbookError(
    'failed',
    `No pods in ${namespace ? `namespace ${namespace}` : 'any namespace'} matched selector ${labelSelector}`,
  );
}

async function findSource(client: KubeClient, args: Args): Promise<Target> {
  const { name, namespace, label_selectors = [] } = args;
  const resource = await client.findResource(args.api_version, args.kind);
  if (!resource) throw unknownKind(args.api_version, args.kind);
  const hasLog = resource.subresources.includes('log');
  if (name) {
    const target = { resource, namespace, name };
    return hasLog ? target : firstPod(client, namespace, podSelectorOf(await readExisting(client, target)));
  }
  if (hasLog && label_selectors.length > 0) return firstPod(client, namespace, label_selectors.join(','));
  throw new RunbookError(
    'argument',
    `name must be provided${hasLog ? ', or label_selectors' : ` for a ${resource.kind}`}`,
  );
}

const subjectOf = ({ kind, name, namespace }: Args): string => label(kind, name, namespace);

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
  run: naming(subjectOf, async (args, context) => {
    const client = await clientFor(args, context);
    const source = await findSource(client, args);
    const containers = args.all_containers
      ? containerNames(await readExisting(client, source)).sort()
      : [args.container];
    const query = {
      sinceSeconds: args.since_seconds,
      tailLines: args.tail_lines || undefined,
      previous: args.previous || undefined,
    };
    const logs = containers.map((container) =>
      client.readText({ ...source, subresource: 'log' }, { ...query, container }),
    );
    const log = (await Promise.all(logs)).join('');
    return { changed: false, log, log_lines: log.split('\n') };
  }),
});
