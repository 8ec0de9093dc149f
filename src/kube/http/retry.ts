// Which failures are worth another attempt, and how long to wait before it.
import { systemCodeOf } from '../../data/errors.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { NO_ANSWER, NO_CONNECTION } from './exchange.ts';

export interface Setback {
  /** Whether the server may have carried out the request all the same. */
  readonly mayHaveApplied: boolean;
  /** How many attempts this kind of failure is worth. */
  readonly attempts: number;
  readonly longestPauseMs: number;
}

/** About 30 seconds, in which an API server can restart. */
const PATIENT = { attempts: 16, longestPauseMs: 4000 };
/** About two seconds, for failures that are as often lasting as passing, such as a broken webhook or API group. */
const BRIEF = { attempts: 10, longestPauseMs: 400 };

const FIRST_PAUSE_MS = 20;
const LONGEST_RETRY_AFTER_MS = 60_000;

const UNSENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', NO_CONNECTION]);
const INTERRUPTED = new Set(['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'ECONNABORTED', 'EHOSTUNREACH', 'ENETUNREACH']);

/** A server that has never answered is taken to be a wrong address, and one that has, to be coming back. */
export function networkSetback(error: unknown, hasAnswered: boolean): Setback | undefined {
  const code = systemCodeOf(error) ?? '';
  if (code === NO_ANSWER) return { ...BRIEF, attempts: 4, mayHaveApplied: true };
  if (INTERRUPTED.has(code)) return { ...(hasAnswered ? PATIENT : BRIEF), mayHaveApplied: true };
  return hasAnswered && UNSENT.has(code) ? { ...PATIENT, mayHaveApplied: false } : undefined;
}

function hasCause(status: JsonObject | undefined, reason: string): boolean {
  const causes = isJsonObject(status?.details) ? status.details.causes : undefined;
  return Array.isArray(causes) && causes.some((cause) => isJsonObject(cause) && cause.reason === reason);
}

/** A conflict passes only if the request has no precondition that could have caused it. */
export function statusSetback(
  code: number,
  status: JsonObject | undefined,
  unconditional: boolean,
): Setback | undefined {
  if (code === 429) return hasCause(status, 'DisruptionBudget') ? undefined : { ...PATIENT, mayHaveApplied: false };
  if (code === 409) {
    const isRace = unconditional && status?.reason === 'Conflict' && !hasCause(status, 'FieldManagerConflict');
    return isRace ? { ...BRIEF, mayHaveApplied: false } : undefined;
  }
  // The server's own 503 is about one API. Without a Status, the answer is a load balancer's, about the whole server.
  if (code === 500 || (code === 503 && status)) return { ...BRIEF, mayHaveApplied: true };
  return code >= 502 && code <= 504 ? { ...PATIENT, mayHaveApplied: true } : undefined;
}

/** Doubles from one attempt to the next, with jitter so that clients do not return together. */
export const backoffMs = (attempt: number, longestMs: number): number =>
  Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), longestMs) * (0.75 + Math.random() / 2);

export function retryAfterMs(header: string | undefined): number {
  if (!header) return 0;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait > 0 ? Math.min(wait, LONGEST_RETRY_AFTER_MS) : 0;
}
