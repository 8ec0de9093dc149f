import { isApiError } from '../../kube/api-error.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import { isReadable } from './find.ts';
import type { Reading } from './plan.ts';

interface Listing {
  readonly objects: ReadonlyMap<string | undefined, KubeObject>;
  /** Names that were handed out, and so may have been written since. */
  readonly spent: Set<string>;
}

/** From this many objects of one kind in one namespace, a list costs less than reading each. */
const WORTH_LISTING = 20;

/** Lists a collection once, where one task has many objects in it. */
export class ReadAhead {
  /** By kind as it is spelled, and namespace. */
  readonly #counts = new Map<string, number>();
  /** A listing is undefined where the account may not list. */
  readonly #listings = new Map<string, Listing | undefined>();

  constructor(definitions: readonly KubeObject[]) {
    for (const group of definitions.map(groupOf)) this.#counts.set(group, (this.#counts.get(group) ?? 0) + 1);
  }

  /** What the list said of the object. Undefined if it must be read by itself. */
  async take(kind: ServedKind, address: Address, given: KubeObject): Promise<Reading | undefined> {
    const { name } = address;
    if (!name || !isReadable(kind, address)) return undefined;
    const namespace = kind.api.namespaced ? address.namespace : undefined;
    const key = `${kind.api.apiVersion} ${kind.api.kind} ${namespace}`;
    const isCrowded = (this.#counts.get(groupOf(given)) ?? 0) >= WORTH_LISTING;
    if (isCrowded && !this.#listings.has(key)) this.#listings.set(key, await list(kind, namespace));
    const listing = this.#listings.get(key);
    if (!listing || listing.spent.has(name)) return undefined;
    listing.spent.add(name);
    return { live: listing.objects.get(name) };
  }
}

const groupOf = ({ apiVersion, kind, metadata }: KubeObject): string => `${apiVersion} ${kind} ${metadata.namespace}`;

async function list(kind: ServedKind, namespace: string | undefined): Promise<Listing | undefined> {
  // A cluster's CRDs can run to hundreds of megabytes.
  if (kind.api.kind === 'CustomResourceDefinition') return undefined;
  try {
    const items = await kind.list({ namespace });
    return { objects: new Map(items.map((item) => [item.metadata.name, item])), spent: new Set() };
  } catch (error) {
    if (isApiError(error)) return undefined;
    throw error;
  }
}
