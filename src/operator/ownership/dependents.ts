// Watches the kinds of the objects that runs own, and tells their owners of changes.
import { isApiError } from '../../kube/api-error.ts';
import type { ApiResource, Change, Collection, KubeClient, KubeObject } from '../../kube/types.ts';
import { labelOf } from '../../resources/status.ts';
import { sleep } from '../../system/cancellation.ts';
import { describeKind, type Watch } from '../config/watches.ts';
import type { Log } from '../log.ts';
import { refusalFields, WATCHING } from '../rights.ts';
import { changedPaths, contentOf, fingerprintOf, outlineOf } from './content.ts';
import { type Owner, ownersOf, typeOf } from './owners.ts';
import { type Revision, revisionOf } from './write-log.ts';

/** For a kind that may be listed and not watched. */
const POLL_SECONDS = 30;
/** How long a watch that failed is left alone. */
const RETRY_MS = 5000;
const REFUSED_RETRY_MS = 300_000;
const MOST_PATHS = 10;

export interface DependentChange {
  readonly resource: ApiResource;
  readonly owner: Owner;
  readonly cause: string;
  /** The first few that differ. A deletion has none. */
  readonly paths?: string[] | undefined;
  readonly revision: Revision;
}

export interface OwnersDependents {
  /** Resolves once objects of this collection are watched, or are known not to be. */
  expect(collection: Collection): Promise<void> | undefined;
  found(collection: Collection, object: KubeObject): void;
}

interface Options {
  /** Its signal ends the watches. */
  readonly client: KubeClient;
  readonly log: Log;
  readonly namespaces: readonly string[];
  /** The kinds that can be owners, as `Kind.group`. */
  readonly ownerTypes: ReadonlySet<string>;
  onChange(change: DependentChange): void;
}

export function watchesDependent(watch: Watch, resource: ApiResource, isOwnerNamespaced: boolean): boolean {
  if (!watch.watchDependentResources) return false;
  if (watch.blacklist.some((kind) => describeKind(kind) === describeKind(resource))) return false;
  return resource.namespaced || !isOwnerNamespaced || watch.watchClusterScopedResources;
}

export class Dependents {
  readonly #options: Options;
  readonly #watches = new Map<string, KindWatch>();

  constructor(options: Options) {
    this.#options = options;
  }

  of(watch: Watch, owner: KubeObject): OwnersDependents {
    const isOwnerNamespaced = Boolean(owner.metadata.namespace);
    const watchOf = (collection: Collection) =>
      watchesDependent(watch, collection.resource, isOwnerNamespaced)
        ? this.#watch(collection, isOwnerNamespaced)
        : undefined;
    return {
      expect: (collection) => watchOf(collection)?.synced,
      found: (collection, object) => watchOf(collection)?.include(object),
    };
  }

  #watch({ resource, namespace = '' }: Collection, isOwnerNamespaced: boolean): KindWatch | undefined {
    const { namespaces } = this.#options;
    const isConfined = namespaces.length > 0;
    if (isConfined && (resource.namespaced ? !namespaces.includes(namespace) : isOwnerNamespaced)) return undefined;
    const collection = { resource, namespace: isConfined && resource.namespaced ? namespace : undefined };
    const key = `${describeKind(resource)} ${collection.namespace}`;
    const watch = this.#watches.get(key) ?? new KindWatch(collection, this.#options);
    this.#watches.set(key, watch);
    return watch;
  }
}

interface Dependent {
  readonly label: string;
  readonly owners: readonly Owner[];
  readonly fingerprint: string;
  readonly outline: string;
}

class KindWatch {
  /** The first list has come, or has failed. */
  readonly synced: Promise<void>;
  readonly #collection: Collection;
  readonly #options: Options;
  /** By uid. */
  readonly #known = new Map<string | undefined, Dependent>();
  #isSynced = false;

  constructor(collection: Collection, options: Options) {
    this.#collection = collection;
    this.#options = options;
    this.synced = new Promise<void>((markSynced) => {
      this.#follow(() => {
        this.#isSynced = true;
        markSynced();
      }).catch(() => markSynced());
    });
  }

  /** Records an object that a reconcile read before the first list, so that the list can show whether it has changed. */
  include(object: KubeObject): void {
    if (!this.#isSynced && !this.#known.has(object.metadata.uid)) this.#update(object);
  }

  /** Ends only by the client's signal. */
  async #follow(markSynced: () => void): Promise<never> {
    const { client } = this.#options;
    const { resource, namespace } = this.#collection;
    const log = this.#options.log.with({ dependent: typeOf(resource), namespace });
    log.write('info', 'watching dependents');
    for (;;) {
      try {
        for await (const change of client.follow(this.#collection, { pollSeconds: POLL_SECONDS })) {
          this.#apply(change);
          markSynced();
        }
      } catch (error) {
        client.scope.signal?.throwIfAborted();
        log.write(
          'warn',
          'cannot watch these dependents, so their changes bring no reconcile',
          refusalFields(error, this.#collection, WATCHING),
        );
        markSynced();
        await sleep(isApiError(error, 403, 404) ? REFUSED_RETRY_MS : RETRY_MS, client.scope.signal);
      }
    }
  }

  #apply(change: Change): void {
    if (change.type === 'LISTED') {
      const present = new Set(change.objects.map(({ metadata }) => metadata.uid));
      for (const uid of this.#known.keys()) if (!present.has(uid)) this.#remove(uid);
      for (const object of change.objects) this.#update(object);
    } else if (change.type === 'DELETED') this.#remove(change.object.metadata.uid);
    else this.#update(change.object);
  }

  #update(object: KubeObject): void {
    const { uid } = object.metadata;
    const old = this.#known.get(uid);
    const owners = ownersOf(object).filter(({ type }) => this.#options.ownerTypes.has(type));
    if (!old && owners.length === 0) return;
    const content = contentOf(object);
    const fingerprint = fingerprintOf(content);
    if (old?.fingerprint === fingerprint) return;
    const outline = outlineOf(content);
    if (owners.length === 0) this.#known.delete(uid);
    else this.#known.set(uid, { label: labelOf(object), owners, fingerprint, outline });
    if (!old) return;
    const paths = changedPaths(JSON.parse(old.outline), JSON.parse(outline)).slice(0, MOST_PATHS);
    this.#notifyOwners(old, 'changed', revisionOf(object), paths);
  }

  #remove(uid: string | undefined): void {
    const old = this.#known.get(uid);
    this.#known.delete(uid);
    if (old) this.#notifyOwners(old, 'deleted', { uid });
  }

  #notifyOwners({ label, owners }: Dependent, what: string, revision: Revision, paths?: string[]): void {
    const { resource } = this.#collection;
    for (const owner of owners)
      this.#options.onChange({ resource, owner, cause: `${label} was ${what}`, paths, revision });
  }
}
