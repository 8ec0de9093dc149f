import { messageOf, type Problem, RunbookError } from '../data/errors.ts';
import type { JsonObject } from '../data/plain.ts';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

/** Secrets are masked already. */
export type LogEntry = JsonObject & { level: LogLevel; msg: string };

export type Logger = (entry: LogEntry) => void;

/** A logger, and the fields that all its entries share. */
export class Log {
  readonly #logger: Logger | undefined;
  readonly #fields: JsonObject;
  readonly #said: Set<string>;

  constructor(logger: Logger | undefined, fields: JsonObject = {}, said = new Set<string>()) {
    this.#said = said;
    this.#logger = logger;
    this.#fields = fields;
  }

  with(fields: JsonObject): Log {
    return new Log(this.#logger, { ...this.#fields, ...fields }, this.#said);
  }

  write(level: LogLevel, msg: string, fields?: JsonObject): void {
    this.#logger?.({ level, msg, ...this.#fields, ...fields });
  }

  /** For what every reconcile would repeat. The logs that `with` gives count as one. */
  once(level: LogLevel, msg: string, fields?: JsonObject): void {
    if (!this.#said.has(msg)) this.write(level, msg, fields);
    this.#said.add(msg);
  }

  problem(level: LogLevel, { message, origin, hint }: Problem): void {
    this.write(level, message, { at: origin?.toString(), hint });
  }
}

/** Only a bug of ours has a stack trace worth logging. */
export function errorFields(error: unknown): JsonObject {
  if (error instanceof RunbookError) return { error: error.message, hint: error.hint };
  return { error: messageOf(error), stacktrace: error instanceof Error ? error.stack : undefined };
}
