// The lists whose items have an identity, so that they merge item by item. Any other list is one value.

import { memberOf } from '../../data/json-equality.ts';
import type { Json, JsonObject } from '../../data/plain.ts';

/** What is known of a place in an object. For a list, `fields` describes its items. */
export interface Layout {
  readonly mergeKey?: string;
  readonly fields?: ReadonlyMap<string, Layout>;
}

const mapping = (fields: Record<string, Layout>): Layout => ({ fields: new Map(Object.entries(fields)) });
const listBy = (mergeKey: string, fields: Record<string, Layout> = {}): Layout => ({ mergeKey, ...mapping(fields) });

const containers = listBy('name', {
  env: listBy('name'),
  ports: listBy('containerPort'),
  volumeMounts: listBy('mountPath'),
  volumeDevices: listBy('devicePath'),
});
const pod = mapping({
  spec: mapping({
    containers,
    initContainers: containers,
    ephemeralContainers: containers,
    volumes: listBy('name'),
    imagePullSecrets: listBy('name'),
  }),
});
const workload = mapping({ spec: mapping({ template: pod }) });
const webhooks = mapping({ webhooks: listBy('name') });

const LAYOUTS: Readonly<Record<string, Layout>> = {
  'v1 Pod': pod,
  'v1 Service': mapping({ spec: mapping({ ports: listBy('port') }) }),
  'v1 ServiceAccount': mapping({ secrets: listBy('name') }),
  'apps/v1 DaemonSet': workload,
  'apps/v1 Deployment': workload,
  'apps/v1 StatefulSet': workload,
  'batch/v1 Job': workload,
  'batch/v1 CronJob': mapping({ spec: mapping({ jobTemplate: workload }) }),
  'admissionregistration.k8s.io/v1 MutatingWebhookConfiguration': webhooks,
  'admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration': webhooks,
};

export const layoutOf = ({ apiVersion, kind }: JsonObject): Layout | undefined => LAYOUTS[`${apiVersion} ${kind}`];

/** A list's items by identity, in order. One port number can serve two protocols, and a key can be repeated. */
export function byIdentity(items: readonly Json[], mergeKey: string): Map<string, Json> {
  const identified = new Map<string, Json>();
  for (const item of items) {
    let identity = `${memberOf(item, mergeKey)}/${memberOf(item, 'protocol') ?? 'TCP'}`;
    while (identified.has(identity)) identity += '+';
    identified.set(identity, item);
  }
  return identified;
}
