// Lists, then watches, for as long as the consumer wants changes.
import type { IncomingMessage } from 'node:http';
import { messageOf, RunbookError } from '../data/errors.ts';
import { isApiError } from './api-error.ts';
import type { Channel } from './channel.ts';
import { list } from './list.ts';
import { backoffMs } from './retry.ts';
import type { Change, KubeObject, Query, WatchEvent } from './types.ts';

type WatchLine =
  { type: WatchEvent['type'] | 'BOOKMARK'; object?: KubeObject } | { type: 'ERROR'; object?: { code?: number } };

/** The server ends each watch after one to two times this long, so that watches do not all renew together. */
const WATCH_SECONDS = 300;
/** If a watch is still open this long after its end was due, the connection is dead. */
const GRACE_SECONDS = 30;
/** After a watch that lasted this long, the next one starts without a pause. */
const HEALTHY_WATCH_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
/** A server that has just started answers 401, 403 or 404 until it has read its roles and CRDs. */
const REFUSALS_AFTER_OUTAGE = 8;

const isOutage = (error: unknown): boolean =>
  isApiError(error)
    ? error.statusCode === 429 || error.statusCode >= 500
    : error instanceof RunbookError && error.code === 'connection';

async function* linesOf(response: IncomingMessage): AsyncGenerator<string> {
  let unfinished = '';
  try {
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      yield* lines.filter(Boolean);
    }
  } catch {
    // A stream that breaks is like one that ends: the next watch takes over from its last whole line.
  }
}

class Follower {
  readonly #channel: Channel;
  readonly #query: Query;
  /** Where the next watch starts. Empty when a list must come first. */
  #version = '';
  #hasListed = false;
  #hasWatched = false;
  #polls: boolean;
  /** Rounds in a row that ended early. */
  #shortRounds = 0;
  #toleratedRefusals = 0;

  constructor(channel: Channel, query: Query) {
    this.#channel = channel;
    this.#query = query;
    this.#polls = !query.resource.verbs.includes('watch');
  }

  async *changes(pollSeconds: number): AsyncGenerator<Change> {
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
    const { resource, namespace, labelSelector, fieldSelector } = this.#query;
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const from = { watch: true, resourceVersion: this.#version, allowWatchBookmarks: true, timeoutSeconds };
    const query = { labelSelector, fieldSelector, ...from };
    const reply = await this.#channel.send({ resource, namespace }, { method: 'GET', query, stream: true });
    if ((reply.code === 403 || reply.code === 405) && !this.#hasWatched) {
      this.#polls = true;
      return;
    }
    const { response } = this.#channel.transport.accept(reply);
    this.#hasWatched = true;
    const watchdog = setTimeout(() => response.destroy(), (timeoutSeconds + GRACE_SECONDS) * 1000).unref();
    try {
      yield* this.#events(response);
    } finally {
      clearTimeout(watchdog);
      response.destroy();
    }
  }

  async *#events(response: IncomingMessage): AsyncGenerator<WatchEvent> {
    const { transport } = this.#channel;
    const access = { verb: 'watch', target: this.#query };
    for await (const line of linesOf(response)) {
      const event = transport.mapping(line) as WatchLine;
      if (event.type === 'ERROR') {
        throw transport.refusal({ code: event.object?.code ?? 500, text: JSON.stringify(event.object ?? {}) });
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

export const follow = (channel: Channel, query: Query, pollSeconds = 2): AsyncIterable<Change> =>
  new Follower(channel, query).changes(pollSeconds);
