// The operator's own writes to the object that it reconciles. They are updates, a right that every operator has.

import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import { isApiError } from '../../kube/api-error.ts';
import { retryOnConflict } from '../../kube/conflicts.ts';
import type { KubeClient, KubeObject, Target } from '../../kube/types.ts';

export class Primary {
  /** As last read or written here. */
  object: KubeObject;
  readonly #client: KubeClient;
  readonly #target: Target;

  constructor(client: KubeClient, target: Target, object: KubeObject) {
    this.object = object;
    this.#client = client;
    this.#target = target;
  }

  updateConditions(change: (conditions: readonly Json[]) => readonly Json[]): Promise<void> {
    return this.#update('status', (object) => {
      const status = isJsonObject(object.status) ? object.status : {};
      const conditions = [...change(Array.isArray(status.conditions) ? status.conditions : [])];
      return { ...object, status: { ...status, conditions } };
    });
  }

  addFinalizer(name: string): Promise<void> {
    return this.#updateFinalizers((finalizers) => (finalizers.includes(name) ? finalizers : [...finalizers, name]));
  }

  removeFinalizer(name: string): Promise<void> {
    return this.#updateFinalizers((finalizers) => finalizers.filter((other) => other !== name));
  }

  #updateFinalizers(change: (finalizers: string[]) => string[]): Promise<void> {
    return this.#update(undefined, (object) => ({
      ...object,
      metadata: { ...object.metadata, finalizers: change(object.metadata.finalizers ?? []) },
    }));
  }

  /** Does nothing once the object is gone, or another has taken its name. */
  #update(subresource: string | undefined, change: (object: KubeObject) => KubeObject): Promise<void> {
    return retryOnConflict(async () => {
      const changed = change(this.object);
      if (sameJson(changed, this.object)) return;
      // Without managedFields the server keeps those that it has, and has far less to read.
      const metadata = { ...changed.metadata, managedFields: undefined };
      try {
        this.object = await this.#client.replace({ ...this.#target, subresource }, { ...changed, metadata });
      } catch (error) {
        if (!isApiError(error, 404, 409)) throw error;
        const fresh = await this.#client.get(this.#target);
        if (!fresh || fresh.metadata.uid !== metadata.uid) return;
        this.object = fresh;
        throw error;
      }
    }, this.#client.scope.signal);
  }
}
