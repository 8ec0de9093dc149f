// From a kind as a playbook spells it to its wrapper.
import type { ApiResource, KubeClient, KubeObject } from '../kube/types.ts';
import { groupOf, type KindDefinition } from './declaring/kind.ts';
import { allKinds } from './kinds/all.ts';
import { type CommonOptions, type GenericOptions, genericDefinition, Resource } from './resource.ts';
import { type Selection, toQuery } from './waiting/selection.ts';
import { type Wait, waitUntil } from './waiting/wait.ts';

/** Without a namespace, all namespaces. Selectors reach the server unchanged. */
export type Filter = Omit<Selection, 'resource'>;

export interface Address {
  readonly name?: string | undefined;
  readonly namespace?: string | undefined;
}

/** A kind that the server serves. */
export interface ServedKind {
  readonly api: ApiResource;
  /** Its wrapper's, or the generic one's. */
  readonly kindDefinition: KindDefinition;
  /** The wrapper of one object. Only `create` works without a name. As in Ansible, the namespace has no default. */
  object(address: Address): Resource;
  list(filter: Filter): Promise<KubeObject[]>;
  /** Gives the objects that satisfied `until`, or throws a `WaitTimeoutError`. */
  waitUntil(filter: Filter, wait: Wait): Promise<KubeObject[]>;
}

interface WrapperClass {
  new (options: Pick<GenericOptions, keyof CommonOptions | 'apiVersion' | 'kind' | 'manifest'>): Resource;
  readonly definition: KindDefinition | undefined;
}

let byKind: Map<string, (WrapperClass & { readonly definition: KindDefinition })[]> | undefined;

/** In any case. Two groups may have a kind of one name. */
function wrappersNamed(kind: string) {
  if (!byKind) {
    byKind = new Map();
    for (const wrapper of Object.values(allKinds())) {
      const name = wrapper.definition.kind.toLowerCase();
      byKind.set(name, [...(byKind.get(name) ?? []), wrapper]);
    }
  }
  return byKind.get(kind.toLowerCase()) ?? [];
}

/** Of every kind that has a wrapper of its own. */
export const definitions = (): KindDefinition[] => Object.values(allKinds()).map(({ definition }) => definition);

/** By its kind alone, in any case. It needs no cluster. */
export const definitionNamed = (kind: string): KindDefinition | undefined => wrappersNamed(kind)[0]?.definition;

/** The kind's own class, whatever the version, or else `Resource`. */
export const wrapperClassOf = ({
  apiVersion,
  kind,
  namespaced,
}: Pick<ApiResource, 'apiVersion' | 'kind'> & Partial<ApiResource>): WrapperClass =>
  wrappersNamed(kind).find(
    ({ definition }) =>
      definition.kind === kind &&
      groupOf(definition.apiVersion) === groupOf(apiVersion) &&
      definition.namespaced === (namespaced ?? definition.namespaced),
  ) ?? Resource;

/** Takes a kind, a plural, a singular or a short name. Undefined if the server does not serve it. */
export async function resolveKind(
  client: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  const api = await client.findResource(apiVersion, kind);
  return api && servedKind(client, api);
}

function servedKind(client: KubeClient, api: ApiResource): ServedKind {
  const { apiVersion, kind, namespaced } = api;
  const Wrapper = wrapperClassOf(api);
  return {
    api,
    kindDefinition: Wrapper.definition ?? genericDefinition(api),
    object({ name, namespace = '' }) {
      const address = { name: name || undefined, namespace: namespaced ? namespace : undefined };
      return new Wrapper({ apiVersion, kind, ...address, client }).servedAs(api);
    },
    list: async (filter) => (await client.list(toQuery({ ...filter, resource: api }))).items,
    waitUntil: (filter, wait) => waitUntil(client, { ...filter, resource: api }, wait),
  };
}
