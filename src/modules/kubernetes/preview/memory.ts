import { matchesLabels, parseFieldSelector } from '../../../kube/selectors.ts';
import type { ApiResource, Collection, KubeObject, Query, Target } from '../../../kube/types.ts';
import { valueAt } from '../../../resources/status.ts';
import { CustomKinds } from '../objects/custom-kinds.ts';

const keyOf = (apiVersion: string, kind: string, namespace = '', name = ''): string =>
  [apiVersion, kind, namespace, name].join(' ');

const targetKey = ({ resource, namespace, name }: Target): string =>
  keyOf(resource.apiVersion, resource.kind, resource.namespaced ? namespace : '', name);

/** What a run in check mode has pretended to do to one cluster. */
export class Preview {
  readonly kinds = new CustomKinds();
  /** Whether any write was only pretended, so that a wait could be for something that never comes. */
  hasWrites = false;
  readonly #created = new Map<string, KubeObject>();

  /** True if not even a dry run can write there, as the namespace or the kind exists only here. */
  isImagined({ resource, namespace }: Collection): boolean {
    return (
      this.imagines(resource) || (resource.namespaced && this.#created.has(keyOf('v1', 'Namespace', '', namespace)))
    );
  }

  imagines(resource: ApiResource): boolean {
    return this.kinds.find(resource.apiVersion, resource.kind) === resource;
  }

  remember(object: KubeObject): KubeObject {
    const { apiVersion, kind, metadata } = object;
    this.#created.set(keyOf(apiVersion, kind, metadata.namespace, metadata.name), object);
    return object;
  }

  forget(target: Target): void {
    this.#created.delete(targetKey(target));
  }

  /** An object that the server cannot know of, since its place is imagined. */
  held(target: Target): KubeObject | undefined {
    return this.isImagined(target) ? this.pretended(target) : undefined;
  }

  /** An object that the run would have created, in any place. */
  pretended(target: Target): KubeObject | undefined {
    return this.#created.get(targetKey(target));
  }

  /** The pretended creations that a query selects, in imagined places and in real ones. */
  created({ resource, namespace, labelSelector = '', fieldSelector = '' }: Query): KubeObject[] {
    const hasFields = (object: KubeObject) =>
      parseFieldSelector(fieldSelector).every(
        ({ field, operator, value }) => (String(valueAt(object, field) ?? '') === value) === (operator === '='),
      );
    return [...this.#created.values()]
      .filter(({ apiVersion, kind }) => apiVersion === resource.apiVersion && kind === resource.kind)
      .filter(({ metadata }) => !resource.namespaced || !namespace || metadata.namespace === namespace)
      .filter((object) => matchesLabels(labelSelector, object.metadata.labels) && hasFields(object));
  }
}
