// From a task's request to its final response, through redirects and challenges.
import { statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { createGunzip } from 'node:zlib';
import { messageOf, systemCodeOf } from '../../../data/errors.ts';
import { str } from '../../../data/python.ts';
import { isCredentialKey } from '../../../engine/masking/secrets.ts';
import { ModuleFailure, type TaskContext } from '../../../engine/module.ts';
import { onAbort } from '../../../system/cancellation.ts';
import { isSystemError, reasonOf } from '../../../system/errors.ts';
import { splitUrl } from '../../../template/python/url.ts';
import { chunksOf } from '../files/content.ts';
import { answerChallenge, basicAuthorization, type Login, loginFor } from './login.ts';
import type { Hop, HttpRequest, HttpResponse, HttpSettings } from './types.ts';

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Headers that may hold a credential, such as `Authorization`, `PRIVATE-TOKEN` and `X-Api-Key`. */
const CREDENTIAL_HEADER = /auth|cookie|token|secret|passw|credential|session|key$/i;

/** The response can be read until `use` is done. A server that cannot be reached gives the status -1. */
export async function withResponse<T>(
  request: HttpRequest,
  settings: HttpSettings,
  context: TaskContext,
  use: (response: HttpResponse) => Promise<T>,
): Promise<T> {
  const url = URL.canParse(request.url) ? new URL(request.url) : undefined;
  if (url?.password) context.addSecret(url.password);
  if (!url || !/^(https?|file):$/.test(url.protocol)) {
    throw new ModuleFailure(`unknown url type: '${request.url}'`, { url: request.url, status: -1 });
  }
  context.signal.throwIfAborted();
  const start = Date.now();
  const done = new AbortController();
  const stopListening = onAbort(context.signal, () => done.abort());
  try {
    const answer =
      url.protocol === 'file:' ? readFile(url) : new RequestChain(url, request, settings, context).run(done.signal);
    const response = await answer.catch((error): Answer => {
      context.signal.throwIfAborted();
      const reason = isSystemError(error)
        ? `${reasonOf(error)} (${error.path ?? url.host})`
        : messageOf(error) || systemCodeOf(error);
      return { ...NOTHING, url: request.url, status: -1, ok: false, msg: `Connection failure: ${reason}` };
    });
    return await use({ ...response, elapsed: Math.floor((Date.now() - start) / 1000) });
  } finally {
    stopListening();
    done.abort();
  }
}

type Answer = Omit<HttpResponse, 'elapsed'>;

const NOTHING = { headers: new Map(), cookies: new Map(), body: [] };

async function readFile(url: URL): Promise<Answer> {
  const path = fileURLToPath(url);
  const msg = `OK (${statSync(path).size} bytes)`;
  return { ...NOTHING, url: url.href, status: null, ok: true, msg, body: readBody(() => chunksOf({ path }), url.href) };
}

/** A task's request, and those that redirects and authentication challenges lead to. */
class RequestChain {
  readonly #start: URL;
  readonly #request: HttpRequest;
  readonly #settings: HttpSettings;
  readonly #context: TaskContext;
  readonly #login: Login | undefined;
  /** By origin. */
  readonly #cookies = new Map<string, Map<string, string>>();

  constructor(start: URL, request: HttpRequest, settings: HttpSettings, context: TaskContext) {
    this.#request = request;
    this.#settings = settings;
    this.#context = context;
    this.#login = loginFor(start, settings, context);
    this.#start = withoutLogin(start);
    if (this.#login) context.addSecret(this.#login.password);
  }

  async run(signal: AbortSignal): Promise<Answer> {
    const { send } = await import('./send.ts');
    const exchange = async (hop: Hop) => {
      const response = await send(hop, this.#settings, this.#context, signal);
      this.#keepCookies(hop.url, response);
      return response;
    };
    let hop = this.#hop(this.#start, this.#request.method ?? 'GET', this.#request.body, false);
    for (let redirects = 0; ; redirects += 1) {
      let response = await exchange(hop);
      const authorization = this.#authorizationFor(hop, response);
      if (authorization)
        response = await exchange({ ...hop, headers: [...hop.headers, ['Authorization', authorization]] });
      const next = this.#redirect(hop, response);
      if (next && redirects < MOST_REDIRECTS) hop = next;
      else return this.#describe(redirects === 0 ? this.#request.url : hop.url.href, response, next !== undefined);
    }
  }

  #hop(url: URL, method: string, body: Hop['body'], redirected: boolean): Hop {
    const { http_agent, force, headers: own = [], unredirected_headers = [] } = this.#settings;
    const since = force ? undefined : this.#request.knownSince;
    const trusted = url.origin === this.#start.origin;
    const isDropped = (name: string) =>
      unredirected_headers.some((other) => other.toLowerCase() === name.toLowerCase()) ||
      (!body && /^content-(type|length)$/i.test(name)) ||
      (!trusted && (CREDENTIAL_HEADER.test(name) || /^host$/i.test(name)));
    const usual = Object.entries({
      'Accept-Encoding': 'identity',
      'User-Agent': http_agent,
      'Cache-Control': force ? 'no-cache' : '',
      'If-Modified-Since': since?.toUTCString() ?? '',
      Authorization: this.#login?.eager ? basicAuthorization(this.#login) : '',
    }).filter(([, value]) => value);
    const given = [...usual, ...Array.from(own, ([name, value]) => [str(name), str(value)] as const)];
    for (const [name, value] of given) if (isCredentialKey(name)) this.#context.addSecret(value.replace(/^\S+ /, ''));
    const cookies = cookieText(this.#cookies.get(url.origin) ?? new Map());
    const headers = given.filter(([name]) => !redirected || !isDropped(name));
    return { url, method, body, trusted, headers: cookies ? [['Cookie', cookies], ...headers] : headers };
  }

  #authorizationFor(hop: Hop, { statusCode, headers }: IncomingMessage): string | undefined {
    if (statusCode !== 401 || !hop.trusted || !this.#login || this.#login.eager) return undefined;
    return answerChallenge(headers['www-authenticate'] ?? '', this.#login, hop);
  }

  #redirect({ url, method, body }: Hop, { statusCode = 0, headers: { location } }: IncomingMessage): Hop | undefined {
    if (!REDIRECTS.includes(statusCode) || !location || !URL.canParse(location, url.href)) return undefined;
    const next = withoutLogin(new URL(location, url));
    const keepsMethod = statusCode >= 307;
    const isSafe = method === 'GET' || method === 'HEAD';
    const policy = this.#settings.follow_redirects ?? 'urllib2';
    const allowed = { safe: isSafe, urllib2: isSafe || (method === 'POST' && !keepsMethod) }[policy];
    if (!/^https?:$/.test(next.protocol) || !(allowed ?? /^(all|yes|True)$/.test(policy))) return undefined;
    if (keepsMethod) return this.#hop(next, method, body, true);
    const becomesGet = statusCode === 301 ? method === 'POST' : method !== 'HEAD';
    return this.#hop(next, becomesGet ? 'GET' : method, undefined, true);
  }

  #keepCookies({ origin }: URL, { headers }: IncomingMessage): void {
    const jar = this.#cookies.get(origin) ?? new Map<string, string>();
    this.#cookies.set(origin, jar);
    for (const cookie of headers['set-cookie'] ?? []) {
      const [, name, value = ''] = /^\s*([^=;]+?)\s*=\s*([^;]*)/.exec(cookie) ?? [];
      if (name) jar.set(name, value);
    }
  }

  #describe(url: string, response: IncomingMessage, isEndless: boolean): Answer {
    const { statusCode: status = 0, statusMessage } = response;
    const headers = new Map(Object.entries(response.headersDistinct).map(([name, all = []]) => [name, all.join(', ')]));
    const ok = status >= 200 && status < 300;
    const problem = isEndless ? `more than ${MOST_REDIRECTS} redirects` : statusMessage;
    const isEmpty =
      this.#request.method === 'HEAD' || [204, 304].includes(status) || headers.get('content-length') === '0';
    const isZipped = !isEmpty && this.#settings.decompress && headers.get('content-encoding') === 'gzip';
    return {
      url,
      status,
      ok,
      msg: ok ? `OK (${headers.get('content-length') ?? 'unknown'} bytes)` : `HTTP Error ${status}: ${problem}`,
      headers,
      cookies: new Map([...this.#cookies.values()].flatMap((jar) => [...jar])),
      body: readBody(() => (isZipped ? pipeline(response, createGunzip(), () => {}) : response), url),
    };
  }
}

async function* readBody(open: () => HttpResponse['body'], url: string): AsyncGenerator<Buffer> {
  try {
    yield* open();
  } catch (error) {
    throw new ModuleFailure(`Could not read the whole of ${url}: ${reasonOf(error)}`, { url, status: -1 });
  }
}

const withoutLogin = (url: URL): URL => Object.assign(new URL(url), { username: '', password: '' });

export const cookieText = (cookies: ReadonlyMap<string, string>): string =>
  Array.from(cookies, ([name, value]) => `${name}=${value}`).join('; ');

export async function saveBody({ body }: HttpResponse, folder: string): Promise<{ path: string }> {
  const path = join(folder, 'download');
  await writeFile(path, body);
  return { path };
}

export const nameInUrl = (url: string): string => splitUrl(url).path.split('/').at(-1) || 'index.html';

/** What the server calls the file. It cannot name another folder. */
export function fileNameOf({ headers, url }: HttpResponse): string {
  const [, quoted, bare] = /\bfilename=(?:"([^"]*)"|([^;\s]*))/i.exec(headers.get('content-disposition') ?? '') ?? [];
  const name = basename(quoted ?? bare ?? '');
  return /^\.{0,2}$/.test(name) ? nameInUrl(url) : name;
}
