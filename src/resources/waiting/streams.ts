// Changes and Events as they happen.
import type { Change, KubeClient, KubeObject, Query, WatchEvent } from '../../kube/types.ts';
import { fieldEquals, joinSelectors, type Selection, servedResource, toQuery } from './selection.ts';

export interface StreamOptions {
  /** Seconds after which the stream ends. Without it, the stream goes on until the loop over it stops. */
  readonly timeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface EventOptions extends StreamOptions, Pick<Query, 'labelSelector' | 'fieldSelector'> {}

/** `known` is an object that the caller has seen already. Changes that fall between two watches arrive as one. */
export async function* changesOf(
  client: KubeClient,
  selection: Selection,
  known: KubeObject | undefined,
  { timeout, signal }: StreamOptions,
): AsyncGenerator<WatchEvent> {
  const end = timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeout * 1000));
  const seen = new Map(known && [[known.metadata.uid, known]]);
  try {
    for await (const change of client.with({ signal }).with({ signal: end }).follow(toQuery(selection))) {
      for (const event of eventsOf(change, seen)) {
        if (event.type === 'DELETED') seen.delete(event.object.metadata.uid);
        else seen.set(event.object.metadata.uid, event.object);
        yield event;
      }
    }
  } catch (error) {
    if (!end?.aborted) throw error;
  }
}

function eventsOf(change: Change, seen: ReadonlyMap<unknown, KubeObject>): WatchEvent[] {
  if (change.type !== 'LISTED') return [change];
  const listed = new Set(change.objects.map(({ metadata }) => metadata.uid));
  const gone = [...seen.values()].filter(({ metadata }) => !listed.has(metadata.uid));
  const news = change.objects.filter(
    ({ metadata }) => seen.get(metadata.uid)?.metadata.resourceVersion !== metadata.resourceVersion,
  );
  return [
    ...gone.map((object): WatchEvent => ({ type: 'DELETED', object })),
    ...news.map((object): WatchEvent => ({ type: seen.has(object.metadata.uid) ? 'MODIFIED' : 'ADDED', object })),
  ];
}

export async function* eventsAbout(
  client: KubeClient,
  { metadata: { uid = '', namespace } }: KubeObject,
  { labelSelector, fieldSelector: extra, ...options }: EventOptions,
): AsyncGenerator<KubeObject> {
  const resource = await servedResource(client, { apiVersion: 'v1', kind: 'Event' });
  const fieldSelector = joinSelectors(fieldEquals('involvedObject.uid', uid), extra);
  const changes = changesOf(client, { resource, namespace, labelSelector, fieldSelector }, undefined, options);
  for await (const { type, object } of changes) if (type !== 'DELETED') yield object;
}
