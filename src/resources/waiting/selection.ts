// What a wait looks at, and how it keeps up with it.
import { RunbookError } from '../../data/errors.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { ApiResource, KubeClient, KubeObject, Query } from '../../kube/types.ts';
import { sleep } from '../../system/cancellation.ts';
import { label } from '../status.ts';

/** The objects of a query; with a name, at most one. */
export interface Selection extends Query {
  readonly name?: string | undefined;
}

/** Somebody is waiting, so a watch that has died must be noticed soon. */
const SILENCE_SECONDS = 9;

/** For a kind that must be there. */
export async function servedResource(
  client: KubeClient,
  { apiVersion, kind }: Pick<ApiResource, 'apiVersion' | 'kind'>,
): Promise<ApiResource> {
  const resource = await client.findResource(apiVersion, kind);
  if (resource) return resource;
  throw new RunbookError('api', `${client.server} does not serve the kind ${kind} in ${apiVersion}`, {
    hint: 'check the spelling, and that its CustomResourceDefinition is installed',
  });
}

/** One term of a field selector, whose value may hold any character. */
export const fieldEquals = (field: string, value: string): string => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`;

export const joinSelectors = (...selectors: (string | undefined)[]): string | undefined =>
  selectors.filter(Boolean).join(',') || undefined;

export function toQuery({ name, ...query }: Selection): Query {
  if (name === undefined) return query;
  return { ...query, fieldSelector: joinSelectors(fieldEquals('metadata.name', name), query.fieldSelector) };
}

export function describeSelection({ resource, name, namespace, labelSelector, fieldSelector }: Selection): string {
  const place = resource.namespaced ? namespace : undefined;
  const selectors = joinSelectors(labelSelector, fieldSelector);
  const subject = name ? label(resource.kind, name, place) : `${resource.plural}${place ? ` in ${place}` : ''}`;
  return selectors ? `${subject} with ${selectors}` : subject;
}

/** Yields the selected objects, first and after each change. */
export async function* snapshots(
  client: KubeClient,
  selection: Selection,
  pollSeconds: number,
): AsyncGenerator<KubeObject[]> {
  try {
    yield* followed(client, toQuery(selection), pollSeconds);
  } catch (error) {
    const { resource, namespace, name, labelSelector, fieldSelector } = selection;
    if (!isApiError(error, 403, 405) || name === undefined || labelSelector || fieldSelector) throw error;
    // The right to get one object does not bring the right to list it.
    for (;;) {
      const object = await client.get({ resource, namespace, name });
      yield object ? [object] : [];
      await sleep(pollSeconds * 1000, client.scope.signal);
    }
  }
}

async function* followed(client: KubeClient, query: Query, pollSeconds: number): AsyncGenerator<KubeObject[]> {
  const keyOf = ({ metadata }: KubeObject) => `${metadata.namespace}/${metadata.name}`;
  let objects = new Map<string, KubeObject>();
  for await (const change of client.follow(query, {
    pollSeconds,
    silenceSeconds: SILENCE_SECONDS,
    listsWhenQuiet: true,
  })) {
    if (change.type === 'LISTED') objects = new Map(change.objects.map((object) => [keyOf(object), object]));
    else if (change.type === 'DELETED') objects.delete(keyOf(change.object));
    else objects.set(keyOf(change.object), change.object);
    yield [...objects.values()];
  }
}
