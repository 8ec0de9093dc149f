// The rights that an operator needs: for the log when one is missing, and for `--rbac-out`.
import type { JsonObject } from '../data/plain.ts';
import { isApiError } from '../kube/api-error.ts';
import { Rights } from '../kube/rights.ts';
import type { Access, Collection, KubeClient, KubeObject, Observer } from '../kube/types.ts';
import { requireResource, type Watch } from './config/watches.ts';
import { errorFields } from './log.ts';

export const EVENT = { group: '', version: 'v1', kind: 'Event', apiVersion: 'v1' };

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

  /** What the operator itself does for a kind, whether or not it has yet had a reason to. */
  async needToReconcile(watch: Watch, client: KubeClient): Promise<void> {
    const [resource, events] = [await requireResource(client, watch), await requireResource(client, EVENT)];
    const hasStatus = watch.manageStatus && resource.subresources.includes('status');
    for (const namespace of this.#namespaces) {
      this.#need({ resource, namespace }, watch.finalizer ? [...WATCHING, 'update'] : WATCHING);
      if (hasStatus) this.#need({ resource, namespace, subresource: 'status' }, ['update']);
      this.#need({ resource: events, namespace: resource.namespaced ? namespace : 'default' }, ['create']);
    }
  }

  /** To check the callers of `/metrics`. */
  async needToReview(client: KubeClient): Promise<void> {
    const kinds = { TokenReview: 'authentication.k8s.io', SubjectAccessReview: 'authorization.k8s.io' };
    for (const [kind, group] of Object.entries(kinds)) {
      const resource = await requireResource(client, { group, version: 'v1', kind, apiVersion: `${group}/v1` });
      this.#need({ resource }, ['create']);
    }
  }

  /** For the client that watches. A kind that is watched in one of the namespaces will be in the others. */
  get ofWatches(): Observer {
    const counting = this.observer(undefined);
    return { onAccess: (access) => counting.onAccess?.(access) };
  }

  /** A replica that has only ever created the Lease, or only read it, needs the same as the others. */
  get ofLease(): Observer {
    return { onAccess: ({ target }) => this.#need(target, LEADING) };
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

  #need(target: Access['target'], verbs: readonly string[]): void {
    for (const verb of verbs) this.#rights.onAccess({ verb, target });
  }
}
