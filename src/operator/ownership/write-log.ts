// What one reconcile wrote, so that the watch events of its own writes do not cause another.
import { createHash } from 'node:crypto';
import { stringifyJson } from '../../data/json.ts';
import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import type { JsonObject } from '../../data/plain.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { Access, KubeObject, Observer } from '../../kube/types.ts';
import { label, textAt } from '../../resources/status.ts';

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

  constructor(currentTask: () => string) {
    this.#currentTask = currentTask;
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
    // An Event is meant to be written again and again.
    if (verb === 'delete' || object.kind === 'Event' || target.subresource === 'status') return;
    const field = verb === 'create' ? '(the whole object)' : (target.subresource ?? changedField(before, object));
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

/** Undefined if it cannot be known. Values are left out, since they may be secret. */
function changedField(before: KubeObject | undefined, after: KubeObject): string | undefined {
  const paths = before ? differences(contentOf(before), contentOf(after), '') : [];
  // The annotation of `apply` only repeats the real change.
  return (paths.find((path) => !path.endsWith('/last-applied-configuration')) ?? paths[0])?.slice(1);
}

function differences(before: Json | undefined, after: Json | undefined, path: string): string[] {
  if (isJsonObject(before) && isJsonObject(after)) {
    return keysOfBoth(before, after).flatMap((key) =>
      differences(memberOf(before, key), memberOf(after, key), `${path}.${key}`),
    );
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, index) => differences(item, after[index], `${path}[${index}]`));
  }
  return sameJson(before, after) ? [] : [path];
}

/** An object without its status and the server's bookkeeping. */
export function contentOf({ apiVersion, kind, status, metadata, ...content }: KubeObject): JsonObject {
  const { resourceVersion, generation, managedFields, ...meaningful } = metadata;
  return { ...content, metadata: meaningful };
}

/** Stands in for a value that is only ever compared, so that the operator holds no objects. */
export const fingerprintOf = (json: Json): string => createHash('sha256').update(stringifyJson(json)).digest('base64');
