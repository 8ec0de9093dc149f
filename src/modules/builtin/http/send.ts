// Turns a task's options into one request. Loaded on demand, since Node's TLS modules slow the start.
import { readFileSync, statSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isFile } from '../../../data/files.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { requestUrl, trustStoreFiles } from '../../../system/http.ts';
import { proxyFromEnvironment } from '../../../system/proxy.ts';
import { textToBytes } from '../../../template/python/bytes.ts';
import { locate } from '../../local.ts';
import { type Content, chunksOf } from '../files/content.ts';
import type { Hop, HttpSettings } from './types.ts';

/** Aborting `signal` closes the connection, whatever has been read. */
export function send(hop: Hop, settings: HttpSettings, context: TaskContext, signal: AbortSignal) {
  const { url, method } = hop;
  const socketPath = settings.unix_socket ? locate(settings.unix_socket, context) : undefined;
  const proxy = settings.use_proxy && !socketPath ? proxyFromEnvironment(url, context.environment) : undefined;
  const tls = url.protocol === 'https:' && tlsOptions(hop, settings, context);
  const options = { method, headers: headersOf(hop), socketPath, proxy, ...tls };
  const body = hop.body && bytesOf(hop.body.content);
  return requestUrl(url, options, { body, signal, timeoutMs: settings.timeout * 1000, timeoutMessage: 'timed out' });
}

/** The file is opened only once the request is under way, so a request that is refused leaves nothing open. */
async function* bytesOf(content: Content): AsyncGenerator<Buffer> {
  yield* chunksOf(content);
}

/** Of two headers with one name, in any case, the later wins. */
function headersOf({ url, headers: given, body }: Hop): OutgoingHttpHeaders {
  const headers = new Map<string, [string, string | number]>();
  const set = (name: string, value: string | number) => headers.set(name.toLowerCase(), [name, value]);
  set('Host', url.host);
  for (const [name, value] of given) set(name, textToBytes(value).toString('latin1'));
  if (body) {
    const { content, type } = body;
    if (!headers.has('content-type')) set('Content-Type', type);
    set('Content-Length', Buffer.isBuffer(content) ? content.length : statSync(content.path).size);
  }
  return Object.fromEntries(headers.values());
}

function tlsOptions({ trusted }: Hop, settings: HttpSettings, context: TaskContext): RequestOptions {
  const read = (path: string | undefined) => (path ? readFileSync(locate(path, context)) : undefined);
  const files = settings.ca_path
    ? [settings.ca_path]
    : trustStoreFiles(context.environment).filter((path) => isFile(locate(path, context)));
  return {
    rejectUnauthorized: settings.validate_certs,
    ...(files.length > 0 && { ca: files.flatMap((path) => read(path) ?? []) }),
    ...(settings.ciphers?.length && { ciphers: settings.ciphers.join(':') }),
    ...(trusted && { cert: read(settings.client_cert), key: read(settings.client_key ?? settings.client_cert) }),
  };
}
