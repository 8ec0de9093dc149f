// Sends one HTTP request. Redirects, retries and credentials are the caller's business.
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { type RequestOptions, request as secureRequest } from 'node:https';
import { isIP } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type ConnectionOptions, checkServerIdentity, rootCertificates } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { systemCodeOf } from '../data/errors.ts';
import { type Environment, isDirectory, isFile, listDirectory } from '../data/files.ts';
import { LONGEST_TIMER_MS, onAbort, startTimer } from './cancellation.ts';
import { isAllowed } from './files.ts';
import { createAgent, hostOf } from './proxy.ts';

interface SendOptions {
  readonly body?: Buffer | Iterable<Buffer> | AsyncIterable<Buffer> | undefined;
  /** Closes the connection, even while the response is being read. */
  readonly signal?: AbortSignal | undefined;
  /** How long the server may stay silent, before or during its response. The default is no limit. */
  readonly timeoutMs?: number;
  readonly timeoutMessage?: string;
  /** A shorter limit for opening a connection, so that a caller can tell that nothing was sent. */
  readonly connectTimeoutMs?: number;
  /** After a 101, leaves `response.socket` open for the caller. */
  readonly allowsUpgrade?: boolean;
}

/** The codes of failures that Node has none for. */
export const NO_CONNECTION = 'NO_CONNECTION';
export const NO_ANSWER = 'NO_ANSWER';
/** The proxy opened no tunnel, for a reason that may pass. */
export const PROXY_UNAVAILABLE = 'PROXY_UNAVAILABLE';
const PROXY_REFUSED = 'PROXY_REFUSED';

/** Keeps a quiet connection in the tables of firewalls and load balancers, and finds out if its other end is gone. */
export const KEEP_ALIVE_MS = 15_000;

const SYSTEM_AUTHORITIES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

export const codedError = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** What a proxy agent tells a request in its `proxyConnect` event. */
export interface TunnelAnswer {
  readonly statusCode: number;
  readonly statusText: string;
}

/** The agent would pass a proxy's refusal on as if it were the server's answer. */
export function tunnelRefusal({ statusCode, statusText }: TunnelAnswer): Error | undefined {
  if (statusCode === 200) return undefined;
  const code = statusCode === 429 || statusCode >= 500 ? PROXY_UNAVAILABLE : PROXY_REFUSED;
  return codedError(code, `the proxy answered ${statusCode} ${statusText}`);
}

/** Resolves when the headers have come. A later failure is thrown to whoever reads the response. */
export function sendRequest(options: RequestOptions, sending: SendOptions): Promise<IncomingMessage> {
  const { body, signal, timeoutMs = LONGEST_TIMER_MS, timeoutMessage, connectTimeoutMs } = sending;
  const isSecure = options.protocol === 'https:';
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timeout = Math.min(timeoutMs, LONGEST_TIMER_MS);
    const request = (isSecure ? secureRequest : plainRequest)({ ...options, timeout });
    let response: IncomingMessage | undefined;

    // The socket's own timeout does not cover the wait for a free socket, for a proxy's tunnel or for a TLS handshake.
    const waiting = startTimer(timeout, timeOut);
    let connecting: NodeJS.Timeout | undefined;
    const stopListening = onAbort(signal, () => fail(signal?.reason));
    function stopTimers(): void {
      clearTimeout(waiting);
      clearTimeout(connecting);
    }
    function cleanUp(): void {
      stopTimers();
      stopListening();
    }
    function fail(error: Error): void {
      cleanUp();
      reject(error);
      (response ?? request).destroy(error);
    }
    function timeOut(): void {
      fail(codedError(NO_ANSWER, timeoutMessage ?? `no answer in ${timeout / 1000} s`));
    }
    // A server may answer in full and hang up before it has read the whole request.
    function failUnlessAnswered(error: Error): void {
      if (!response?.complete) fail(error);
    }

    request.on('timeout', timeOut).on('close', cleanUp);
    request.on('error', (error) => {
      // The proxy agents give no code when a proxy hangs up, or when a SOCKS proxy cannot connect.
      const hasNoTunnel = !request.socket && !systemCodeOf(error);
      failUnlessAnswered(hasNoTunnel ? codedError(PROXY_UNAVAILABLE, error.message) : error);
    });
    request.on('proxyConnect', (answer: TunnelAnswer) => {
      const refusal = tunnelRefusal(answer);
      if (refusal) fail(refusal);
    });
    request.on('socket', (socket) => {
      if (!socket.connecting) return stopTimers();
      waiting.refresh();
      socket.once(isSecure ? 'secureConnect' : 'connect', stopTimers);
      if (connectTimeoutMs === undefined) return;
      const message = `no connection after ${connectTimeoutMs / 1000} s`;
      connecting = startTimer(connectTimeoutMs, () => fail(codedError(NO_CONNECTION, message)));
    });
    request.on('response', (answer) => {
      response = answer;
      // Before Node 26, `tls.connect` ignores the agent's `keepAlive`.
      answer.socket.setKeepAlive(true, KEEP_ALIVE_MS);
      resolve(answer);
    });
    request.on('upgrade', (answer, socket, head) => {
      if (sending.allowsUpgrade) socket.setTimeout(0).setKeepAlive(true, KEEP_ALIVE_MS).unshift(head);
      else socket.destroy();
      resolve(answer);
    });
    if (body === undefined || Buffer.isBuffer(body)) request.end(body);
    else pipeline(body, request).catch(failUnlessAnswered);
  });
}

/** One request on a connection of its own. */
export async function requestUrl(
  url: URL,
  { proxy, ...options }: RequestOptions & { readonly proxy?: string | undefined },
  sending: SendOptions,
): Promise<IncomingMessage> {
  const agent = await createAgent(url, proxy);
  return sendRequest({ ...urlToHttpOptions(url), ...expectServerName(hostOf(url)), agent, ...options }, sending);
}

export async function readResponse(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of response) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Node would take the name from a `Host` header, and through a proxy it would not know which one to expect. */
export const expectServerName = (name: string): Pick<ConnectionOptions, 'servername' | 'checkServerIdentity'> => ({
  servername: isIP(name) ? '' : name,
  checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
});

/** The files of the system's trust store, as OpenSSL finds them. If there are none, Node's own roots apply. */
export function trustStoreFiles({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS }: Environment): string[] {
  const system = SSL_CERT_FILE || SYSTEM_AUTHORITIES.find(isFile);
  if (!system) return [];
  return NODE_EXTRA_CA_CERTS ? [system, NODE_EXTRA_CA_CERTS] : [system];
}

/** Node's own roots, and those that a Go program such as kubectl finds. As there, a file that cannot be read is passed over. */
export function trustedAuthorities(env: Environment): string[] {
  const folders = (env.SSL_CERT_DIR ?? '')
    .split(delimiter)
    .filter((path) => isDirectory(path) && isAllowed(path, 'read'));
  const files = [
    ...trustStoreFiles({ SSL_CERT_FILE: env.SSL_CERT_FILE }),
    ...folders.flatMap((folder) => listDirectory(folder).map((name) => join(folder, name))),
    // Node drops these once it is given any authority.
    env.NODE_EXTRA_CA_CERTS ?? process.env.NODE_EXTRA_CA_CERTS ?? '',
  ];
  const readable = files.filter((path) => isFile(path) && isAllowed(path, 'read'));
  return [...rootCertificates, ...readable.map((path) => readFileSync(path, 'utf8'))];
}
