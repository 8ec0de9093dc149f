import type { ObjectMeta } from '../../../kube/types.ts';
import type { ServedKind } from '../../../resources/registry.ts';
import type { Resource } from '../../../resources/resource.ts';
import type { Cluster } from '../cluster.ts';

/** The object that a module is acting on, whether or not it exists. */
export interface Subject {
  readonly cluster: Cluster;
  readonly kind: ServedKind;
  readonly object: Resource;
}

type Address = { readonly [Key in 'name' | 'namespace']?: ObjectMeta[Key] | undefined };

export const subjectOf = (cluster: Cluster, kind: ServedKind, { name, namespace }: Address): Subject => ({
  cluster,
  kind,
  object: kind.object(name || undefined, namespace || undefined),
});

/** Tells the run of requests that a cluster in another state would need, such as `patch` or `patch scale`. */
export function needsRights({ cluster, kind, object }: Subject, ...requests: string[]): void {
  for (const [verb = '', subresource] of requests.map((request) => request.split(' '))) {
    const name = subresource || !['create', 'list', 'watch'].includes(verb) ? object.name : undefined;
    cluster.client.skipped({ verb, target: { resource: kind.api, namespace: object.namespace, name, subresource } });
  }
}
