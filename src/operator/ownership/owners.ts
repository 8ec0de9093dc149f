// Who owns an object: by a reference, or by annotations where Kubernetes allows no reference.
import { isApiError } from '../../kube/api-error.ts';
import type { Access, Collection, KubeClient, KubeObject, Observer } from '../../kube/types.ts';
import { OWNER_ANNOTATION as OWNER, type Reconciled } from '../../modules/kubernetes/prune-guards.ts';
import type { OwnersDependents } from './dependents.ts';

const OWNER_TYPE = `${OWNER}-type`;

/** An owner as a dependent names it. */
export interface Owner {
  /** `Kind.group`. */
  readonly type: string;
  /** A reference does not say whether its owner is in the dependent's namespace or in none. */
  readonly namespace: string;
  readonly name: string;
}

export function typeOf({ apiVersion, kind }: { readonly apiVersion: string; readonly kind: string }): string {
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
  return group ? `${kind}.${group}` : kind;
}

export function ownersOf({ metadata }: KubeObject): Owner[] {
  const { namespace = '', ownerReferences, annotations } = metadata;
  const owners = (ownerReferences ?? []).map((owner) => ({ type: typeOf(owner), namespace, name: owner.name }));
  const [type, place] = [annotations?.[OWNER_TYPE], annotations?.[OWNER]];
  if (!type || !place) return owners;
  const [name = '', ownersNamespace = ''] = place.split('/').reverse();
  return [...owners, { type: type.replace(/\.$/, ''), namespace: ownersNamespace, name }];
}

const isWatchable = ({ resource }: Collection): boolean =>
  ['get', 'list', 'watch'].every((verb) => resource.verbs.includes(verb));

/** Gives one run's creations their owner, and has their kinds watched. */
export class Ownership implements Observer, Reconciled {
  readonly #owner: KubeObject;
  readonly #client: KubeClient;
  readonly #dependents: OwnersDependents | undefined;

  constructor(owner: KubeObject, client: KubeClient, dependents: OwnersDependents | undefined) {
    this.#owner = owner;
    this.#client = client;
    this.#dependents = dependents;
  }

  async prepare(object: KubeObject, verb: 'create' | 'replace' | 'apply', into: Collection): Promise<KubeObject> {
    if (!isWatchable(into) || (verb !== 'create' && !(await this.#isOursToWrite(object, into)))) return object;
    // Watching first leaves no moment in which a change could be missed.
    await this.#dependents?.expect(into);
    return this.#owned(object, into);
  }

  onObject(object: KubeObject, { verb, target }: Access): void {
    if (verb === 'list' || verb === 'watch' || verb === 'delete' || target.subresource) return;
    if (isWatchable(target) && this.#owns(object)) this.#dependents?.found(target, object);
  }

  /** A whole object that is sent without its owner loses it. One that exists and is not ours is never adopted. */
  async #isOursToWrite({ metadata }: KubeObject, into: Collection): Promise<boolean> {
    const { name, ownerReferences } = metadata ?? {};
    if (!name) return false;
    try {
      const live = await this.#client.get({ resource: into.resource, namespace: into.namespace, name });
      const isDisowned = ownerReferences !== undefined && !ownerReferences?.length;
      return !live || (this.#owns(live) && !isDisowned);
    } catch (error) {
      if (isApiError(error, 403)) return false;
      throw error;
    }
  }

  get namespace(): string | undefined {
    return this.#owner.metadata.namespace;
  }

  get createdAt(): number {
    return Date.parse(String(this.#owner.metadata.creationTimestamp));
  }

  ownsAlone(object: KubeObject): boolean {
    return this.#owns(object) && ownersOf(object).every((owner) => this.#is(owner));
  }

  #owns(object: KubeObject): boolean {
    return ownersOf(object).some((owner) => this.#is(owner));
  }

  #is(owner: Owner): boolean {
    const { name, namespace } = this.#owner.metadata;
    return owner.type === typeOf(this.#owner) && owner.name === name && (!namespace || owner.namespace === namespace);
  }

  #owned(object: KubeObject, into: Collection): KubeObject {
    const { apiVersion, kind } = this.#owner;
    const { name = '', namespace, uid = '' } = this.#owner.metadata;
    const { metadata = {} } = object;
    if (namespace && !(into.resource.namespaced && into.namespace === namespace)) {
      const annotations = {
        ...metadata.annotations,
        [OWNER]: `${namespace}/${name}`,
        [OWNER_TYPE]: typeOf(this.#owner),
      };
      return { ...object, metadata: { ...metadata, annotations } };
    }
    const others = metadata.ownerReferences ?? [];
    // What is no list is for the server to refuse.
    if (!Array.isArray(others) || others.some((owner) => owner?.uid === uid)) return object;
    return { ...object, metadata: { ...metadata, ownerReferences: [...others, { apiVersion, kind, name, uid }] } };
  }
}
