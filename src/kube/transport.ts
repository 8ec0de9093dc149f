// Every request passes here, so that none can miss the dry-run guard, the credentials or the retries.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { messageOf, RunbookError, systemCodeOf } from '../data/errors.ts';
import { parseJson, stringifyJson } from '../data/json.ts';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import { sleep, unlessAborted } from '../system/cancellation.ts';
import { codedError, NO_ANSWER, readResponse, sendRequest } from '../system/http.ts';
import { isLoopback, proxyAddress } from '../system/proxy.ts';
import { type ApiError, apiError, isApiError, statusOf } from './api-error.ts';
import type { AuthContext } from './auth/identity.ts';
import type { ConnectionSettings } from './config/settings.ts';
import { queryText } from './paths.ts';
import { HALF_A_BODY, type RetryableFailure, RetryCounter, ServerHistory } from './retry.ts';
import { type Session, Sessions } from './session.ts';
import type { ClientScope, Dial, RawRequest } from './types.ts';

export interface ApiRequest extends RawRequest {
  /** A write that cannot take effect twice. Any other is sent again only if it is known not to have arrived. */
  readonly repeatable?: boolean;
  /** A write with no precondition, so a conflict comes from a race within the server and can be retried. */
  readonly unconditional?: boolean;
  /** Leaves a successful response unread. */
  readonly stream?: boolean;
  /** The answer need not be JSON, as a log is not. */
  readonly anyContent?: boolean;
  /** In place of `body`, for content that is not JSON. */
  readonly bytes?: Buffer | undefined;
}

export interface Reply {
  readonly response: IncomingMessage;
  /** Empty for a stream that the server accepted: that is read from the response. */
  readonly bytes: Buffer;
  /** Undefined for a refusal, and for content that is not JSON. */
  readonly json: Json | undefined;
  readonly code: number;
  /** An earlier attempt may have been carried out, so a refusal may be about this request's own work. */
  readonly inDoubt: boolean;
}

interface TransportOptions extends Omit<AuthContext, 'signal'> {
  readonly timeoutMs: number;
}

const RENEWALS_PER_REQUEST = 2;
const CONNECT_TIMEOUT_MS = 10_000;

/** These hand the request to a container or a node, which knows nothing of dry runs. */
const PASSES_THROUGH =
  /^\/api\/v1\/(namespaces\/[^/]+\/)?(pods|services|nodes)\/[^/]+\/(exec|attach|portforward|proxy)\b/;

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^(ENOTFOUND|EAI_AGAIN)$/, "the name does not resolve: check the server's address, and any VPN that it needs"],
  [/^ECONNREFUSED$/, 'nothing listens there: check the address and that the cluster is running'],
  [/ALTNAME_INVALID/, "use a name that is in the server's certificate, or set `tls-server-name` in the kubeconfig"],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, "check the dates of the server's certificate, and this machine's clock"],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE/,
    "give the cluster's certificate authority, as `ca_cert` or in the kubeconfig",
  ],
  [/^EPROTO$|WRONG_VERSION_NUMBER/, 'the server may not speak TLS on that port'],
  [new RegExp(NO_ANSWER), 'RUNBOOK_REQUEST_TIMEOUT sets how many seconds to wait'],
];

const IN_DOUBT = 'the server may or may not have carried out the request';

type AttemptResult = { readonly retryable: RetryableFailure | undefined } & (
  | { readonly answer: Omit<Reply, 'inDoubt'> }
  | { readonly answer?: undefined; readonly error: unknown }
);

export class Transport {
  /** The server and the context, for messages. */
  readonly where: string;
  readonly #server: URL;
  readonly #basePath: string;
  readonly #headers: OutgoingHttpHeaders;
  readonly #timeoutMs: number;
  readonly #sessions: Sessions;
  readonly #closing = new AbortController();
  readonly #history = new ServerHistory();
  /** After a 429, no request is sent until this time, so that those which overlap slow down together. */
  #throttledUntil = 0;

  constructor(settings: ConnectionSettings, { env, cwd, timeoutMs }: TransportOptions) {
    this.where = describeServer(settings);
    this.#server = new URL(settings.cluster.server);
    this.#basePath = this.#server.pathname.replace(/\/$/, '');
    // The server compresses only large answers. On loopback, even those are quicker as they are.
    const compression = isLoopback(this.#server) ? {} : { 'accept-encoding': 'gzip' };
    this.#headers = { accept: 'application/json, */*', 'user-agent': 'runbook', ...compression };
    this.#timeoutMs = timeoutMs;
    this.#sessions = new Sessions(settings, { env, cwd, signal: this.#closing.signal }, this.where);
  }

  /** Retries what may safely be retried, and gives the last reply whatever its status. */
  async send(request: ApiRequest, scope: ClientScope): Promise<Reply> {
    const isHarmless = changesNothing(request);
    if (scope.dryRun && !isHarmless) throw notADryRun(`${request.method} ${request.path}`);
    const retries = new RetryCounter();
    for (let inDoubt = false; ; ) {
      while (this.#throttledUntil > Date.now()) await this.pause(this.#throttledUntil - Date.now(), scope);
      const result = await this.#attempt(request, scope);
      const { answer, retryable } = result;
      const isDoubtful = !isHarmless && retryable?.mayHaveApplied === true;
      const isUnsafe = isDoubtful && !request.repeatable;
      const pauseMs =
        retryable && !isUnsafe ? retries.pauseAfter(retryable, answer?.response.headers['retry-after']) : undefined;
      if (pauseMs === undefined) {
        if (!result.answer) throw connectionError(result.error, this.where, isDoubtful ? IN_DOUBT : undefined);
        passWarnings(result.answer.response, scope);
        return { inDoubt, ...result.answer };
      }
      inDoubt ||= isDoubtful;
      if (answer?.code === 429) this.#throttledUntil = Math.max(this.#throttledUntil, Date.now() + pauseMs);
      await this.pause(pauseMs, scope);
    }
  }

  /** Throws the refusal if the reply is one. */
  accept(reply: Reply): Reply {
    if (reply.code < 200 || reply.code >= 300) throw this.refusal(reply);
    return reply;
  }

  json(reply: Reply): Json {
    const { json } = this.accept(reply);
    return json === undefined ? this.#parse(reply.bytes.toString()) : json;
  }

  /** For a reply or a line of a watch, which is always a mapping if it comes from an API server. */
  mapping(source: Reply | string): JsonObject {
    const body = typeof source === 'string' ? this.#parse(source) : this.json(source);
    if (isJsonObject(body)) return body;
    throw this.notAnApiServer('did not answer with an object');
  }

  notAnApiServer(symptom: string, cause?: unknown): RunbookError {
    return new RunbookError('connection', `${this.where} ${symptom}`, {
      hint: 'check that this is the address of an API server, and not of a console or a sign-in page',
      cause,
    });
  }

  refusal({ code, bytes }: { readonly code: number; readonly bytes: Buffer | string }): ApiError {
    return apiError(code, bytes.toString(), this.where);
  }

  /** A stream's handshake is tried again only after a refusal that shows that nothing was started. */
  async connect<Stream>(path: string, scope: ClientScope, open: (dial: Dial) => Promise<Stream>): Promise<Stream> {
    if (scope.dryRun) throw notADryRun(`a stream to ${path}`);
    const retries = new RetryCounter();
    for (let renewals = 0; ; ) {
      const session = await this.#session(scope);
      try {
        return await open(this.#dial(path, session));
      } catch (error) {
        this.throwIfStopped(scope);
        if (isApiError(error, 401) && renewals++ < RENEWALS_PER_REQUEST && this.#sessions.refuse(session)) continue;
        const retryable = isApiError(error)
          ? this.#history.answered(error.statusCode, error.status)
          : this.#history.failed(error);
        const pauseMs = retryable && !retryable.mayHaveApplied ? retries.pauseAfter(retryable) : undefined;
        if (pauseMs === undefined) throw error instanceof RunbookError ? error : connectionError(error, this.where);
        await this.pause(pauseMs, scope);
      }
    }
  }

  /** Ends early, by throwing, if the scope is aborted or the connection is closed. */
  pause(milliseconds: number, scope: ClientScope): Promise<void> {
    return sleep(milliseconds, scope.signal, this.#closing.signal);
  }

  /** Gets the credentials now, so that this scope hears what a plugin has to say. */
  async signIn(scope: ClientScope): Promise<void> {
    await this.#session(scope);
  }

  dropIdleSockets(): void {
    this.#sessions.dropIdleSockets();
  }

  close(): void {
    this.#closing.abort(new RunbookError('connection', `the connection to ${this.where} was closed`));
    this.#sessions.close();
  }

  throwIfStopped({ signal }: ClientScope): void {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
  }

  #parse(text: string): Json {
    try {
      return parseJson(text);
    } catch (cause) {
      throw this.notAnApiServer('did not answer in JSON', cause);
    }
  }

  async #session(scope: ClientScope): Promise<Session> {
    this.throwIfStopped(scope);
    const notify = scope.onWarning ?? printMessage;
    const session = this.#sessions.current ?? (await unlessAborted(this.#sessions.renew(notify), scope.signal));
    this.throwIfStopped(scope);
    for (const observer of scope.observers ?? []) {
      for (const secret of session.identity.secrets) observer.onCredential?.(secret);
    }
    return session;
  }

  /** After a 401, it tries again with new credentials. */
  async #attempt(request: ApiRequest, scope: ClientScope, renewals = RENEWALS_PER_REQUEST): Promise<AttemptResult> {
    const session = await this.#session(scope);
    try {
      const { response, bytes } = await this.#exchange(request, session, scope.signal);
      const code = response.statusCode ?? 0;
      for (const observer of scope.observers ?? []) observer.onResponse?.(request.method, code);
      const json = expectsJson(request, code) ? wholeJson(bytes.toString()) : undefined;
      const status = code > 401 ? statusOf(bytes.toString()) : undefined;
      const retryable = this.#history.answered(code, status, request.unconditional);
      if (code !== 401 || renewals === 0 || !this.#sessions.refuse(session))
        return { answer: { response, bytes, json, code }, retryable };
    } catch (error) {
      this.throwIfStopped(scope);
      if (systemCodeOf(error) === NO_ANSWER) this.dropIdleSockets();
      return { error, retryable: this.#history.failed(error) };
    }
    return this.#attempt(request, scope, renewals - 1);
  }

  async #exchange(request: ApiRequest, { identity, agents }: Session, signal: AbortSignal | undefined) {
    const { method, stream } = request;
    const body = request.body === undefined ? request.bytes : Buffer.from(stringifyJson(request.body));
    const headers: OutgoingHttpHeaders = Object.assign(
      {},
      this.#headers,
      stream && { 'accept-encoding': 'identity' },
      body && { 'content-type': 'application/json', 'content-length': body.length },
      request.headers,
      identity.headers,
    );
    const path = this.#basePath + request.path + queryText(request.query);
    const options = { agent: stream ? agents.streamAgent : agents.agent, method, path, headers, ...agents.options };
    const limits = { timeoutMs: this.#timeoutMs, connectTimeoutMs: CONNECT_TIMEOUT_MS };
    const response = await sendRequest(options, { body, signal, ...limits });
    // A watch may be silent for as long as nothing changes.
    if (stream && response.statusCode === 200) return { response: response.setTimeout(0), bytes: Buffer.alloc(0) };
    const bytes = await readResponse(response);
    const isZipped = response.headers['content-encoding'] === 'gzip';
    return { response, bytes: isZipped ? await promisify(gunzip)(bytes) : bytes };
  }

  #dial(path: string, { identity, agents }: Session): Dial {
    const { protocol, host, port, ...tls } = agents.options;
    const headers = { 'user-agent': 'runbook', ...identity.headers };
    return {
      url: this.#server.origin + this.#basePath + path,
      options: { ...tls, agent: agents.streamAgent, headers },
      timeoutMs: this.#timeoutMs,
      refusal: (code, text) => this.refusal({ code, bytes: text }),
    };
  }
}

/** Where a plugin's words go if the caller takes no warnings, as in client-go. */
const printMessage = (message: string): void => void process.stderr.write(`${message}\n`);

const expectsJson = ({ stream, anyContent }: ApiRequest, code: number): boolean =>
  !stream && !anyContent && code >= 200 && code <= 202;

/** Throws for the beginning of a JSON object. Other text, such as a sign-in page, would be no better the next time. */
function wholeJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    if (/^\s*(\{|$)/.test(text)) throw codedError(HALF_A_BODY, 'the answer ended in the middle of its JSON');
    return undefined;
  }
}

/** A read, or a write that the server will treat as a dry run. */
function changesNothing({ method, path, query, body, bytes }: ApiRequest): boolean {
  if (method === 'GET') return true;
  if (PASSES_THROUGH.test(path)) return false;
  if (method !== 'DELETE' || (body ?? bytes) === undefined) return query?.dryRun === 'All';
  // The server ignores the query of a DELETE that has a body.
  return isJsonObject(body) && Array.isArray(body.dryRun) && body.dryRun.includes('All');
}

const notADryRun = (action: string): RunbookError =>
  new RunbookError('unsupported', `${action} cannot be a dry run, so check mode refuses it`, {
    hint: 'set `check_mode: false` on the task to let it through',
  });

function describeServer({ cluster, context, proxy }: ConnectionSettings): string {
  const details = [context && `context \`${context}\``, proxy && `through ${proxyAddress(proxy.url)}`].filter(Boolean);
  return details.length === 0 ? cluster.server : `${cluster.server} (${details.join(', ')})`;
}

export function connectionError(error: unknown, where: string, hint?: string): RunbookError {
  const code = systemCodeOf(error) ?? '';
  // When each of a name's addresses has failed, Node gives a code and no message.
  const reason = messageOf(error).trim() || code;
  return new RunbookError('connection', `cannot reach ${where}: ${reason}`, {
    hint: hint ?? HINTS.find(([codes]) => codes.test(code))?.[1],
    cause: error,
  });
}

/** Node joins `Warning` headers with commas, and reads them as Latin-1. */
function passWarnings({ headers: { warning } }: IncomingMessage, { onWarning }: ClientScope): void {
  for (const [, quoted = ''] of warning?.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g) ?? []) {
    onWarning?.(Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString());
  }
}
