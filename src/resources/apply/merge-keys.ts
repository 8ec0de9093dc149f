// The lists whose items have an identity, so that they merge item by item. Any other list is one value.

import { memberOf } from '../../data/json-equality.ts';
import type { Json, JsonObject } from '../../data/plain.ts';

/** What is known of a place in an object. For a list, `fields` describes its items. */
export interface Layout {
  readonly mergeKey?: string;
  /** The other half of an item's identity. The server's strategic merge goes by `mergeKey` alone. */
  readonly secondKey?: { readonly name: string; readonly default?: string };
  /** The mapping, or each item, is a choice: its keys for one alternative are invalid beside another. */
  readonly retainKeys?: boolean;
  readonly fields?: ReadonlyMap<string, Layout>;
}

const mapping = (fields: Record<string, Layout>): Layout => ({ fields: new Map(Object.entries(fields)) });
const listBy = (mergeKey: string, fields: Record<string, Layout> = {}): Layout => ({ mergeKey, ...mapping(fields) });

const portsBy = (mergeKey: string): Layout => ({ mergeKey, secondKey: { name: 'protocol', default: 'TCP' } });
const choice: Layout = { retainKeys: true };

const containers = listBy('name', {
  env: listBy('name'),
  ports: portsBy('containerPort'),
  volumeMounts: listBy('mountPath'),
  volumeDevices: listBy('devicePath'),
});
const pod = mapping({
  spec: mapping({
    containers,
    initContainers: containers,
    ephemeralContainers: containers,
    volumes: { ...listBy('name'), ...choice },
    resourceClaims: { ...listBy('name'), ...choice },
    hostAliases: listBy('ip'),
    topologySpreadConstraints: { mergeKey: 'topologyKey', secondKey: { name: 'whenUnsatisfiable' } },
    imagePullSecrets: listBy('name'),
  }),
});
const workload = mapping({ spec: mapping({ template: pod }) });
const webhooks = mapping({ webhooks: listBy('name') });

const LAYOUTS: Readonly<Record<string, Layout>> = {
  'v1 Pod': pod,
  'v1 PodTemplate': mapping({ template: pod }),
  'v1 ReplicationController': workload,
  'v1 Service': mapping({ spec: mapping({ ports: portsBy('port') }) }),
  'v1 ServiceAccount': mapping({ secrets: listBy('name') }),
  'apps/v1 DaemonSet': workload,
  'apps/v1 Deployment': mapping({ spec: mapping({ template: pod, strategy: choice }) }),
  'apps/v1 ReplicaSet': workload,
  'apps/v1 StatefulSet': mapping({ spec: mapping({ template: pod, updateStrategy: choice }) }),
  'batch/v1 Job': workload,
  'batch/v1 CronJob': mapping({ spec: mapping({ jobTemplate: workload }) }),
  'admissionregistration.k8s.io/v1 MutatingWebhookConfiguration': webhooks,
  'admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration': webhooks,
};

export const layoutOf = ({ apiVersion, kind }: JsonObject): Layout | undefined => LAYOUTS[`${apiVersion} ${kind}`];

/** A list's items by identity, in order. One port number can serve two protocols, and a key can be repeated. */
export function byIdentity(items: readonly Json[], { mergeKey = '', secondKey }: Layout): Map<string, Json> {
  const identified = new Map<string, Json>();
  for (const item of items) {
    let identity = `${memberOf(item, mergeKey)}/${secondKey && (memberOf(item, secondKey.name) ?? secondKey.default)}`;
    while (identified.has(identity)) identity += '+';
    identified.set(identity, item);
  }
  return identified;
}

/** For each item of a patch, the index of the held item that it edits, or -1 if it is new. */
export function pairItems(held: readonly Json[], given: readonly Json[], layout: Layout): number[] {
  const identities = [...byIdentity(held, layout).keys()];
  const pairs = Array.from(byIdentity(given, layout).keys(), (identity) => identities.indexOf(identity));
  for (const [index, item] of given.entries()) {
    if (pairs[index] === -1)
      pairs[index] = held.findIndex((old, at) => !pairs.includes(at) && edits(item, old, layout));
  }
  return pairs;
}

/** As on the server, an item may change the second half of an identity, or leave it out. Under another name, it is new. */
function edits(item: Json, old: Json, { mergeKey = '', secondKey }: Layout): boolean {
  if (!secondKey || memberOf(item, mergeKey) !== memberOf(old, mergeKey)) return false;
  const [name, second] = [memberOf(item, 'name'), memberOf(item, secondKey.name)];
  if (second !== undefined && memberOf(item, '$patch') === 'delete') return false;
  return name === memberOf(old, 'name') || (name === undefined && second === undefined);
}
