import { isJsonObject } from '../data/plain.ts';
import type { Channel } from './channel.ts';
import type { Collection, KubeObject, Query } from './types.ts';

export interface Listing {
  readonly items: KubeObject[];
  readonly resourceVersion: string;
}

type Page = { items?: KubeObject[] | null; metadata?: { continue?: string; resourceVersion?: string } };

const PAGE_SIZE = 500;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

/** After this many expired continuations, the list is read in one piece, which cannot expire. */
const PAGED_ATTEMPTS = 2;

/** `next` continues the list. Undefined if the snapshot that the pages come from has expired. */
async function readPage(channel: Channel, query: Query, limit: number | undefined, next?: string) {
  const { resource, namespace, labelSelector, fieldSelector } = query;
  const { apiVersion, kind } = resource;
  const headers = query.metadataOnly ? { accept: METADATA_ONLY } : undefined;
  const parameters = { labelSelector, fieldSelector, limit, continue: next };
  const reply = await channel.send({ resource, namespace }, { method: 'GET', query: parameters, headers });
  if (reply.code === 410 && next) return undefined;
  if (reply.code === 404) channel.discovery.forget(resource);
  const page = channel.objectOf(reply) as Page;
  const items = page.items ?? [];
  if (!Array.isArray(items) || !items.every(isJsonObject)) throw channel.transport.notAnApiServer('sent no list');
  for (const item of items) Object.assign(item, { apiVersion, kind });
  return { items, next: page.metadata?.continue, resourceVersion: page.metadata?.resourceVersion ?? '' };
}

async function readPages(channel: Channel, query: Query, limit: number | undefined): Promise<Listing | undefined> {
  const items: KubeObject[] = [];
  for (let next: string | undefined; ; ) {
    const page = await readPage(channel, query, limit, next);
    if (!page) return undefined;
    for (const item of page.items) items.push(item);
    next = page.next;
    if (!next) return { items, resourceVersion: page.resourceVersion };
  }
}

export async function listIfSmall(
  channel: Channel,
  target: Collection,
  limit: number,
): Promise<KubeObject[] | undefined> {
  const page = await readPage(channel, target, limit);
  return page && !page.next ? page.items.map((item) => channel.deliver(item, { verb: 'list', target })) : undefined;
}

export async function list(channel: Channel, query: Query): Promise<Listing> {
  const access = channel.announce({ verb: 'list', target: query });
  let listing: Listing | undefined;
  for (let attempt = 1; !listing; attempt += 1) {
    listing = await readPages(channel, query, attempt <= PAGED_ATTEMPTS ? PAGE_SIZE : undefined);
  }
  for (const item of listing.items) channel.deliver(item, access);
  return listing;
}
