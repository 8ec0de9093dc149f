// Failures that have more to register than a message.
import { RunbookError } from '../../../data/errors.ts';
import type { LooseObject } from '../../../data/plain.ts';
import type { ModuleResult } from '../../../engine/module.ts';
import { type ApiError, isApiError } from '../../../kube/api-error.ts';

export const RETRIEVE = 'retrieve requested object';

export class ObjectFailure extends RunbookError {
  override readonly name = 'ObjectFailure';
  /** Registered beside `msg`. */
  readonly fields: LooseObject;

  constructor(cause: RunbookError, fields: LooseObject, message = cause.message) {
    super(cause.code, message, { cause, hint: cause.hint });
    this.fields = fields;
  }
}

/** Playbooks search the message for the Status's reason and code, so it ends with them. */
export function refusal(action: string, error: ApiError): ObjectFailure {
  const status = JSON.stringify({ reason: error.status?.reason, code: error.statusCode });
  return new ObjectFailure(error, { reason: error.phrase }, `Failed to ${action}: ${error.message} ${status}`);
}

/** Names what was being done, such as `create object`, if the server refuses it. */
export async function doing<Answer>(action: string, request: Promise<Answer>): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    throw isApiError(error) ? refusal(action, error) : error;
  }
}

export function describeFailure(error: RunbookError): LooseObject {
  const msg = error.hint ? `${error.message}\n${error.hint}` : error.message;
  return { ...(error instanceof ObjectFailure ? error.fields : {}), msg };
}

/** Lets a failure's fields reach the task's result. Some modules say more than others of the server's refusal. */
export async function reportingFailure(
  work: Promise<ModuleResult>,
  describeRefusal?: (error: ApiError) => LooseObject,
): Promise<ModuleResult> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof ObjectFailure)) throw error;
    return { ...describeFailure(error), ...(isApiError(error.cause) && describeRefusal?.(error.cause)), failed: true };
  }
}
