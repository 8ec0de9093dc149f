// What one reconcile wrote, so that the watch events of its own writes do not cause another.
import type { Access, KubeObject, Observer } from '../../kube/types.ts';
import { label, textAt } from '../../resources/status.ts';
import { changedPaths, contentOf } from './content.ts';

/** One state of one object. Without a version, its deletion. */
export interface Revision {
  readonly uid: string | undefined;
  readonly version?: string | undefined;
}

export interface Edit {
  readonly task: string;
  readonly object: string;
  readonly field: string;
}

export const revisionOf = ({ metadata }: KubeObject): Revision => ({
  uid: metadata.uid,
  version: metadata.resourceVersion,
});

/** It is kept after the reconcile, since the watch event of a write may come late. */
export class WrittenRevisions {
  readonly #revisions = new Set<string>();

  add({ uid, version = '' }: Revision): void {
    this.#revisions.add(`${uid} ${version}`);
  }

  /** If the reconcile deleted the object, every revision of it counts as written. */
  has({ uid, version = '' }: Revision): boolean {
    return this.#revisions.has(`${uid} ${version}`) || this.#revisions.has(`${uid} `);
  }
}

const WRITES = new Set(['create', 'update', 'patch', 'delete']);

export class WriteLog implements Observer {
  readonly writes = new WrittenRevisions();
  readonly edits: Edit[] = [];
  readonly #currentTask: () => string;
  /** By uid. */
  readonly #seen = new Map<string, KubeObject>();
  readonly #created = new Set<string>();
  /** As `uid generation`. */
  readonly #generations = new Set<string>();

  constructor(currentTask: () => string) {
    this.#currentTask = currentTask;
  }

  /** The object's generation, after the edits that this reconcile has made to it, which bring no other reconcile. */
  generationAfter({ metadata: { uid, generation } }: KubeObject): number | undefined {
    let latest = generation;
    while (latest && this.#generations.has(`${uid} ${latest + 1}`)) latest += 1;
    return latest;
  }

  onObject(object: KubeObject, { verb, target }: Access): void {
    const { uid, resourceVersion } = object.metadata ?? {};
    if (!uid || !resourceVersion || (verb !== 'get' && !WRITES.has(verb))) return;
    const before = this.#seen.get(uid);
    const isWhole = object.kind === target.resource.kind;
    if (isWhole) this.#seen.set(uid, object);
    // A write that changed nothing answers with a version that somebody else may have made.
    if (verb === 'get' || before?.metadata.resourceVersion === resourceVersion) return;
    this.writes.add(revisionOf(object));
    if (verb === 'create') this.#created.add(uid);
    const { generation } = object.metadata;
    if (generation && before?.metadata.generation === generation - 1) this.#generations.add(`${uid} ${generation}`);
    // An Event is meant to be written again and again.
    if (verb === 'delete' || object.kind === 'Event' || target.subresource === 'status') return;
    const field =
      verb === 'create'
        ? '(the whole object)'
        : (target.subresource ?? (before && changedPaths(contentOf(before), contentOf(object))[0]));
    const { generateName, name, namespace } = object.metadata;
    const written = label(target.resource.kind, generateName ?? name, namespace);
    if (field) this.edits.push({ task: this.#currentTask(), object: written, field });
  }

  /**
   * When a slow deletion ends, the owner is reconciled again, since the role may have seen the object still there.
   * An object that this reconcile also created is an exception, or the role would run for ever.
   */
  onDelete(answer: KubeObject): void {
    const { uid = textAt(answer, 'details.uid'), finalizers = [], deletionGracePeriodSeconds } = answer.metadata ?? {};
    const isPending = finalizers.length > 0 || Boolean(deletionGracePeriodSeconds);
    if (uid && (!isPending || this.#created.has(uid))) this.writes.add({ uid });
  }
}
