import { closest, distance } from 'fastest-levenshtein';
import type { Origin } from './origin.ts';

export type ErrorCode =
  /** A wrong flag, setting or library argument. */
  | 'usage'
  /** A file, role or program that is not there, or cannot be read. */
  | 'not-found'
  /** YAML, JSON or INI that does not parse. */
  | 'syntax'
  /** A play, task, inventory or watch that has the wrong shape. */
  | 'structure'
  /** A module, keyword, filter, test, lookup or option that runbook does not have. */
  | 'unsupported'
  | 'template-syntax'
  | 'template'
  | 'undefined'
  | 'argument'
  | 'selector'
  | 'vault'
  | 'limit'
  /** No usable kubeconfig or credential. */
  | 'credentials'
  /** The server was not reached. */
  | 'connection'
  /** The server said no. */
  | 'api'
  | 'timeout'
  /** A module, plugin or resource reports that it failed. */
  | 'failed'
  | 'sandbox';

/** Something wrong with what the user gave us, or with the world. */
export interface Problem {
  readonly code: ErrorCode;
  readonly message: string;
  readonly origin?: Origin | undefined;
  /** What to do about it. */
  readonly hint?: string | undefined;
}

/** An error fails, or would if it were reached. A warning is only doubtful. */
export type Severity = 'error' | 'warning';

export type Warn = (problem: Problem) => void;

export interface ErrorDetails {
  readonly origin?: Origin | undefined;
  readonly hint?: string | undefined;
  readonly cause?: unknown;
}

/** The command has its own copy of the class, so `instanceof` misses an error that a plugin made with the library's. */
const BRAND = Symbol.for('runbook.error');

export const isRunbookError = (error: unknown): error is Problem =>
  typeof error === 'object' && error !== null && BRAND in error;

/** The root of every error that is shown without a stack trace. Any other error is a bug. */
export class RunbookError extends Error implements Problem {
  override readonly name: string = 'RunbookError';
  readonly code: ErrorCode;
  /** Filled in on the way up by the first layer that knows it. */
  origin: Origin | undefined;
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, { origin, hint, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.origin = origin;
    this.hint = hint;
  }

  get [BRAND](): true {
    return true;
  }
}

export const messageOf = (error: unknown): string =>
  typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);

/** The `ENOENT` of a system error. */
export const systemCodeOf = (error: unknown): string | undefined =>
  typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;

/** A hint that names the candidate nearest to a mistyped word, if any is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const known = [...candidates];
  if (known.length === 0) return undefined;
  const nearest = known.find((name) => name.toLowerCase() === word.toLowerCase()) ?? closest(word, known);
  const near = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 4);
  return near ? `did you mean \`${nearest}\`?` : undefined;
}

export const problemError = (problem: Problem): RunbookError =>
  problem instanceof RunbookError ? problem : new RunbookError(problem.code, problem.message, problem);

export const messageWithHint = ({ message, hint }: Problem): string => (hint ? `${message} (${hint})` : message);

/** For `catch`, where the error will be reported later or does not matter. */
export function unlessBug(error: unknown): undefined {
  if (error instanceof RunbookError) return undefined;
  throw error;
}
