// What a run in check mode has pretended to do to one cluster. `preview-client.ts` answers from it.
import type { Dict } from '../../data/value.ts';
import type { ModuleContext } from '../../engine/module.ts';
import { type ApiError, isApiError } from '../../kube/api-error.ts';
import { matchesLabels, parseFieldSelector } from '../../kube/selectors.ts';
import type { ApiResource, Collection, KubeObject, Query, Target } from '../../kube/types.ts';
import { valueAt } from '../../resources/status.ts';
import { CustomKinds } from './custom-kinds.ts';

export interface Pretended {
  /** Undefined if it would have been deleted. */
  readonly object: KubeObject | undefined;
  /** The server's object, if `object` is an edit of that. */
  readonly stored?: KubeObject | undefined;
}

export interface PretendedRelease {
  /** As `helm list` would give it, with its values. Undefined if it would have been removed. */
  readonly row: Dict | undefined;
  readonly manifests: string;
}

/** A rehearsal in a real run asks about the real cluster. */
export const seesPreview = ({ checkMode, isRehearsal, isCheckRun }: ModuleContext): boolean =>
  checkMode && (isCheckRun || !isRehearsal);

/** The real run would not make a rehearsal's change, so under `--check` the tasks after it must not see one. */
export const entersPreview = ({ checkMode, isRehearsal, isCheckRun }: ModuleContext): boolean =>
  checkMode && !(isCheckRun && isRehearsal);

const DELETED: Pretended = { object: undefined };

const keyOf = (apiVersion: string, kind: string, namespace = '', name = ''): string =>
  [apiVersion, kind, namespace, name].join(' ');

const targetKey = ({ resource, namespace, name }: Target): string =>
  keyOf(resource.apiVersion, resource.kind, resource.namespaced ? namespace : '', name);

const namespaceKey = (name: string | undefined): string => keyOf('v1', 'Namespace', '', name);

const definitionKey = ({ plural, group }: ApiResource): string =>
  keyOf('apiextensions.k8s.io/v1', 'CustomResourceDefinition', '', `${plural}.${group}`);

/** A place is imagined if its namespace or its kind exists only here, so that not even a dry run can write there. */
export class Preview {
  readonly kinds = new CustomKinds();
  /** Whether any write was only pretended, so that a wait could be for something that never comes. */
  hasWrites = false;
  /** Helm's, by namespace and name. */
  readonly releases = new Map<string, PretendedRelease>();
  readonly #objects = new Map<string, Pretended>();
  /** Also those that were made again since. What a namespace or a kind held has gone with it. */
  readonly #deleted = new Set<string>();
  /** What each field manager last applied to each object. */
  readonly #applied = new Map<string, Map<string | undefined, KubeObject>>();

  isImagined({ resource, namespace }: Collection): boolean {
    return (
      this.isImaginedKind(resource) || (resource.namespaced && isCreation(this.#objects.get(namespaceKey(namespace))))
    );
  }

  isImaginedKind(resource: ApiResource): boolean {
    return this.kinds.find(resource.apiVersion, resource.kind) === resource;
  }

  record(target: Target, before: KubeObject | undefined, after: KubeObject | undefined): void {
    const key = targetKey(target);
    const known = this.#objects.get(key);
    this.#objects.set(key, {
      object: after,
      stored: after && before && (before === known?.object ? known.stored : before),
    });
    this.kinds.note(before, after);
    if (after) return;
    this.#deleted.add(key);
    this.#applied.delete(key);
  }

  /** For an object that has really been written since. */
  forget(target: Target): void {
    if (this.#objects.size > 0) this.#objects.delete(targetKey(target));
  }

  /** Gives what the same manager applied before. */
  noteApplied(target: Target, manager: string | undefined, applied: KubeObject): KubeObject | undefined {
    const byManager = this.#applied.get(targetKey(target)) ?? new Map<string | undefined, KubeObject>();
    const previous = byManager.get(manager);
    this.#applied.set(targetKey(target), byManager.set(manager, applied));
    return previous;
  }

  /** Undefined if the run has left the object as the server has it. */
  find(target: Target): Pretended | undefined {
    const { resource, namespace } = target;
    const holders = [definitionKey(resource), ...(resource.namespaced ? [namespaceKey(namespace)] : [])];
    const known = this.#objects.get(targetKey(target));
    if (holders.some((key) => this.#deleted.has(key) && !this.#objects.get(key)?.object)) return DELETED;
    return known ?? (holders.some((key) => this.#deleted.has(key)) ? DELETED : undefined);
  }

  /** The object, if the run would have created it. */
  created(target: Target): KubeObject | undefined {
    const known = this.find(target);
    return isCreation(known) ? known?.object : undefined;
  }

  /** The objects that the run would have created or changed, and that a query selects. */
  select({ resource, namespace, labelSelector = '', fieldSelector = '' }: Query): KubeObject[] {
    const hasFields = (object: KubeObject) =>
      parseFieldSelector(fieldSelector).every(
        ({ field, operator, value }) => (String(valueAt(object, field) ?? '') === value) === (operator === '='),
      );
    return [...this.#objects.values()]
      .flatMap(({ object }) =>
        object?.apiVersion === resource.apiVersion && object.kind === resource.kind ? object : [],
      )
      .filter(({ metadata }) => !resource.namespaced || !namespace || metadata.namespace === namespace)
      .filter((object) => matchesLabels(labelSelector, object.metadata.labels) && hasFields(object))
      .filter((object) => this.find(targetOf(resource, object)) !== DELETED);
  }

  /** Whether the server refused a dry run only because it knows nothing of the pretended writes. */
  explains(refusal: ApiError, target: Target): boolean {
    const { message } = refusal;
    const hasDeleted = (prefix: string) => [...this.#deleted].some((key) => key.startsWith(prefix));
    if (isApiError(refusal, 409)) return refusal.status?.reason === 'AlreadyExists' && this.find(target) !== undefined;
    if (isApiError(refusal, 422)) return message.includes('already allocated') && hasDeleted('v1 Service ');
    if (message.includes('exceeded quota'))
      return hasDeleted(keyOf(target.resource.apiVersion, target.resource.kind, target.namespace));
    // Admission looks up a Pod's ServiceAccount and classes, and a binding's role.
    const words = message.toLowerCase().split(/[\s"/,]+/);
    const isNamed = ({ kind, metadata: { name = '', namespace = target.namespace } }: KubeObject) =>
      namespace === target.namespace &&
      words.includes(name) &&
      words.some((word) => word.startsWith(kind.toLowerCase()));
    return (
      isApiError(refusal, 403, 404) &&
      words.includes('found') &&
      [...this.#objects.values()].some((known) => isCreation(known) && known.object && isNamed(known.object))
    );
  }
}

const isCreation = (known: Pretended | undefined): boolean => known?.object !== undefined && !known.stored;

export const targetOf = (resource: ApiResource, { metadata: { namespace, name = '' } }: KubeObject): Target => ({
  resource,
  namespace,
  name,
});
