// One attempt at one request.
import { type ClientRequest, request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { onAbort } from '../../system/cancellation.ts';

export interface Answer {
  readonly response: IncomingMessage;
  /** Empty for a stream that the server accepted: that is read from the response. */
  readonly text: string;
}

export interface ExchangeOptions {
  readonly body: Buffer | undefined;
  readonly stream: boolean | undefined;
  /** How long the server may stay silent. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

/** The codes of failures that Node has none for. */
export const NO_CONNECTION = 'NO_CONNECTION';
export const NO_ANSWER = 'NO_ANSWER';
const PROXY_REFUSED = 'PROXY_REFUSED';

const CONNECT_TIMEOUT_MS = 10_000;

const failure = (code: string, message: string) => Object.assign(new Error(message), { code });

function limitConnecting(request: ClientRequest, socket: Socket, timeoutMs: number, fail: (error: Error) => void) {
  const timer = setTimeout(() => fail(failure(NO_CONNECTION, `no connection after ${timeoutMs / 1000} s`)), timeoutMs);
  socket.once(request.protocol === 'https:' ? 'secureConnect' : 'connect', () => clearTimeout(timer));
  socket.once('close', () => clearTimeout(timer));
}

async function textOf(response: IncomingMessage, chunks: Buffer[]): Promise<string> {
  const bytes = Buffer.concat(chunks);
  return (response.headers['content-encoding'] === 'gzip' ? await promisify(gunzip)(bytes) : bytes).toString();
}

export function exchange(
  options: RequestOptions,
  { body, stream, timeoutMs, signal }: ExchangeOptions,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = (options.protocol === 'https:' ? httpsRequest : httpRequest)(options);
    const deadline = setTimeout(() => fail(failure(NO_ANSWER, `no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    const stopListening = onAbort(signal, () => fail(signal?.reason));
    function finish() {
      clearTimeout(deadline);
      stopListening();
    }
    function fail(error: unknown) {
      finish();
      reject(error);
      request.destroy();
    }
    request.on('error', fail);
    request.on('proxyConnect', ({ statusCode, statusText }) => {
      if (statusCode !== 200) fail(failure(PROXY_REFUSED, `the proxy answered ${statusCode} ${statusText}`));
    });
    request.on('socket', (socket) => {
      deadline.refresh();
      if (socket.connecting) limitConnecting(request, socket, Math.min(CONNECT_TIMEOUT_MS, timeoutMs), fail);
    });
    request.on('response', (response) => {
      response.on('error', fail);
      if (stream && response.statusCode === 200) {
        finish();
        return resolve({ response, text: '' });
      }
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => {
        deadline.refresh();
        chunks.push(chunk);
      });
      response.on('end', () => {
        finish();
        textOf(response, chunks).then((text) => resolve({ response, text }), reject);
      });
    });
    request.end(body);
  });
}
