// One request on a connection of its own.
import { readFileSync, statSync } from 'node:fs';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { pipeline } from 'node:stream/promises';
import { type ConnectionOptions, checkServerIdentity } from 'node:tls';
import { isFile } from '../../../data/files.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { variablesOf } from '../../../kube/config/options.ts';
import { chooseProxy, hostOf } from '../../../kube/config/proxy.ts';
import { createAgent } from '../../../kube/http/route.ts';
import { LONGEST_TIMER_MS } from '../../../system/cancellation.ts';
import { textToBytes } from '../../../template/python/bytes.ts';
import { chunksOf } from '../files/content.ts';
import { locate } from '../files/paths.ts';
import type { Hop, HttpSettings } from './types.ts';

const SYSTEM_AUTHORITIES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

/** Aborting `signal` closes the connection, whatever has been read. */
export async function send(hop: Hop, settings: HttpSettings, context: TaskContext, signal: AbortSignal) {
  const { url, method, body } = hop;
  const isSecure = url.protocol === 'https:';
  const socketPath = settings.unix_socket && locate(settings.unix_socket, context);
  const proxy = settings.use_proxy && !socketPath ? proxyFor(url, context) : undefined;
  const agent = await createAgent(url, proxy, {});
  const options = {
    method,
    agent,
    signal,
    ...(socketPath && { socketPath }),
    ...(isSecure && tlsOptions(hop, settings, context)),
  };
  const request = (isSecure ? secureRequest : plainRequest)(url, options);
  const patience = Math.min(settings.timeout * 1000, LONGEST_TIMER_MS);
  let response: IncomingMessage | undefined;
  const giveUp = () => (response ?? request).destroy(new Error('timed out'));
  return new Promise<IncomingMessage>((resolve, reject) => {
    // A socket's own timer starts only once it is connected, and through any proxy.
    const connecting = setTimeout(() => reject(new Error('timed out')), patience).unref();
    request.on('error', reject).setTimeout(patience, giveUp);
    request.once('socket', (socket) => {
      if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
      else clearTimeout(connecting);
    });
    request.once('response', (answer) => {
      response = answer;
      resolve(answer);
    });
    for (const [name, value] of hop.headers) request.setHeader(name, textToBytes(value).toString('latin1'));
    if (!body) return void request.end();
    if (!request.hasHeader('content-type')) request.setHeader('Content-Type', body.type);
    const { content } = body;
    request.setHeader('Content-Length', Buffer.isBuffer(content) ? content.length : statSync(content.path).size);
    pipeline(chunksOf(content), request).catch(reject);
  });
}

/** Unlike kubectl, Ansible sends loopback requests through the proxy too, and prefers the lower-case names. */
function proxyFor(url: URL, { environment }: TaskContext) {
  const variable = (name: string) => environment[name] ?? environment[name.toUpperCase()];
  const options = { proxy: variable(`${url.protocol.slice(0, -1)}_proxy`) ?? '', no_proxy: variable('no_proxy') };
  return chooseProxy(url, options, undefined, variablesOf({}));
}

function tlsOptions({ url, trusted }: Hop, settings: HttpSettings, context: TaskContext): ConnectionOptions {
  const read = (path: string | undefined) => (path ? readFileSync(locate(path, context)) : undefined);
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = context.environment;
  const system = SSL_CERT_FILE || SYSTEM_AUTHORITIES.find(isFile);
  const usual = system ? [system, NODE_EXTRA_CA_CERTS].filter((path) => path && isFile(locate(path, context))) : [];
  const authorities = (settings.ca_path ? [settings.ca_path] : usual).flatMap((path) => read(path) ?? []);
  return {
    rejectUnauthorized: settings.validate_certs,
    // Through a proxy, Node would not know which name to expect.
    checkServerIdentity: (_, certificate) => checkServerIdentity(hostOf(url), certificate),
    ...(authorities.length > 0 && { ca: authorities }),
    ...(settings.ciphers?.length && { ciphers: settings.ciphers.join(':') }),
    ...(trusted && { cert: read(settings.client_cert), key: read(settings.client_key ?? settings.client_cert) }),
  };
}
