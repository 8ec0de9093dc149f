// Which kinds a server has. One group's version is asked for alone, so that a broken group affects no other.
import { RunbookError } from '../data/errors.ts';
import { isApiError } from './api-error.ts';
import {
  AGGREGATED,
  type GroupList,
  type ResourceList,
  resourcesOfGroups,
  resourcesOfList,
  type ServedResource,
} from './discovery-documents.ts';
import type { Transport } from './http/transport.ts';
import { groupVersionPath, isSegment } from './paths.ts';
import type { ApiResource } from './types.ts';

type Resources = readonly ApiResource[];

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
    if (matches.length > 0) return matches[0];
  }
  return undefined;
}

const CORE = '/api/v1';
/** The list of all named groups. */
const EVERY_GROUP = '/apis';

/** Its requests belong to no scope, since callers share them. */
export class Discovery {
  readonly #transport: Transport;
  readonly #known = new Map<string, Resources>();
  readonly #pending = new Map<string, Promise<Resources>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async find(apiVersion: string, name: string): Promise<ApiResource | undefined> {
    const parts = apiVersion.replace(/^\//, '').split('/');
    if (parts.length > 2 || !parts.every(isSegment)) return undefined;
    const [first = '', second] = parts;
    if (second !== undefined) return this.#search(groupVersionPath(first, second), (all) => pick(all, name));
    // The core group never gains a kind, so a miss there is not worth a request.
    const core = first === 'v1' ? pick(this.#known.get(CORE) ?? (await this.#load(CORE)), name) : undefined;
    const atVersion = (all: Resources) => all.filter(({ version }) => version === first);
    return core ?? this.#search(EVERY_GROUP, (all) => pick(atVersion(all), name));
  }

  /** Always asks the server. */
  async all(): Promise<ServedResource[]> {
    const [core, named] = await Promise.all([this.#load(CORE), this.#namedGroups()]);
    return [...core.map((resource) => ({ ...resource, preferred: true })), ...named];
  }

  /** For when a kind may have gone or changed. */
  forget({ group, version }: Pick<ApiResource, 'group' | 'version'>): void {
    this.#known.delete(groupVersionPath(group, version));
    this.#known.delete(EVERY_GROUP);
  }

  forgetNamedGroups(): void {
    for (const path of this.#known.keys()) if (path.startsWith(EVERY_GROUP)) this.#known.delete(path);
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
          return resources;
        })
        .finally(() => this.#pending.delete(path));
      this.#pending.set(path, pending);
    }
    return pending;
  }

  async #groupVersion(path: string): Promise<Resources> {
    const reply = await this.#transport.send({ method: 'GET', path }, {});
    // What has no core group is no API server.
    if (reply.code === 404 && path !== CORE) return [];
    return resourcesOfList(this.#transport.json(reply) as ResourceList);
  }

  async #namedGroups(): Promise<ServedResource[]> {
    const reply = await this.#transport.send({ method: 'GET', path: EVERY_GROUP, headers: { accept: AGGREGATED } }, {});
    const { items, groups = [] } = this.#transport.json(reply) as GroupList;
    if (items) return resourcesOfGroups(items);
    // A server without aggregated discovery is asked about each version of each group.
    const lists = groups.flatMap(({ name, versions, preferredVersion }) =>
      versions.map(async ({ version }) => {
        const resources = await this.#load(groupVersionPath(name, version)).catch((error: unknown) => {
          if (isApiError(error)) return [];
          throw error;
        });
        return resources.map((resource) => ({ ...resource, preferred: version === preferredVersion?.version }));
      }),
    );
    return (await Promise.all(lists)).flat();
  }
}
