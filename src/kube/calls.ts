// Recognises the requests of a program that a task has started.
import type { IncomingMessage } from 'node:http';
import type { Access, KubeClient } from './types.ts';

export interface Call extends Access {
  /** Set if the body is a whole object. */
  readonly sends: 'create' | 'replace' | 'apply' | undefined;
  readonly isDryRun: boolean;
}

const VERBS = new Map([
  ['GET', 'get'],
  ['POST', 'create'],
  ['PUT', 'update'],
  ['PATCH', 'patch'],
  ['DELETE', 'delete'],
]);
const COLLECTION_VERBS = new Map([
  ['get', 'list'],
  ['delete', 'deletecollection'],
]);

type Discovery = Pick<KubeClient, 'findResource'>;

/** The right that a request needs. Undefined if it is about no resource, as for discovery. */
export async function accessOf(
  { method = '', url = '' }: IncomingMessage,
  client: Discovery,
): Promise<Access | undefined> {
  const [path = '', search] = url.split('?');
  const [single, place] = [VERBS.get(method), placeOf(path)];
  if (!single || !place) return undefined;
  const { apiVersion, plural, ...rest } = place;
  const resource = await client.findResource(apiVersion, plural);
  const isWatch = /^(true|1)$/.test(new URLSearchParams(search).get('watch') ?? '');
  const verb = isWatch ? 'watch' : (place.name === undefined && COLLECTION_VERBS.get(single)) || single;
  return resource && { verb, target: { resource, ...rest } };
}

/** Undefined unless the request is for one object, or for its status or scale. */
export async function callOf(request: IncomingMessage, client: Discovery): Promise<Call | undefined> {
  const access = await accessOf(request, client);
  if (!access || ![...VERBS.values()].includes(access.verb)) return undefined;
  const { verb, target } = access;
  const isKnown = [undefined, 'status', 'scale'].includes(target.subresource);
  if (!isKnown || (verb === 'create') === (target.name !== undefined)) return undefined;
  const isApply = verb === 'patch' && request.headers['content-type']?.startsWith('application/apply-patch');
  const whole = verb === 'create' ? 'create' : verb === 'update' ? 'replace' : isApply ? 'apply' : undefined;
  const isDryRun = new URLSearchParams(request.url?.split('?')[1]).has('dryRun');
  return { verb, target, sends: target.subresource ? undefined : whole, isDryRun };
}

/** Undefined for any path but that of a collection, an object, or a subresource. */
function placeOf(path: string) {
  const [, root, ...segments] = path.split('/').map(decodeURIComponent);
  if (root !== 'api' && root !== 'apis') return undefined;
  const apiVersion = segments.splice(0, root === 'api' ? 1 : 2).join('/');
  const isWithinNamespace =
    segments[0] === 'namespaces' && segments.length > 2 && !['status', 'finalize'].includes(segments[2] ?? '');
  const [, namespace] = isWithinNamespace ? segments.splice(0, 2) : [];
  const [plural, name, subresource] = segments;
  return plural ? { apiVersion, plural, namespace, ...(name && { name }), subresource } : undefined;
}
