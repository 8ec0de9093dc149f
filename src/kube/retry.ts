// Which failures are worth another attempt, and how long to wait before it.
import { systemCodeOf } from '../data/errors.ts';
import type { JsonObject } from '../data/plain.ts';
import { NO_ANSWER, NO_CONNECTION, PROXY_UNAVAILABLE } from '../system/http.ts';
import { hasCause } from './api-error.ts';

interface RetryPolicy {
  readonly attempts: number;
  readonly longestPauseMs: number;
  /** Ends the attempts early if each is slow, as when a webhook times out. */
  readonly budgetMs: number;
}

export interface RetryableFailure {
  readonly policy: RetryPolicy;
  /** Whether the server may have carried out the request all the same. */
  readonly mayHaveApplied: boolean;
}

/** About 30 seconds, in which an API server can restart. */
const LONG: RetryPolicy = { attempts: 16, longestPauseMs: 4000, budgetMs: 120_000 };
/** About two seconds, for failures that often last, such as a broken webhook or API group. */
const BRIEF: RetryPolicy = { attempts: 10, longestPauseMs: 400, budgetMs: 15_000 };
/** Each attempt has already waited for the whole timeout. */
const AFTER_TIMEOUT: RetryPolicy = { attempts: 4, longestPauseMs: 400, budgetMs: Number.POSITIVE_INFINITY };

const FIRST_PAUSE_MS = 20;
const LONGEST_RETRY_AFTER_MS = 60_000;
/** A server that has just started answers 403 until it has read its roles. */
const STARTING_MS = 15_000;

const UNSENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', NO_CONNECTION, PROXY_UNAVAILABLE]);
const BROKEN = ['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'ECONNABORTED', 'EHOSTUNREACH', 'ENETUNREACH'];
/** A proxy may give half a body a proper ending. The second code is zlib's for that. */
export const HALF_A_BODY = 'HALF_A_BODY';
const INTERRUPTED = new Set([...BROKEN, HALF_A_BODY, 'Z_BUF_ERROR']);

const notApplied = (policy: RetryPolicy): RetryableFailure => ({ policy, mayHaveApplied: false });
const maybeApplied = (policy: RetryPolicy): RetryableFailure => ({ policy, mayHaveApplied: true });

/** Judges each failure by what has been seen of the server so far. Undefined means that the failure is final. */
export class ServerHistory {
  #hasAnswered = false;
  #lastDownAt = 0;

  /** If the server has never answered, the address is probably wrong. If it has, it is probably restarting. */
  failed(error: unknown): RetryableFailure | undefined {
    const code = systemCodeOf(error) ?? '';
    if (code === NO_ANSWER) return maybeApplied(AFTER_TIMEOUT);
    if (INTERRUPTED.has(code)) return maybeApplied(this.#hasAnswered ? LONG : BRIEF);
    if (!this.#hasAnswered) return code === PROXY_UNAVAILABLE ? notApplied(BRIEF) : undefined;
    if (!UNSENT.has(code)) return undefined;
    this.#lastDownAt = Date.now();
    return notApplied(LONG);
  }

  /** A conflict is retried only if the request has no precondition that could have caused it. */
  answered(code: number, status: JsonObject | undefined, unconditional = false): RetryableFailure | undefined {
    this.#hasAnswered = true;
    if (code === 403) return Date.now() - this.#lastDownAt < STARTING_MS ? notApplied(BRIEF) : undefined;
    if (code === 429) return hasCause(status, 'DisruptionBudget') ? undefined : notApplied(LONG);
    if (code === 409) {
      const isRace = unconditional && status?.reason === 'Conflict' && !hasCause(status, 'FieldManagerConflict');
      return isRace ? notApplied(BRIEF) : undefined;
    }
    // The server's own 503 is about one API. Without a Status, the answer is a load balancer's, about the whole server.
    if (code === 500 || (code === 503 && status)) return maybeApplied(BRIEF);
    return code >= 502 && code <= 504 ? maybeApplied(LONG) : undefined;
  }
}

/** Doubles from one attempt to the next, with jitter so that clients do not return together. */
export const backoffMs = (attempt: number, longestMs: number): number =>
  Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), longestMs) * (0.75 + Math.random() / 2);

function retryAfterMs(header = ''): number {
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait > 0 ? Math.min(wait, LONGEST_RETRY_AFTER_MS) : 0;
}

/** One request's failures. Each policy has its own count, so waiting for a restart leaves the other retries intact. */
export class RetryCounter {
  readonly #failures: { readonly policy: RetryPolicy; readonly time: number }[] = [];

  /** The pause before the next attempt, or undefined if there is to be none. */
  pauseAfter({ policy }: RetryableFailure, retryAfter?: string): number | undefined {
    const time = Date.now();
    this.#failures.push({ policy, time });
    const alike = this.#failures.filter((failure) => failure.policy === policy);
    if (alike.length >= policy.attempts || time - (alike[0]?.time ?? time) > policy.budgetMs) return undefined;
    return Math.max(retryAfterMs(retryAfter), backoffMs(alike.length, policy.longestPauseMs));
  }
}
