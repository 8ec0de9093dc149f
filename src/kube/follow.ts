// Lists, then watches, for as long as the consumer wants changes.
import type { IncomingMessage } from 'node:http';
import { messageOf, RunbookError } from '../data/errors.ts';
import { startTimer, withTimeout } from '../system/cancellation.ts';
import { isApiError } from './api-error.ts';
import type { Channel } from './channel.ts';
import { list } from './list.ts';
import { backoffMs } from './retry.ts';
import type { Change, FollowOptions, KubeObject, Query, WatchEvent } from './types.ts';

type WatchLine =
  { type: WatchEvent['type'] | 'BOOKMARK'; object?: KubeObject } | { type: 'ERROR'; object?: { code?: number } };

const POLL_SECONDS = 2;
const SILENCE_SECONDS = 80;
/** After a watch that lasted this long, the next one starts without a pause. */
const HEALTHY_WATCH_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
/** A server that has just started answers 401, 403 or 404 until it has read its roles and CRDs. */
const REFUSALS_AFTER_OUTAGE = 8;

const isOutage = (error: unknown): boolean =>
  isApiError(error)
    ? error.statusCode === 429 || error.statusCode >= 500
    : error instanceof RunbookError && error.code === 'connection';

/** Well within the limit on silence, and different each time, so that watches do not all renew together. */
const watchSeconds = (silenceSeconds: number): number =>
  Math.max(1, Math.floor(silenceSeconds * (0.7 + Math.random() / 6)));

/** Aborts its signal when the server has kept us waiting too long. Time that the consumer takes does not count. */
class Watchdog {
  readonly signal: AbortSignal;
  hasExpired = false;
  readonly #limitMs: number;
  readonly #cancel: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(outer: AbortSignal | undefined, limitMs: number) {
    const { signal, cancel } = withTimeout(outer, 0, Error);
    this.signal = signal;
    this.#cancel = cancel;
    this.#limitMs = limitMs;
  }

  start(): void {
    this.pause();
    this.#timer = startTimer(this.#limitMs, () => {
      this.hasExpired = true;
      this.#cancel();
    }).unref();
  }

  pause(): void {
    clearTimeout(this.#timer);
  }

  close(): void {
    this.pause();
    this.#cancel();
  }
}

async function* linesOf(response: IncomingMessage, watchdog: Watchdog): AsyncGenerator<string> {
  let unfinished = '';
  try {
    watchdog.start();
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      watchdog.pause();
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      yield* lines.filter(Boolean);
      watchdog.start();
    }
  } catch {
    // A stream that breaks is like one that ends: the next watch takes over from its last whole line.
  }
}

class Follower {
  readonly #channel: Channel;
  readonly #query: Query;
  readonly #options: FollowOptions;
  /** Where the next watch starts. Empty when a list must come first. */
  #version = '';
  #hasListed = false;
  #hasWatched = false;
  #polls: boolean;
  /** Rounds in a row that ended early. */
  #shortRounds = 0;
  #toleratedRefusals = 0;

  constructor(channel: Channel, query: Query, options: FollowOptions) {
    this.#channel = channel;
    this.#options = options;
    this.#query = query;
    this.#polls = !query.resource.verbs.includes('watch');
  }

  async *changes(): AsyncGenerator<Change> {
    const { pollSeconds = POLL_SECONDS } = this.#options;
    const { transport, scope } = this.#channel;
    // The right to watch is noted even if the first list ends the wait, since another run may need it.
    if (!this.#polls) this.#channel.announce({ verb: 'watch', target: this.#query });
    for (;;) {
      const started = Date.now();
      try {
        if (this.#polls || !this.#version) yield await this.#list();
        if (!this.#polls) yield* this.#watch();
        // The server may have ended the watch in order to restart.
        this.#toleratedRefusals = this.#polls ? 0 : REFUSALS_AFTER_OUTAGE;
      } catch (error) {
        transport.throwIfStopped(scope);
        this.#recover(error);
      }
      this.#shortRounds = Date.now() - started < HEALTHY_WATCH_MS ? this.#shortRounds + 1 : 0;
      await transport.pause(this.#polls ? pollSeconds * 1000 : backoffMs(this.#shortRounds, LONGEST_PAUSE_MS), scope);
    }
  }

  async #list(): Promise<Change> {
    const { items, resourceVersion } = await list(this.#channel, this.#query);
    this.#version = resourceVersion;
    this.#hasListed = true;
    return { type: 'LISTED', objects: items };
  }

  async *#watch(): AsyncGenerator<WatchEvent> {
    const { transport, scope } = this.#channel;
    const { silenceSeconds = SILENCE_SECONDS, listsWhenQuiet } = this.#options;
    const [from, started] = [this.#version, Date.now()];
    const watchdog = new Watchdog(scope.signal, silenceSeconds * 1000);
    let response: IncomingMessage | undefined;
    try {
      watchdog.start();
      response = await this.#open(watchSeconds(silenceSeconds), watchdog.signal);
      if (response) yield* this.#events(linesOf(response, watchdog));
    } catch (error) {
      if (!watchdog.hasExpired) throw error;
    } finally {
      response?.destroy();
      watchdog.close();
    }
    if (watchdog.hasExpired) transport.dropIdleSockets();
    const wasQuiet = this.#version === from && Date.now() - started >= HEALTHY_WATCH_MS;
    // The next watch may be as silent as this one, and a list cannot be.
    if (watchdog.hasExpired || (wasQuiet && listsWhenQuiet)) this.#version = '';
  }

  /** Undefined without the right to watch. */
  async #open(timeoutSeconds: number, signal: AbortSignal): Promise<IncomingMessage | undefined> {
    const { resource, namespace, labelSelector, fieldSelector } = this.#query;
    const from = { watch: true, resourceVersion: this.#version, allowWatchBookmarks: true, timeoutSeconds };
    const query = { labelSelector, fieldSelector, ...from };
    const reply = await this.#channel.send({ resource, namespace }, { method: 'GET', query, stream: true }, signal);
    if ((reply.code === 403 || reply.code === 405) && !this.#hasWatched) {
      this.#polls = true;
      return undefined;
    }
    const { response } = this.#channel.transport.accept(reply);
    this.#hasWatched = true;
    return response;
  }

  async *#events(lines: AsyncIterable<string>): AsyncGenerator<WatchEvent> {
    const { transport } = this.#channel;
    const access = { verb: 'watch', target: this.#query };
    for await (const line of lines) {
      const event = transport.mapping(line) as WatchLine;
      if (event.type === 'ERROR') {
        throw transport.refusal({ code: event.object?.code ?? 500, bytes: JSON.stringify(event.object ?? {}) });
      }
      if (!event.object?.metadata) throw transport.notAnApiServer('sent a watch event with no object');
      this.#version = event.object.metadata.resourceVersion ?? this.#version;
      if (event.type !== 'BOOKMARK') yield { type: event.type, object: this.#channel.deliver(event.object, access) };
    }
  }

  /** Throws the error unless another round may succeed. */
  #recover(error: unknown): void {
    if (!this.#hasListed) throw error;
    const wasWatching = this.#version !== '';
    // After a lost connection the watch resumes from its version. After any refusal, such as 410, a list comes first.
    if (isApiError(error)) this.#version = '';
    if (isOutage(error)) {
      this.#channel.scope.onWarning?.(`${messageOf(error)}; still trying`);
      this.#toleratedRefusals = REFUSALS_AFTER_OUTAGE;
    } else if (isApiError(error, 401, 403, 404) && this.#toleratedRefusals > 0) this.#toleratedRefusals -= 1;
    else if (isApiError(error, 403) && wasWatching && !this.#polls) this.#hasWatched = false;
    else if (!isApiError(error, 410)) throw error;
  }
}

export const follow = (channel: Channel, query: Query, options: FollowOptions = {}): AsyncIterable<Change> =>
  new Follower(channel, query, options).changes();
