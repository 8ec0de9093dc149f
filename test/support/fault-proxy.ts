// A loopback proxy in front of the test cluster. It records every request, and injects faults by rule or at random.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { Dial } from '../../src/kube/types.ts';
import { targetOf, testClient } from './cluster.ts';

interface Recorded {
  readonly method: string;
  readonly path: string;
  readonly query: Record<string, string>;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  readonly time: number;
  fault?: Fault;
}

type Forward = () => Promise<IncomingMessage>;
type Behaviour = (response: ServerResponse, forward: Forward) => unknown;

const statusOf = (code: number, reason: string) => ({
  kind: 'Status',
  apiVersion: 'v1',
  code,
  reason,
  message: `injected ${reason}`,
});

export const answerWith =
  (code: number, body: unknown, headers = {}): Behaviour =>
  (response) =>
    response
      .writeHead(code, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));

export const refuseWith = (code: number, reason: string, headers = {}) =>
  answerWith(code, statusOf(code, reason), headers);

/** Holds the request up until `meanwhile` has run. */
export const forwardAfter =
  (meanwhile: () => unknown): Behaviour =>
  async (response, forward) => {
    await meanwhile();
    const answer = await forward();
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
  };

/** Lets the server carry out the request first. A watch has no end to wait for. */
const afterForwarding =
  (behaviour: Behaviour): Behaviour =>
  async (response, forward) => {
    (await forward()).destroy();
    return behaviour(response, forward);
  };

const FAULTS = {
  throttle: refuseWith(429, 'TooManyRequests', { 'retry-after': '0' }),
  error: refuseWith(500, 'InternalError'),
  unavailable: answerWith(503, 'no healthy upstream'),
  conflict: refuseWith(409, 'Conflict'),
  unauthorized: refuseWith(401, 'Unauthorized'),
  forbidden: refuseWith(403, 'Forbidden'),
  expired: refuseWith(410, 'Expired'),
  'expired-watch': answerWith(200, `${JSON.stringify({ type: 'ERROR', object: statusOf(410, 'Expired') })}\n`),
  reset: (response) => response.destroy(),
  hang: () => undefined,
  'lost-reply': afterForwarding((response) => response.destroy()),
  'late-error': afterForwarding(refuseWith(504, 'Timeout')),
  'cut-reply': afterForwarding((response) => response.writeHead(200).write('{"kind":', () => response.destroy())),
  /** As from a proxy that gives a proper ending to what it has got. */
  'half-reply': afterForwarding(answerWith(200, '{"kind":"Status","metadata":{}')),
  /** A watch that is accepted, and never heard from again. */
  silence: (response) => response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders(),
} satisfies Record<string, Behaviour>;

type Fault = keyof typeof FAULTS | Behaviour;

/** The faults that a client must get past with no help from its caller, where each can really happen. */
function passingFaults({ method, query, body }: Recorded): Fault[] {
  const faults: Fault[] = ['throttle', 'error', 'unavailable', 'reset', 'lost-reply', 'late-error', 'cut-reply'];
  if (method !== 'GET' && !body.includes('"resourceVersion":')) faults.push('conflict');
  if (query.continue) faults.push('expired');
  faults.push(query.watch ? 'expired-watch' : 'half-reply');
  return faults;
}

/** A pattern is tested against `METHOD /path?query`. */
type Match = RegExp | ((request: Recorded) => boolean);

function matches(match: Match, request: Recorded): boolean {
  if (typeof match === 'function') return match(request);
  return match.test(`${request.method} ${request.path}?${new URLSearchParams(request.query)}`.replace(/\?$/, ''));
}

export class FaultProxy {
  readonly requests: Recorded[] = [];
  /** A kubeconfig that leads here, with the context `proxied`. Whatever token a request has, it goes on as the admin's. */
  readonly kubeconfig: string;
  url = '';
  readonly #folder = mkdtempSync(join(tmpdir(), 'runbook-proxy-'));
  readonly #server = createServer((request, response) =>
    this.#handle(request, response).catch(() => response.destroy()),
  );
  readonly #upstream: Dial;
  #rules: { fault: Fault; match: Match; times: number }[] = [];
  #chance: ((request: Recorded) => Fault | undefined) | undefined;

  private constructor(upstream: Dial) {
    this.#upstream = upstream;
    this.kubeconfig = join(this.#folder, 'kubeconfig');
    this.#server.on('upgrade', (request, socket) => this.#tunnel(request, socket));
  }

  static async start(): Promise<FaultProxy> {
    const anyTarget = await targetOf('v1', 'Namespace', 'default');
    const proxy = new FaultProxy(await (await testClient()).connect(anyTarget, async (dial) => dial));
    await proxy.#listen(0);
    writeFileSync(proxy.kubeconfig, JSON.stringify(proxy.config({ token: 'token-for-the-proxy' })));
    return proxy;
  }

  /** A kubeconfig, as a mapping, that leads here with this user. */
  config(user: object) {
    return {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'proxied',
      contexts: [{ name: 'proxied', context: { cluster: 'proxied', user: 'proxied' } }],
      clusters: [{ name: 'proxied', cluster: { server: this.url } }],
      users: [{ name: 'proxied', user }],
    };
  }

  /** Gives the fault to the next `times` requests that match. Earlier rules go first. */
  inject(fault: Fault, match: Match = /./, times = 1): void {
    this.#rules.push({ fault, match, times });
  }

  /** Gives a passing fault to this share of the requests. The same seed gives the same sequence. */
  injectAtRandom({ seed, rate = 0.2 }: { seed: number; rate?: number }): void {
    let drawn = 0;
    const draw = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
    this.#chance = (request) => {
      const faults = passingFaults(request);
      return draw() < rate ? faults[Math.floor(draw() * faults.length)] : undefined;
    };
  }

  /** Forgets the faults and the record. */
  reset(): void {
    this.#rules = [];
    this.#chance = undefined;
    this.requests.length = 0;
  }

  seen(match: Match): Recorded[] {
    return this.requests.filter((request) => matches(match, request));
  }

  /** The writes and streams that were not dry runs. The server ignores the query of a DELETE that has a body. */
  realWrites(): Recorded[] {
    return this.seen(({ method, query, body, headers }) => {
      if (method === 'GET') return headers.upgrade !== undefined;
      return (method === 'DELETE' && body ? JSON.parse(body).dryRun?.[0] : query.dryRun) !== 'All';
    });
  }

  /** Drops every connection and refuses new ones until `meanwhile` is done, as a restarting server does. */
  async restart(meanwhile: () => unknown = () => setTimeout(300)): Promise<void> {
    await this.#stop();
    await meanwhile();
    await this.#listen(Number(new URL(this.url).port));
  }

  async close(): Promise<void> {
    await this.#stop();
    rmSync(this.#folder, { recursive: true });
  }

  async #listen(port: number): Promise<void> {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async #stop(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
  }

  #record({ method = '', url = '', headers }: IncomingMessage, body: string): Recorded {
    const [path, search] = url.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    const recorded = { method, path, query, headers, body, time: Date.now() };
    this.requests.push(recorded);
    return recorded;
  }

  #onward({ method, url: path, headersDistinct }: IncomingMessage) {
    const { host, authorization, ...headers } = headersDistinct;
    const { url, options } = this.#upstream;
    return httpsRequest(new URL(url).origin, { ...options, method, path, headers: { ...options.headers, ...headers } });
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request);
    const recorded = this.#record(request, body.toString());
    const forward: Forward = async () => (await once(this.#onward(request).end(body), 'response'))[0];
    const rule = this.#rules.find(({ match, times }) => times > 0 && matches(match, recorded));
    if (rule) rule.times -= 1;
    const fault = rule ? rule.fault : this.#chance?.(recorded);
    recorded.fault = fault;
    if (fault) return void (await (typeof fault === 'string' ? FAULTS[fault] : fault)(response, forward));
    const answer = await forward();
    response.writeHead(answer.statusCode ?? 502, answer.headers).write('', 'latin1');
    pipeline(answer, response, () => undefined);
  }

  #tunnel(request: IncomingMessage, socket: Duplex): void {
    this.#record(request, '');
    const head = ({ statusCode, statusMessage, headers }: IncomingMessage) =>
      [
        `HTTP/1.1 ${statusCode} ${statusMessage}`,
        ...Object.entries(headers).map((header) => header.join(': ')),
        '',
        '',
      ].join('\r\n');
    this.#onward(request)
      .on('upgrade', (answer, upstream, rest) => {
        socket.write(Buffer.concat([Buffer.from(head(answer)), rest]));
        pipeline(socket, upstream, socket, () => undefined);
      })
      .on('response', async (answer) => socket.end(head(answer) + (await text(answer))))
      .on('error', () => socket.destroy())
      .end();
  }
}
