// What one run wrote, so that the echoes of its writes can be told from the changes of others.

import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { Access, KubeObject, Observer } from '../../kube/types.ts';
import { label, textAt } from '../../resources/status.ts';
import { contentOf } from './content.ts';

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

/** Small enough to keep after the run, since an echo may come late. */
export class Writes {
  readonly #stamps = new Set<string>();

  add({ uid, version = '' }: Revision): void {
    this.#stamps.add(`${uid} ${version}`);
  }

  /** An object that is ours to its end accounts for each of its revisions. */
  has({ uid, version = '' }: Revision): boolean {
    return this.#stamps.has(`${uid} ${version}`) || this.#stamps.has(`${uid} `);
  }
}

const WRITES = new Set(['create', 'update', 'patch', 'delete']);

export class Journal implements Observer {
  readonly writes = new Writes();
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
    const subject = label(target.resource.kind, generateName ?? name, namespace);
    if (field) this.edits.push({ task: this.#currentTask(), object: subject, field });
  }

  /** The end of a slow deletion is news, since the run may have found the object still there, unless it made it. */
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
