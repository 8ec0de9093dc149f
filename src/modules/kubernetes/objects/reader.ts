import { ApiError, isApiError } from '../../../kube/api-error.ts';
import type { KubeObject } from '../../../kube/types.ts';
import type { ServedKind } from '../../../resources/registry.ts';
import { doing, RETRIEVE, refusal } from './failure.ts';
import type { Subject } from './subject.ts';

export interface Reading {
  /** Undefined if there was no such object. */
  readonly live: KubeObject | undefined;
}

interface Listing {
  readonly objects: ReadonlyMap<string | undefined, KubeObject>;
  /** Names that were handed out, and so may have been written since. */
  readonly spent: Set<string>;
}

/** From this many objects of one kind in one namespace, a list costs less than reading each. */
const WORTH_LISTING = 20;

/** Namespaced objects have no address without their namespace. */
const hasAddress = ({ kind, object }: Subject): boolean =>
  Boolean(object.name) && (Boolean(object.namespace) || !kind.api.namespaced);

/** Undefined if there is no such object, or its kind can only be created, as a TokenReview can. */
export async function readLive(subject: Subject): Promise<KubeObject | undefined> {
  if (!hasAddress(subject) || !subject.kind.api.verbs.includes('get')) return undefined;
  return doing(RETRIEVE, subject.object.read());
}

/** For the modules that can only act on what exists, or in a preview would exist by now. */
export async function requireLive(subject: Subject): Promise<KubeObject> {
  const live = await doing(RETRIEVE, subject.object.read());
  if (live) return live;
  const { cluster, kind, object } = subject;
  const target = { resource: kind.api, namespace: object.namespace, name: object.name ?? '' };
  const pretended = cluster.client.scope.dryRun && cluster.preview.pretended(target);
  if (pretended) return pretended;
  const missing = `${kind.api.plural} "${object.name}" not found`;
  throw refusal(RETRIEVE, new ApiError(404, missing, { reason: 'NotFound' }));
}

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
  async take(subject: Subject, written: KubeObject): Promise<Reading | undefined> {
    const { kind, object } = subject;
    const { name, namespace } = object;
    if (!name || !hasAddress(subject)) return undefined;
    const key = `${kind.api.apiVersion} ${kind.api.kind} ${namespace}`;
    const isCrowded = (this.#counts.get(groupOf(written)) ?? 0) >= WORTH_LISTING;
    if (isCrowded && !this.#listings.has(key)) this.#listings.set(key, await list(kind, namespace));
    const listing = this.#listings.get(key);
    if (!listing || listing.spent.has(name)) return undefined;
    listing.spent.add(name);
    return { live: listing.objects.get(name) };
  }
}

const groupOf = ({ apiVersion, kind, metadata }: KubeObject): string => `${apiVersion} ${kind} ${metadata.namespace}`;

async function list(kind: ServedKind, namespace: string | undefined): Promise<Listing | undefined> {
  // A cluster's definitions can run to hundreds of megabytes.
  if (kind.api.kind === 'CustomResourceDefinition') return undefined;
  try {
    const items = await kind.list({ namespace });
    return { objects: new Map(items.map((item) => [item.metadata.name, item])), spent: new Set() };
  } catch (error) {
    if (isApiError(error)) return undefined;
    throw error;
  }
}
