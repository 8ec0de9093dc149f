// The two forms in which a server describes its kinds.
import type { ApiResource } from './types.ts';

export type ServedResource = ApiResource & { readonly preferred: boolean };

type Traits = { shortNames?: string[]; categories?: string[]; verbs?: string[] | null };

export type ResourceList = {
  groupVersion?: string;
  resources?: (Traits & { name: string; singularName?: string; kind: string; namespaced: boolean })[] | null;
};

type AggregatedResource = Traits & {
  resource: string;
  singularResource?: string;
  responseKind?: { kind: string };
  scope: string;
  subresources?: { subresource: string }[];
};

type AggregatedGroup = {
  metadata: { name: string };
  /** The preferred one is first. */
  versions?: { version: string; freshness?: string; resources?: AggregatedResource[] }[];
};

/** `items` in aggregated discovery, and `groups` without it. */
export type GroupList = {
  items?: AggregatedGroup[];
  groups?: { name: string; versions: { version: string }[]; preferredVersion?: { version: string } }[];
};

export const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .concat('application/json')
  .join('');

const traitsOf = ({ shortNames = [], categories = [], verbs }: Traits) => ({
  shortNames,
  categories,
  verbs: verbs ?? [],
});

export function resourcesOfList({ groupVersion: apiVersion = '', resources }: ResourceList): ApiResource[] {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  const entries = resources ?? [];
  const subresources = entries.map(({ name }) => name.split('/')).filter((parts) => parts.length > 1);
  return entries
    .filter(({ name }) => !name.includes('/'))
    .map((entry) => ({
      apiVersion,
      group,
      version,
      kind: entry.kind,
      plural: entry.name,
      singular: entry.singularName || entry.kind.toLowerCase(),
      namespaced: entry.namespaced,
      subresources: subresources.flatMap(([owner, name = '']) => (owner === entry.name ? [name] : [])),
      ...traitsOf(entry),
    }));
}

function aggregatedResource(group: string, version: string, entry: AggregatedResource): ApiResource {
  const kind = entry.responseKind?.kind ?? '';
  return {
    apiVersion: `${group}/${version}`,
    group,
    version,
    kind,
    plural: entry.resource,
    singular: entry.singularResource || kind.toLowerCase(),
    namespaced: entry.scope === 'Namespaced',
    subresources: (entry.subresources ?? []).map(({ subresource }) => subresource),
    ...traitsOf(entry),
  };
}

/** A stale version is one whose own server does not answer. */
export const resourcesOfGroups = (groups: readonly AggregatedGroup[]): ServedResource[] =>
  groups.flatMap(({ metadata, versions = [] }) =>
    versions.flatMap(({ version, freshness, resources = [] }, rank) =>
      resources
        .filter(({ responseKind }) => freshness !== 'Stale' && responseKind?.kind)
        .map((entry) => ({ ...aggregatedResource(metadata.name, version, entry), preferred: rank === 0 })),
    ),
  );
