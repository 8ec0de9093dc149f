// The rights that an operator needs: for the log when one is missing, and for `--rbac-out`.
import type { JsonObject } from '../data/plain.ts';
import { isApiError } from '../kube/api-error.ts';
import { Rights } from '../kube/rights.ts';
import type { Access, ApiResource, Collection, KubeObject, Observer } from '../kube/types.ts';
import type { Watch } from './config/watches.ts';
import { errorFields } from './log.ts';

export const WATCHING = ['get', 'list', 'watch'];
export const LEADING = ['get', 'create', 'update'];

/** For the log. After a 403, `rule` is what a Role in `ruleNamespace` has to grant, or else a ClusterRole. */
export function refusalFields(error: unknown, { resource, namespace }: Collection, verbs: string[]): JsonObject {
  if (!isApiError(error, 403)) return errorFields(error);
  const rule = { apiGroups: [resource.group], resources: [resource.plural], verbs };
  return { ...errorFields(error), rule, ruleNamespace: namespace };
}

/** What is needed for one resource will be needed for others, in each namespace that is watched. */
export class OperatorRights {
  readonly #rights = new Rights();
  readonly #namespaces: readonly (string | undefined)[];

  /** No namespace means all. */
  constructor(namespaces: readonly string[]) {
    this.#namespaces = namespaces.length > 0 ? namespaces : [undefined];
  }

  manifests(): KubeObject[] {
    return this.#rights.manifests();
  }

  /** In this very namespace. */
  need(target: Access['target'], verbs: readonly string[]): void {
    for (const verb of verbs) this.#rights.onAccess({ verb, target });
  }

  /** What the operator itself does for a kind, whether or not it has yet had a reason to. */
  needToReconcile({ manageStatus, finalizer }: Watch, resource: ApiResource, events: ApiResource): void {
    for (const namespace of this.#namespaces) {
      this.need({ resource, namespace }, finalizer ? [...WATCHING, 'update'] : WATCHING);
      const hasStatus = manageStatus && resource.subresources.includes('status');
      if (hasStatus) this.need({ resource, namespace, subresource: 'status' }, ['update']);
      this.need({ resource: events, namespace: resource.namespaced ? namespace : 'default' }, ['create']);
    }
  }

  /** Counts the requests that are made for a resource in `home`. Without one, any namespace may be the resource's choice. */
  observer(home: string | undefined): Observer {
    const spread = (access: Access): Access[] => {
      const { namespace } = access.target;
      const isWatched = this.#namespaces.some((watched) => watched === undefined || watched === namespace);
      if (!namespace || !(home ? namespace === home : isWatched)) return [access];
      return this.#namespaces.map((each) => ({ ...access, target: { ...access.target, namespace: each } }));
    };
    const rights = this.#rights;
    return {
      onAccess(access) {
        for (const each of spread(access)) rights.onAccess(each);
      },
      onSend(body, access) {
        for (const each of spread(access)) rights.onSend(body, each);
      },
      onObject(object, access) {
        for (const each of spread(access)) rights.onObject(object, each);
      },
    };
  }
}
