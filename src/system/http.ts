// Sends one HTTP request. Redirects, retries and credentials are the caller's business.
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { type RequestOptions, request as secureRequest } from 'node:https';
import { isIP } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { type ConnectionOptions, checkServerIdentity } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { type Environment, isFile } from '../data/files.ts';
import { LONGEST_TIMER_MS, onAbort, startTimer } from './cancellation.ts';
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
const PROXY_REFUSED = 'PROXY_REFUSED';

const SYSTEM_AUTHORITIES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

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
    function failWith(code: string, message: string): void {
      fail(Object.assign(new Error(message), { code }));
    }
    function timeOut(): void {
      failWith(NO_ANSWER, timeoutMessage ?? `no answer in ${timeout / 1000} s`);
    }
    // A server may answer in full and hang up before it has read the whole request.
    function failUnlessAnswered(error: Error): void {
      if (!response?.complete) fail(error);
    }

    request.on('error', failUnlessAnswered).on('timeout', timeOut).on('close', cleanUp);
    request.on('proxyConnect', ({ statusCode, statusText }) => {
      if (statusCode !== 200) failWith(PROXY_REFUSED, `the proxy answered ${statusCode} ${statusText}`);
    });
    request.on('socket', (socket) => {
      if (!socket.connecting) return stopTimers();
      waiting.refresh();
      socket.once(isSecure ? 'secureConnect' : 'connect', stopTimers);
      if (connectTimeoutMs === undefined) return;
      const message = `no connection after ${connectTimeoutMs / 1000} s`;
      connecting = startTimer(connectTimeoutMs, () => failWith(NO_CONNECTION, message));
    });
    request.on('response', (answer) => {
      response = answer;
      resolve(answer);
    });
    request.on('upgrade', (answer, socket, head) => {
      if (sending.allowsUpgrade) socket.setTimeout(0).unshift(head);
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
