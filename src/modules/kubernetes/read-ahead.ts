// Reads the objects of one task or loop side by side, before their turn, and knows which readings are still good.
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { unlessBug } from '../../data/errors.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import { type Address, resolveKind, type ServedKind } from '../../resources/registry.ts';
import type { TaskCluster } from './cluster.ts';
import { isReadable } from './find.ts';
import type { Reading } from './plan.ts';
import { changesTheApi } from './write-order.ts';

export const READS_AT_ONCE = 24;
/** From this many objects of one kind in one namespace, a list costs less than reading each. */
const WORTH_LISTING = 20;
/** A collection is crowded, and is not listed, if it holds more than this many objects for each one that is wanted. */
const CROWDED = 3;

export interface Wanted {
  readonly cluster: TaskCluster;
  readonly definition: KubeObject;
  addressIn(kind: ServedKind): Address;
}

interface Located {
  readonly wanted: Wanted;
  readonly kind: ServedKind;
  readonly address: Address;
}

/** The server's answer, if it gave one. Whoever uses it gets its warnings. */
interface Answer<Content> {
  readonly content: Content;
  readonly warnings: readonly string[];
  /** What `ReadAhead`'s count of writes and waits was when it was asked for. */
  readonly time: number;
}

type Pending<Content> = Promise<Answer<Content> | undefined>;

export class ReadAhead {
  readonly #unread = new Set<Wanted>();
  #addedCount = 0;
  /** Resolves when every object that has left `#unread` has its entry in `#readings`, if it is to have one. */
  #starting: Promise<void> | undefined;
  readonly #readings = new Map<Wanted, Pending<KubeObject | undefined>>();
  /** By connection, and then by collection. */
  readonly #listings = new Map<object, Map<string, Pending<Map<string | undefined, KubeObject> | undefined>>>();
  readonly #limit = pLimit(READS_AT_ONCE);
  /** Counts the writes and waits so far. `#latest` has the count at the last one of each sort. */
  #time = 0;
  readonly #latest = { wait: 0, deletion: 0, otherWrite: 0 };
  /** By name, and by kind and name. */
  readonly #latestWrites = new Map<string, number>();

  add(wanted: Wanted): void {
    this.#unread.add(wanted);
    this.#addedCount += 1;
  }

  /** For an object that will not have its turn. */
  drop(wanted: Wanted): void {
    this.#unread.delete(wanted);
    this.#readings.delete(wanted);
  }

  /** Undefined if the object must be read now. Anything that went wrong ahead of time shows in that read. */
  async take(
    wanted: Wanted,
    kind: ServedKind,
    name: string | undefined,
    state: 'present' | 'patched' | 'absent',
  ): Promise<Reading | undefined> {
    while (this.#starting || this.#unread.has(wanted)) {
      this.#starting ??= this.#start(wanted.cluster).finally(() => {
        this.#starting = undefined;
      });
      await this.#starting;
    }
    const answer = await this.#readings.get(wanted);
    this.#readings.delete(wanted);
    if (!answer) return undefined;
    const { content: live, warnings, time } = answer;
    const isSince = (event = 0) => event > time;
    const latest = this.#latest;
    if (isSince(latest.wait) || isSince(this.#latestWrites.get(`${kind.api.kind} ${name}`))) return undefined;
    // Deleting one object can remove others, and writing one can make others, or edit its namesakes.
    // A creation or a deletion finds out by itself. A decision to send nothing would not.
    if (live && state !== 'absent' && (isSince(latest.deletion) || isSince(this.#latestWrites.get(`${name}`))))
      return undefined;
    if (!live && state !== 'present' && isSince(latest.otherWrite)) return undefined;
    for (const warning of warnings) wanted.cluster.context.warn(warning);
    return { live };
  }

  noteWrite({ api: { kind } }: ServedKind, name: string | undefined, isDeletion: boolean): void {
    this.#time += 1;
    this.#latest[isDeletion ? 'deletion' : 'otherWrite'] = this.#time;
    this.#latestWrites.set(`${name}`, this.#time).set(`${kind} ${name}`, this.#time);
    if (changesTheApi(kind)) this.noteWait();
  }

  /** Anything may have happened meanwhile. */
  noteWait(): void {
    this.#time += 1;
    this.#latest.wait = this.#time;
  }

  async #start({ context: { loopItem } }: TaskCluster): Promise<void> {
    // The loop's next items are being rendered just now.
    if (loopItem) await setImmediate();
    const unread = [...this.#unread];
    this.#unread.clear();
    if (unread.length < 2) return;
    const collections = new Map<string, Located[]>();
    for (const located of await Promise.all(unread.map(locate))) {
      if (!located) continue;
      const key = collectionOf(located);
      if (!collections.get(key)?.push(located)) collections.set(key, [located]);
    }
    // The items of a long loop that have not started yet are likely to resemble these.
    const scale = Math.max(1, (loopItem?.total ?? 0) / this.#addedCount);
    for (const members of collections.values()) {
      const isWorthListing = members.length >= WORTH_LISTING;
      for (const located of members) {
        const listing = this.#listingOf(located, isWorthListing ? Math.ceil(members.length * scale * CROWDED) : 0);
        const reading = this.#read(located, listing);
        // A cancellation or a bug reaches whoever takes the reading, if anybody does.
        reading.catch(() => undefined);
        this.#readings.set(located.wanted, reading);
      }
    }
  }

  /** With a `limit` of 0, only one that has been asked for already. */
  #listingOf(located: Located, limit: number) {
    const { wanted, kind, address } = located;
    const { connection } = wanted.cluster.client;
    const listings = this.#listings.get(connection) ?? new Map();
    const key = collectionOf(located);
    // A cluster's CRDs can run to hundreds of megabytes.
    if (!listings.has(key) && limit > 0 && kind.api.kind !== 'CustomResourceDefinition') {
      const collection = { resource: kind.api, namespace: kind.api.namespaced ? address.namespace : undefined };
      const list = async (client: KubeClient) => {
        const items = await client.listIfSmall(collection, limit);
        return items && new Map(items.map((item) => [item.metadata.name, item]));
      };
      this.#listings.set(connection, listings.set(key, this.#ask(wanted, list)));
    }
    return this.#listings.get(connection)?.get(key);
  }

  async #read(
    { wanted, kind, address }: Located,
    listing: Pending<Map<string | undefined, KubeObject> | undefined> | undefined,
  ): Pending<KubeObject | undefined> {
    const listed = await listing;
    if (listed?.content) return { ...listed, content: listed.content.get(address.name) };
    const namespace = kind.api.namespaced ? address.namespace : undefined;
    const get = (client: KubeClient) => client.get({ resource: kind.api, namespace, name: address.name ?? '' });
    return this.#limit(() => (this.#readings.has(wanted) ? this.#ask(wanted, get) : undefined));
  }

  async #ask<Content>({ cluster }: Wanted, read: (client: KubeClient) => Promise<Content>): Pending<Content> {
    const time = this.#time;
    const warnings: string[] = [];
    const client = cluster.client.with({ onWarning: (warning) => warnings.push(warning) });
    return read(client).then((content) => ({ content, warnings, time }), unlessBug);
  }
}

/** Undefined if the kind is not served yet, or the object cannot be read by name. */
async function locate(wanted: Wanted): Promise<Located | undefined> {
  const { cluster, definition } = wanted;
  const kind =
    definition.kind && (await resolveKind(cluster.client, definition.apiVersion, definition.kind).catch(unlessBug));
  const address = kind && wanted.addressIn(kind);
  return kind && address && isReadable(kind, address) ? { wanted, kind, address } : undefined;
}

const collectionOf = ({ wanted: { cluster }, kind: { api }, address }: Located): string =>
  [cluster.client.scope.dryRun, api.apiVersion, api.kind, api.namespaced && address.namespace].join(' ');
