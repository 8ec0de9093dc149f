// Follows the objects of one watched kind, and decides which of their changes call for a reconcile.
import { createHash } from 'node:crypto';
import { backoffMs } from '../../kube/retry.ts';
import type { ApiResource, Change, Collection, KubeClient, KubeObject, Target } from '../../kube/types.ts';
import { conditionsOf } from '../../resources/status.ts';
import { sleep } from '../../system/cancellation.ts';
import type { WatchedKind } from '../config/kinds.ts';
import type { Shard } from '../config/settings.ts';
import { requireResource } from '../config/watches.ts';
import { errorFields } from '../log.ts';
import { fingerprintOf } from '../ownership/content.ts';
import { type DependentChange, watchesDependent } from '../ownership/dependents.ts';
import { typeOf } from '../ownership/owners.ts';
import { revisionOf } from '../ownership/write-log.ts';
import { refusalFields, WATCHING } from '../rights.ts';
import { type KindContext, type Trigger, WorkItem } from './work-item.ts';

const LONGEST_PAUSE_MS = 10_000;
/** So that the first pause is about half a second. */
const FIRST_ATTEMPT = 6;

/** All that is kept of an object. Each reconcile reads it afresh. */
interface Summary {
  readonly uid: string | undefined;
  /** The generation, or the resource version for a kind that has none. */
  readonly version: number | string | undefined;
  readonly annotations: string | undefined;
  readonly isDeleting: boolean;
}

interface Options {
  /** Its signal ends the watches. */
  readonly client: KubeClient;
  readonly kindContext: Omit<KindContext, 'release'>;
  readonly namespaces: readonly string[];
  readonly shard: Shard | undefined;
  onGone(target: Target): void;
}

const keyOf = ({ namespace = '', name }: { namespace?: string | undefined; name?: string | undefined }): string =>
  `${namespace}/${name}`;

/** Replicas of different releases must agree on this. */
const isInShard = (key: string, { index, count }: Shard): boolean =>
  createHash('sha256').update(key).digest().readUInt32BE() % count === index % count;

export class Controller {
  readonly kind: WatchedKind;
  readonly #options: Options;
  readonly #kindContext: KindContext;
  /** An item stays until its reconcile ends, so that a new object of the same name is not reconciled at the same time. */
  readonly #items = new Map<string, WorkItem>();
  readonly #summaries = new Map<string, Summary>();
  #isNamespaced = true;

  constructor(kind: WatchedKind, options: Options) {
    this.kind = kind;
    this.#options = options;
    const release = (target: Target) => {
      this.#items.delete(keyOf(target));
      options.onGone(target);
    };
    this.#kindContext = { ...options.kindContext, release };
  }

  /** Resolves once every namespace has been listed. The watches go on until the client's signal. */
  async start(): Promise<void> {
    const { client, namespaces } = this.#options;
    const resource = await this.#retryForever(() => requireResource(client, this.kind));
    this.#isNamespaced = resource.namespaced;
    if (this.kind.manageStatus && !resource.subresources.includes('status')) {
      this.#kindContext.log.write('warn', 'this kind has no status subresource, so no conditions are written');
    }
    const places = resource.namespaced && namespaces.length > 0 ? namespaces : [undefined];
    await Promise.all(places.map((namespace) => this.#follow(resource, namespace)));
    this.#kindContext.log.write('info', 'watching', { objects: this.#summaries.size });
  }

  stop(): void {
    for (const item of this.#items.values()) item.unschedule();
  }

  onDependent({ resource, owner, ...change }: DependentChange): void {
    if (owner.type !== typeOf(this.kind) || !watchesDependent(this.kind, resource, this.#isNamespaced)) return;
    const key = keyOf(this.#isNamespaced ? owner : { name: owner.name });
    this.#items.get(key)?.notify({ type: 'dependent', ...change });
  }

  #follow(resource: ApiResource, namespace: string | undefined): Promise<void> {
    const query = { resource, namespace, labelSelector: this.kind.labelSelector };
    let isFirst = true;
    return new Promise((listed, stopped) => {
      this.#retryForever(async () => {
        for await (const change of this.#options.client.follow(query)) {
          this.#apply(change, query, isFirst);
          isFirst = false;
          listed();
        }
      }, query).catch(stopped);
    });
  }

  /** A CRD or a right that is missing may yet be installed, and must not stop the other kinds meanwhile. */
  async #retryForever<Result>(work: () => Promise<Result>, watched?: Collection): Promise<Result> {
    const { signal } = this.#options.client.scope;
    for (let attempt = FIRST_ATTEMPT; ; attempt += 1) {
      try {
        return await work();
      } catch (error) {
        signal?.throwIfAborted();
        const fields = watched ? refusalFields(error, watched, WATCHING) : errorFields(error);
        this.#kindContext.log.write('error', 'cannot watch this kind; still trying', fields);
        await sleep(backoffMs(attempt, LONGEST_PAUSE_MS), signal);
      }
    }
  }

  #apply(change: Change, { resource, namespace }: Omit<Target, 'name'>, isFirst: boolean): void {
    if (change.type === 'DELETED') this.#remove(keyOf(change.object.metadata));
    else if (change.type !== 'LISTED') this.#update(resource, change.object, 'watch');
    else {
      const present = new Set(change.objects.map(({ metadata }) => keyOf(metadata)));
      for (const key of this.#summaries.keys()) {
        if (!present.has(key) && (!namespace || key.startsWith(`${namespace}/`))) this.#remove(key);
      }
      for (const object of change.objects) this.#update(resource, object, isFirst ? 'startup' : 'list');
    }
  }

  #remove(key: string): void {
    this.#summaries.delete(key);
    this.#items.get(key)?.forget();
  }

  #update(resource: ApiResource, object: KubeObject, source: 'startup' | 'list' | 'watch'): void {
    const { name = '', namespace, uid, generation, resourceVersion, annotations = {} } = object.metadata;
    const key = keyOf(object.metadata);
    const { shard } = this.#options;
    if (shard && !isInShard(key, shard)) return;
    const old = this.#summaries.get(key);
    const summary = {
      uid,
      version: generation ?? resourceVersion,
      annotations: this.kind.watchAnnotationsChanges ? fingerprintOf(annotations) : undefined,
      isDeleting: object.metadata.deletionTimestamp !== undefined,
    };
    this.#summaries.set(key, summary);
    const item = this.#items.get(key) ?? new WorkItem(this.#kindContext, { resource, namespace, name });
    this.#items.set(key, item);

    if (old && old.uid === uid) {
      const trigger = triggerBetween(old, summary);
      // Only a watch event can be put down to our own write. A list shows the last of several changes, whoever made the rest.
      const mayBeOurs = trigger?.type === 'changed' && source === 'watch';
      if (trigger) item.notify(mayBeOurs ? { ...trigger, revision: revisionOf(object) } : trigger);
      return;
    }
    this.#kindContext.metrics.appeared(object);
    const isNew = source !== 'startup' || (this.kind.manageStatus && conditionsOf(object).length === 0);
    item.notify({ type: summary.isDeleting ? 'deleted' : isNew ? 'created' : 'startup' });
  }
}

function triggerBetween(old: Summary, now: Summary): Trigger | undefined {
  if (now.isDeleting && !old.isDeleting) return { type: 'deleted' };
  if (now.version !== old.version) {
    return { type: 'changed', cause: `${typeof now.version === 'number' ? 'generation' : 'version'} ${now.version}` };
  }
  return now.annotations === old.annotations ? undefined : { type: 'changed', cause: 'annotations' };
}
