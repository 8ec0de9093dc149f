// Which kinds a server has. One group's version is asked for alone, so that a broken group affects no other.
import { RunbookError } from '../data/errors.ts';
import { isApiError } from './api-error.ts';
import { groupVersionPath, isSegment } from './paths.ts';
import type { Reply, Transport } from './transport.ts';
import type { ApiResource } from './types.ts';

type Resources = readonly ApiResource[];

type ServedResource = ApiResource & { readonly preferred: boolean };

type OnUnavailable = (group: string) => void;

type Traits = { shortNames?: string[]; categories?: string[]; verbs?: string[] | null };

type ResourceList = {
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
type GroupList = {
  items?: AggregatedGroup[];
  groups?: { name: string; versions: { version: string }[]; preferredVersion?: { version: string } }[];
};

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .concat('application/json')
  .join('');

const traitsOf = ({ shortNames = [], categories = [], verbs }: Traits) => ({
  shortNames,
  categories,
  verbs: verbs ?? [],
});

function resourcesOfList({ groupVersion: apiVersion = '', resources }: ResourceList): ApiResource[] {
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
const resourcesOfGroups = (groups: readonly AggregatedGroup[]): ServedResource[] =>
  groups.flatMap(({ metadata, versions = [] }) =>
    versions.flatMap(({ version, freshness, resources = [] }, rank) =>
      resources
        .filter(({ responseKind }) => freshness !== 'Stale' && responseKind?.kind)
        .map((entry) => ({ ...aggregatedResource(metadata.name, version, entry), preferred: rank === 0 })),
    ),
  );

const staleGroups = (groups: readonly AggregatedGroup[]): string[] =>
  groups
    .filter(({ versions }) => versions?.some(({ freshness }) => freshness === 'Stale'))
    .map(({ metadata }) => metadata.name);

const versionsOfGroups = ({ groups = [] }: GroupList) =>
  groups.flatMap(({ name, versions, preferredVersion }) =>
    versions.map(({ version }) => ({
      group: name,
      path: groupVersionPath(name, version),
      preferred: version === preferredVersion?.version,
    })),
  );

const SPELLINGS: readonly ((resource: ApiResource, name: string) => boolean)[] = [
  ({ kind }, name) => kind === name,
  ({ plural }, name) => plural === name,
  ({ singular }, name) => singular === name,
  ({ shortNames }, name) => shortNames.includes(name),
];

function pick(resources: Resources, name: string): ApiResource | undefined {
  for (const isSpelled of SPELLINGS) {
    const matches = resources.filter((resource) => isSpelled(resource, name));
    const apiVersions = new Set(matches.map(({ apiVersion }) => apiVersion));
    if (apiVersions.size > 1) {
      throw new RunbookError('argument', `\`${name}\` is in several API groups: ${[...apiVersions].join(', ')}`, {
        hint: 'give one of them as `api_version`',
      });
    }
    // OpenShift serves Template twice, and `processedtemplates`, which has only `create`, stores nothing.
    if (matches.length > 0) return matches.sort((a, b) => b.verbs.length - a.verbs.length)[0];
  }
  return undefined;
}

const CORE = '/api/v1';
/** The list of all named groups. */
const EVERY_GROUP = '/apis';

/** Clients share it, so its requests have no scope. */
export class Discovery {
  readonly #transport: Transport;
  readonly #known = new Map<string, Resources>();
  readonly #pending = new Map<string, Promise<Resources>>();
  /** What `find` made of the known documents. It is replaced whenever one of them changes. */
  #found = new Map<string, ApiResource>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** What `find` would give, if that is known without a search. */
  found(apiVersion: string, name: string): ApiResource | undefined {
    return this.#found.get(`${apiVersion} ${name}`);
  }

  async find(apiVersion: string, name: string): Promise<ApiResource | undefined> {
    // If a document changes during the search, the result goes into a map that is no longer read.
    const found = this.#found;
    const resource = await this.#find(apiVersion, name);
    if (resource) found.set(`${apiVersion} ${name}`, resource);
    return resource;
  }

  /** Always asks the server. */
  async all(onUnavailable?: OnUnavailable): Promise<ServedResource[]> {
    const [core, named] = await Promise.all([this.#load(CORE), this.#namedGroups(onUnavailable)]);
    return [...core.map((resource) => ({ ...resource, preferred: true })), ...named];
  }

  /** For when a kind may have gone or changed. */
  forget({ group, version }: Pick<ApiResource, 'group' | 'version'>): void {
    this.#known.delete(groupVersionPath(group, version));
    this.#known.delete(EVERY_GROUP);
    this.#found = new Map();
  }

  forgetNamedGroups(): void {
    for (const path of this.#known.keys()) if (path.startsWith(EVERY_GROUP)) this.#known.delete(path);
    this.#found = new Map();
  }

  async #find(apiVersion: string, name: string): Promise<ApiResource | undefined> {
    const parts = apiVersion.replace(/^\//, '').split('/');
    if (parts.length > 2 || !parts.every(isSegment)) return undefined;
    const [first = '', second] = parts;
    if (second !== undefined) return this.#search(groupVersionPath(first, second), (all) => pick(all, name));
    // The core group never gains a kind, so a miss there is not worth a request.
    const core = first === 'v1' ? pick(this.#known.get(CORE) ?? (await this.#load(CORE)), name) : undefined;
    const atVersion = (all: Resources) => all.filter(({ version }) => version === first);
    return core ?? this.#search(EVERY_GROUP, (all) => pick(atVersion(all), name));
  }

  async #search(path: string, choose: (all: Resources) => ApiResource | undefined): Promise<ApiResource | undefined> {
    return choose(this.#known.get(path) ?? []) ?? choose(await this.#load(path));
  }

  #load(path: string): Promise<Resources> {
    let pending = this.#pending.get(path);
    if (!pending) {
      pending = (path === EVERY_GROUP ? this.#namedGroups() : this.#groupVersion(path))
        .then((resources) => {
          this.#known.set(path, resources);
          this.#found = new Map();
          return resources;
        })
        .finally(() => this.#pending.delete(path));
      this.#pending.set(path, pending);
    }
    return pending;
  }

  async #groupVersion(path: string): Promise<Resources> {
    const reply = await this.#transport.send({ method: 'GET', path }, {});
    // Every API server has the core group, so a 404 for that is an error.
    if (reply.code === 404 && path !== CORE) return [];
    return this.#decode(reply, resourcesOfList);
  }

  async #namedGroups(onUnavailable?: OnUnavailable): Promise<ServedResource[]> {
    const reply = await this.#transport.send({ method: 'GET', path: EVERY_GROUP, headers: { accept: AGGREGATED } }, {});
    const aggregated = this.#decode(reply, ({ items }: GroupList) => {
      for (const group of staleGroups(items ?? [])) onUnavailable?.(group);
      return items && resourcesOfGroups(items);
    });
    if (aggregated) return aggregated;
    // A server without aggregated discovery is asked about each version of each group.
    const lists = this.#decode(reply, versionsOfGroups).map(async ({ group, path, preferred }) => {
      const resources = await this.#load(path).catch((error: unknown) => {
        if (!isApiError(error)) throw error;
        onUnavailable?.(group);
        return [];
      });
      return resources.map((resource) => ({ ...resource, preferred }));
    });
    return (await Promise.all(lists)).flat();
  }

  /** This is the first answer that a wrong server gives, so it may be JSON of any shape. */
  #decode<Document, Result>(reply: Reply, read: (document: Document) => Result): Result {
    const document = this.#transport.json(reply);
    try {
      return read(document as Document);
    } catch (cause) {
      throw this.#transport.notAnApiServer('did not answer with a discovery document', cause);
    }
  }
}
