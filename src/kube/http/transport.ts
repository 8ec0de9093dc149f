// Every request passes here, so that none can miss the dry-run guard, the credentials or the retries.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import { type ApiError, isApiError } from '../api-error.ts';
import type { Surroundings } from '../auth/identity.ts';
import { isLoopback } from '../config/proxy.ts';
import type { Settings } from '../config/settings.ts';
import { queryText } from '../paths.ts';
import { sleep, unlessAborted } from '../signals.ts';
import type { ClientScope, Dial, RawRequest } from '../types.ts';
import { decodeBody, encodeBody } from './bodies.ts';
import { type Answer, exchange } from './exchange.ts';
import { apiError, connectionError, describeServer, IN_DOUBT, statusOf, warningsOf } from './failures.ts';
import { backoffMs, networkSetback, retryAfterMs, type Setback, statusSetback } from './retry.ts';
import { type Session, Sessions } from './session.ts';

export interface Request extends RawRequest {
  /** A write that cannot take effect twice. Any other is sent again only if it is known not to have arrived. */
  readonly repeatable?: boolean;
  /** A write with no precondition, so that a conflict is the server's own race. */
  readonly unconditional?: boolean;
  /** Leaves a successful response unread. */
  readonly stream?: boolean;
}

export interface Reply extends Answer {
  readonly code: number;
  /** An earlier attempt may have been carried out, so a refusal may be about this request's own work. */
  readonly inDoubt: boolean;
}

interface TransportOptions extends Omit<Surroundings, 'signal'> {
  readonly timeoutMs: number;
}

const RENEWALS_PER_REQUEST = 2;

/** The server ignores the query of a DELETE that has a body. */
function isDryRun({ method, query, body }: Request): boolean {
  if (method !== 'DELETE' || body === undefined) return query?.dryRun === 'All';
  return isJsonObject(body) && Array.isArray(body.dryRun) && body.dryRun.includes('All');
}

/** These hand the request to a container or a node, which knows nothing of dry runs. */
const PASSES_THROUGH =
  /^\/api\/v1\/(namespaces\/[^/]+\/)?(pods|services|nodes)\/[^/]+\/(exec|attach|portforward|proxy)\b/;

const notADryRun = (action: string) =>
  new RunbookError('unsupported', `${action} cannot be a dry run, so check mode refuses it`, {
    hint: 'set `check_mode: false` on the task to let it through',
  });

export class Transport {
  /** The server and the context, for messages. */
  readonly where: string;
  readonly #server: URL;
  readonly #basePath: string;
  readonly #headers: OutgoingHttpHeaders;
  readonly #timeoutMs: number;
  readonly #sessions: Sessions;
  readonly #closing = new AbortController();
  #hasAnswered = false;

  constructor(settings: Settings, { env, cwd, timeoutMs }: TransportOptions) {
    this.where = describeServer(settings);
    this.#server = new URL(settings.cluster.server);
    this.#basePath = this.#server.pathname.replace(/\/$/, '');
    // The server compresses only large answers. On loopback, even those are quicker as they are.
    const compression = isLoopback(this.#server) ? {} : { 'accept-encoding': 'gzip' };
    this.#headers = { accept: 'application/json, */*', 'user-agent': 'runbook', ...compression };
    this.#timeoutMs = timeoutMs;
    this.#sessions = new Sessions(settings, { env, cwd, signal: this.#closing.signal }, this.where);
  }

  /** The last answer, whatever its status, once retrying has nothing more to offer. */
  async send(request: Request, scope: ClientScope): Promise<Reply> {
    const isHarmless = request.method === 'GET' || (isDryRun(request) && !PASSES_THROUGH.test(request.path));
    if (scope.dryRun && !isHarmless) throw notADryRun(`${request.method} ${request.path}`);
    const isUnsafe = (setback: Setback) => setback.mayHaveApplied && !isHarmless && !request.repeatable;
    let inDoubt = false;
    let renewals = 0;
    for (let attempt = 1; ; attempt += 1) {
      const session = await this.#session(scope);
      let setback: Setback | undefined;
      let askedPauseMs = 0;
      try {
        const answer = await this.#exchange(request, session, scope.signal);
        const { statusCode: code = 0, headers } = answer.response;
        this.#hasAnswered = true;
        if (code === 401 && renewals++ < RENEWALS_PER_REQUEST && this.#sessions.refuse(session)) continue;
        if (code >= 400) setback = statusSetback(code, statusOf(answer.text), request.unconditional ?? false);
        if (!setback || isUnsafe(setback) || attempt >= setback.attempts) {
          passWarnings(answer.response, scope);
          return { ...answer, code, inDoubt };
        }
        askedPauseMs = retryAfterMs(headers['retry-after']);
      } catch (error) {
        this.#throwIfStopped(scope);
        setback = networkSetback(error, this.#hasAnswered);
        if (setback && isUnsafe(setback)) throw connectionError(error, this.where, IN_DOUBT);
        if (!setback || attempt >= setback.attempts) throw connectionError(error, this.where);
      }
      inDoubt ||= setback.mayHaveApplied && !isHarmless;
      await this.pause(Math.max(askedPauseMs, backoffMs(attempt, setback.longestPauseMs)), scope);
    }
  }

  /** Throws the refusal if the reply is one. */
  accept(reply: Reply): Reply {
    if (reply.code < 200 || reply.code >= 300) throw this.refusal(reply);
    return reply;
  }

  json(reply: Reply): Json {
    return decodeBody(this.accept(reply).text, this.where);
  }

  refusal({ code, text }: Pick<Reply, 'code' | 'text'>): ApiError {
    return apiError(code, text, this.where);
  }

  /** A stream's handshake is tried again only after a refusal that shows that nothing was started. */
  async connect<Stream>(path: string, scope: ClientScope, open: (dial: Dial) => Promise<Stream>): Promise<Stream> {
    if (scope.dryRun) throw notADryRun(`a stream to ${path}`);
    for (let attempt = 1; ; attempt += 1) {
      const session = await this.#session(scope);
      try {
        return await open(this.#dial(path, session));
      } catch (error) {
        this.#throwIfStopped(scope);
        if (isApiError(error, 401) && attempt <= RENEWALS_PER_REQUEST && this.#sessions.refuse(session)) continue;
        const setback = isApiError(error)
          ? statusSetback(error.statusCode, error.status, false)
          : networkSetback(error, this.#hasAnswered);
        if (!setback || setback.mayHaveApplied || attempt >= setback.attempts) {
          throw error instanceof RunbookError ? error : connectionError(error, this.where);
        }
        await this.pause(backoffMs(attempt, setback.longestPauseMs), scope);
      }
    }
  }

  /** Ends early, by throwing, if the scope is aborted or the connection is closed. */
  pause(milliseconds: number, scope: ClientScope): Promise<void> {
    return sleep(milliseconds, scope.signal, this.#closing.signal);
  }

  close(): void {
    this.#closing.abort(new RunbookError('connection', `the connection to ${this.where} was closed`));
    this.#sessions.close();
  }

  #throwIfStopped({ signal }: ClientScope): void {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
  }

  async #session(scope: ClientScope): Promise<Session> {
    this.#throwIfStopped(scope);
    const session = this.#sessions.current ?? (await unlessAborted(this.#sessions.renew(), scope.signal));
    this.#throwIfStopped(scope);
    for (const observer of scope.observers ?? []) {
      for (const secret of session.identity.secrets) observer.onCredential?.(secret);
    }
    return session;
  }

  #exchange(request: Request, { identity, route }: Session, signal: AbortSignal | undefined): Promise<Answer> {
    const { method, stream } = request;
    const body = request.body === undefined ? undefined : encodeBody(request.body);
    const headers = {
      ...this.#headers,
      ...(stream && { 'accept-encoding': 'identity' }),
      ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
      ...request.headers,
      ...identity.headers,
    };
    const path = this.#basePath + request.path + queryText(request.query);
    const options = { ...route.options, agent: stream ? route.streamAgent : route.agent, method, path, headers };
    return exchange(options, { body, stream, signal, timeoutMs: this.#timeoutMs });
  }

  #dial(path: string, { identity, route }: Session): Dial {
    const { protocol, host, port, ...tls } = route.options;
    const headers = { 'user-agent': 'runbook', ...identity.headers };
    return {
      url: this.#server.origin + this.#basePath + path,
      options: { ...tls, agent: route.streamAgent, headers },
      timeoutMs: this.#timeoutMs,
      refusal: (code, text) => this.refusal({ code, text }),
    };
  }
}

function passWarnings({ headers: { warning } }: IncomingMessage, { onWarning }: ClientScope): void {
  if (warning && onWarning) for (const text of warningsOf(warning)) onWarning(text);
}
