import { STATUS_CODES } from 'node:http';
import { type ErrorDetails, RunbookError } from '../data/errors.ts';
import { isJsonObject, type JsonObject } from '../data/plain.ts';

/** The API server's refusal of a request. */
export class ApiError extends RunbookError {
  override readonly name = 'ApiError';
  readonly statusCode: number;
  /** The server's Status object, if it sent one. */
  readonly status: JsonObject | undefined;

  constructor(statusCode: number, message: string, status?: JsonObject, details?: ErrorDetails) {
    super('api', message, details);
    this.statusCode = statusCode;
    this.status = status;
  }

  /** The HTTP phrase, such as `Not Found`. */
  get phrase(): string {
    return STATUS_CODES[this.statusCode] ?? 'Unknown';
  }
}

export const isApiError = (error: unknown, ...statusCodes: number[]): error is ApiError =>
  error instanceof ApiError && (statusCodes.length === 0 || statusCodes.includes(error.statusCode));

export function hasCause(status: JsonObject | undefined, reason: string): boolean {
  const causes = isJsonObject(status?.details) ? status.details.causes : undefined;
  return Array.isArray(causes) && causes.some((cause) => isJsonObject(cause) && cause.reason === reason);
}
