// Every request passes here, so that none can miss the dry-run guard, the credentials or the retries.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { RunbookError } from '../../data/errors.ts';
import type { Json } from '../../data/plain.ts';
import { sleep, unlessAborted } from '../../system/cancellation.ts';
import { readResponse, sendRequest } from '../../system/http.ts';
import { isLoopback } from '../../system/proxy.ts';
import { type ApiError, isApiError } from '../api-error.ts';
import type { Surroundings } from '../auth/identity.ts';
import type { Settings } from '../config/settings.ts';
import { queryText } from '../paths.ts';
import type { ClientScope, Dial, RawRequest } from '../types.ts';
import { decodeBody, encodeBody } from './bodies.ts';
import { changesNothing, notADryRun } from './dry-run.ts';
import { apiError, connectionError, describeServer, IN_DOUBT, statusOf, warningsOf } from './failures.ts';
import { Attempts, ServerHistory, type Setback } from './retry.ts';
import { type Session, Sessions } from './session.ts';

export interface Request extends RawRequest {
  /** A write that cannot take effect twice. Any other is sent again only if it is known not to have arrived. */
  readonly repeatable?: boolean;
  /** A write with no precondition, so that a conflict is the server's own race. */
  readonly unconditional?: boolean;
  /** Leaves a successful response unread. */
  readonly stream?: boolean;
}

export interface Reply {
  readonly response: IncomingMessage;
  /** Empty for a stream that the server accepted: that is read from the response. */
  readonly text: string;
  readonly code: number;
  /** An earlier attempt may have been carried out, so a refusal may be about this request's own work. */
  readonly inDoubt: boolean;
}

interface TransportOptions extends Omit<Surroundings, 'signal'> {
  readonly timeoutMs: number;
}

const RENEWALS_PER_REQUEST = 2;
const CONNECT_TIMEOUT_MS = 10_000;

/** How one attempt ended. */
type Outcome = { readonly setback: Setback | undefined } & (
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
    const isHarmless = changesNothing(request);
    if (scope.dryRun && !isHarmless) throw notADryRun(`${request.method} ${request.path}`);
    const attempts = new Attempts();
    for (let inDoubt = false; ; ) {
      const outcome = await this.#attempt(request, scope);
      const { answer, setback } = outcome;
      const isDoubtful = !isHarmless && setback?.mayHaveApplied === true;
      const isUnsafe = isDoubtful && !request.repeatable;
      const pauseMs =
        setback && !isUnsafe ? attempts.pauseAfter(setback, answer?.response.headers['retry-after']) : undefined;
      if (pauseMs === undefined) {
        if (!outcome.answer) throw connectionError(outcome.error, this.where, isDoubtful ? IN_DOUBT : undefined);
        passWarnings(outcome.answer.response, scope);
        return { inDoubt, ...outcome.answer };
      }
      inDoubt ||= isDoubtful;
      await this.pause(pauseMs, scope);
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
    const attempts = new Attempts();
    for (let renewals = 0; ; ) {
      const session = await this.#session(scope);
      try {
        return await open(this.#dial(path, session));
      } catch (error) {
        this.throwIfStopped(scope);
        if (isApiError(error, 401) && renewals++ < RENEWALS_PER_REQUEST && this.#sessions.refuse(session)) continue;
        const setback = isApiError(error)
          ? this.#history.answered(error.statusCode, error.status)
          : this.#history.failed(error);
        const pauseMs = setback && !setback.mayHaveApplied ? attempts.pauseAfter(setback) : undefined;
        if (pauseMs === undefined) throw error instanceof RunbookError ? error : connectionError(error, this.where);
        await this.pause(pauseMs, scope);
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

  throwIfStopped({ signal }: ClientScope): void {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
  }

  async #session(scope: ClientScope): Promise<Session> {
    this.throwIfStopped(scope);
    const session = this.#sessions.current ?? (await unlessAborted(this.#sessions.renew(), scope.signal));
    this.throwIfStopped(scope);
    for (const observer of scope.observers ?? []) {
      for (const secret of session.identity.secrets) observer.onCredential?.(secret);
    }
    return session;
  }

  /** After a 401, it goes again with new credentials. */
  async #attempt(request: Request, scope: ClientScope, renewals = RENEWALS_PER_REQUEST): Promise<Outcome> {
    const session = await this.#session(scope);
    try {
      const { response, text } = await this.#exchange(request, session, scope.signal);
      const code = response.statusCode ?? 0;
      for (const observer of scope.observers ?? []) observer.onResponse?.(request.method, code);
      const setback = this.#history.answered(code, code > 401 ? statusOf(text) : undefined, request.unconditional);
      if (code !== 401 || renewals === 0 || !this.#sessions.refuse(session))
        return { answer: { response, text, code }, setback };
    } catch (error) {
      this.throwIfStopped(scope);
      return { error, setback: this.#history.failed(error) };
    }
    return this.#attempt(request, scope, renewals - 1);
  }

  async #exchange(request: Request, { identity, route }: Session, signal: AbortSignal | undefined) {
    const { method, stream } = request;
    const body = request.body === undefined ? undefined : encodeBody(request.body);
    const headers: OutgoingHttpHeaders = Object.assign(
      {},
      this.#headers,
      stream && { 'accept-encoding': 'identity' },
      body && { 'content-type': 'application/json', 'content-length': body.length },
      request.headers,
      identity.headers,
    );
    const path = this.#basePath + request.path + queryText(request.query);
    const options = { agent: stream ? route.streamAgent : route.agent, method, path, headers, ...route.options };
    const limits = { timeoutMs: this.#timeoutMs, connectTimeoutMs: CONNECT_TIMEOUT_MS };
    const response = await sendRequest(options, { body, signal, ...limits });
    // A watch may be silent for as long as nothing changes.
    if (stream && response.statusCode === 200) return { response: response.setTimeout(0), text: '' };
    const bytes = await readResponse(response);
    const isZipped = response.headers['content-encoding'] === 'gzip';
    return { response, text: (isZipped ? await promisify(gunzip)(bytes) : bytes).toString() };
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
