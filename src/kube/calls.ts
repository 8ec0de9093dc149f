// Recognises the requests of a child that read or write one object.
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

export async function callOf(
  { method = '', url = '', headers }: IncomingMessage,
  client: Pick<KubeClient, 'findResource'>,
): Promise<Call | undefined> {
  const [path = '', search] = url.split('?');
  const query = new URLSearchParams(search);
  const verb = VERBS.get(method);
  const place = placeOf(path);
  if (!verb || !place || query.has('watch') || (verb === 'create') === (place.name !== undefined)) return undefined;
  const { apiVersion, plural, ...rest } = place;
  const resource = await client.findResource(apiVersion, plural);
  if (!resource) return undefined;
  const isApply = verb === 'patch' && headers['content-type']?.startsWith('application/apply-patch');
  const whole = verb === 'create' ? 'create' : verb === 'update' ? 'replace' : isApply ? 'apply' : undefined;
  const sends = place.subresource ? undefined : whole;
  return { verb, target: { resource, ...rest }, sends, isDryRun: query.has('dryRun') };
}

/** Undefined for any path but that of a collection, an object, or its status or scale. */
function placeOf(path: string) {
  const [, root, ...segments] = path.split('/').map(decodeURIComponent);
  if (root !== 'api' && root !== 'apis') return undefined;
  const apiVersion = segments.splice(0, root === 'api' ? 1 : 2).join('/');
  const isWithinNamespace = segments[0] === 'namespaces' && segments.length > 2 && segments[2] !== 'status';
  const [, namespace] = isWithinNamespace ? segments.splice(0, 2) : [];
  const [plural, name, subresource] = segments;
  const isKnown = subresource === undefined || subresource === 'status' || subresource === 'scale';
  return plural && isKnown ? { apiVersion, plural, namespace, ...(name && { name }), subresource } : undefined;
}
