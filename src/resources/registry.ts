// From a kind as a playbook spells it to its wrapper.
import type { ApiResource, KubeClient, KubeObject } from '../kube/types.ts';
import { Resource } from './resource.ts';
import { type Selection, toQuery } from './waiting/selection.ts';
import { type Wait, waitUntil } from './waiting/wait.ts';

/** Without a namespace, all namespaces. Selectors reach the server unchanged. */
export type Filter = Omit<Selection, 'resource'>;

/** A kind that the server serves. */
export interface ServedKind {
  readonly api: ApiResource;
  /** The wrapper of one object. Only `create` works without a name. */
  object(name: string | undefined, namespace?: string): Resource;
  list(filter: Filter): Promise<KubeObject[]>;
  /** Gives the objects that satisfied `until`, or throws a `WaitTimeoutError`. */
  waitUntil(filter: Filter, wait: Wait): Promise<KubeObject[]>;
}

/** Takes a kind, a plural, a singular or a short name. Undefined if the server does not serve it. */
export async function resolveKind(
  client: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  const api = await client.findResource(apiVersion, kind);
  if (!api) return undefined;
  return {
    api,
    object: (name, namespace) => new Resource(client, api, name, namespace),
    list: async (filter) => (await client.list(toQuery({ ...filter, resource: api }))).items,
    waitUntil: (filter, wait) => waitUntil(client, { ...filter, resource: api }, wait),
  };
}
