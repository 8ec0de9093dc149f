import { memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { retryOnConflict } from '../../kube/conflicts.ts';
import type { KubeObject } from '../../kube/types.ts';
import { foldStringData, mergeJson } from '../apply/merge.ts';
import { copyOf } from '../declaring/manifest.ts';
import type { Resource } from '../resource.ts';
import { runAll, Scoped, undoneOnFailure } from './scope.ts';

export interface EditorOptions {
  /** `merge` sends JSON merge patches. With `replace`, each patch and each backup is a whole object. */
  readonly mode?: 'merge' | 'replace' | undefined;
  /** What to restore these objects with, in place of what they held. */
  readonly backups?: Iterable<readonly [Resource, object]> | undefined;
}

interface Edit {
  readonly resource: Resource;
  readonly before: KubeObject;
  readonly backup: JsonObject;
}

/** Changes objects for a while, and puts back what it changed and nothing else. */
export class ResourceEditor extends Scoped {
  readonly #patches: readonly (readonly [Resource, object])[];
  readonly #backups: ReadonlyMap<Resource, object>;
  readonly #replaces: boolean;
  readonly #edits: Edit[] = [];

  constructor(patches: Iterable<readonly [Resource, object]>, { mode, backups }: EditorOptions = {}) {
    super();
    this.#patches = [...patches];
    this.#backups = new Map(backups);
    this.#replaces = mode === 'replace';
  }

  /** Records the old values and patches, in order. If one fails, the earlier ones are restored. */
  async apply(): Promise<this> {
    const applyAll = async () => {
      for (const [resource, patch] of this.#patches) await retryOnConflict(() => this.#edit(resource, patch));
    };
    await undoneOnFailure(applyAll, () => this.restore());
    return this;
  }

  /** In reverse order. It carries on past failures, and throws them together. An object that is gone is left so. */
  restore(): Promise<void> {
    const edits = this.#edits.splice(0).reverse();
    return runAll(edits.map((edit) => () => retryOnConflict(() => this.#undo(edit))));
  }

  protected setUp(): Promise<unknown> {
    return this.apply();
  }

  protected tearDown(): Promise<void> {
    return this.restore();
  }

  async #edit(resource: Resource, given: object): Promise<void> {
    const before = await resource.instance();
    const patch = foldStringData(copyOf({ ...given, apiVersion: before.apiVersion, kind: before.kind }));
    const written = await this.#write(resource, before, patch);
    const chosen = this.#backups.get(resource);
    if (chosen) this.#edits.push({ resource, before, backup: copyOf(chosen) });
    else if (written) this.#edits.push({ resource, before, backup: this.#replaces ? before : backupOf(before, patch) });
  }

  async #undo({ resource, before, backup }: Edit): Promise<void> {
    const live = await resource.read();
    if (!live || live.metadata.uid !== before.metadata.uid) return;
    await this.#write(resource, live, this.#replaces ? backup : withoutLeftovers(backup, before, live));
  }

  /** False if there was nothing to change. The write is refused with 409 if the object is no longer `live`. */
  async #write(resource: Resource, live: KubeObject, body: JsonObject): Promise<boolean> {
    const { name, namespace, resourceVersion } = live.metadata;
    const metadata = { name, namespace, ...(isJsonObject(body.metadata) && body.metadata), resourceVersion };
    const pinned = copyOf({ ...body, metadata });
    if (sameJson(this.#replaces ? pinned : mergeJson(live, pinned), live)) return false;
    await (this.#replaces ? resource.replace(pinned) : resource.update(pinned));
    return true;
  }
}

/** The merge patch that undoes `patch`: the old value of each leaf that it changes, or null if there was none. */
function backupOf(held: Json | undefined, patch: JsonObject): JsonObject {
  const members = Object.entries(patch).flatMap(([key, value]) => {
    const old = memberOf(held, key);
    if (value === undefined || sameJson(old ?? null, value)) return [];
    const goesDeeper = isJsonObject(value) && (old === undefined || isJsonObject(old));
    return [[key, goesDeeper ? backupOf(old, value) : (old ?? null)]];
  });
  return Object.fromEntries(members);
}

/** Makes a backup also remove the mappings that the edit brought into being, unless others have added to them. */
function withoutLeftovers(backup: JsonObject, before: Json | undefined, live: Json | undefined): JsonObject {
  const members = Object.entries(backup).map(([key, value]) => {
    if (!isJsonObject(value)) return [key, value];
    const [old, now] = [memberOf(before, key), memberOf(live, key)];
    const inner = withoutLeftovers(value, old, now);
    return [key, old === undefined && sameJson(mergeJson(now, inner), {}) ? null : inner];
  });
  return Object.fromEntries(members);
}
