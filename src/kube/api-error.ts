import { type ErrorDetails, RunbookError } from '../data/errors.ts';
import { isJsonObject, type JsonObject } from '../data/plain.ts';

/** A program that only imports the wrappers has not loaded `node:http` yet. */
const phraseOf = (code: number): string => process.getBuiltinModule('node:http').STATUS_CODES[code] ?? 'Unknown';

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
    return phraseOf(this.statusCode);
  }
}

export const isApiError = (error: unknown, ...statusCodes: number[]): error is ApiError =>
  error instanceof ApiError && (statusCodes.length === 0 || statusCodes.includes(error.statusCode));

/** For `catch`. */
export function unlessNotFound(error: unknown): undefined {
  if (isApiError(error, 404)) return undefined;
  throw error;
}

export function hasCause(status: JsonObject | undefined, reason: string): boolean {
  const causes = isJsonObject(status?.details) ? status.details.causes : undefined;
  return Array.isArray(causes) && causes.some((cause) => isJsonObject(cause) && cause.reason === reason);
}

export function statusOf(text: string): JsonObject | undefined {
  try {
    const body: unknown = JSON.parse(text);
    return isJsonObject(body) && body.kind === 'Status' ? body : undefined;
  } catch {
    return undefined;
  }
}

/** A Status about an object is shown as it is. Any other refusal also says which server sent it. */
export function apiError(code: number, text: string, where: string): ApiError {
  const status = statusOf(text);
  const said = typeof status?.message === 'string' ? status.message : text.replace(/\s+/g, ' ').trim().slice(0, 300);
  const phrase = phraseOf(code);
  const isAboutObject = status && said && code < 500 && ![401, 403, 429].includes(code);
  const message = isAboutObject
    ? said
    : `${where} answered ${code} ${phrase}${said && said !== phrase ? `: ${said}` : ''}`;
  return new ApiError(code, message, status, {
    hint: code === 401 ? 'the credentials are missing, wrong or expired' : undefined,
  });
}
