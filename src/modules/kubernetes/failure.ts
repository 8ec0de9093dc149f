// How the Kubernetes modules word a failure.

import { RunbookError } from '../../data/errors.ts';
import type { LooseObject } from '../../data/plain.ts';
import { ModuleFailure } from '../../engine/module.ts';
import { type ApiError, isApiError } from '../../kube/api-error.ts';
import type { Address } from '../../resources/registry.ts';
import { label } from '../../resources/status.ts';

export const RETRIEVE = 'retrieve requested object';

/** Playbooks search the message for the Status's reason and code, so it ends with them. */
export function refusal(action: string, error: ApiError, fields?: LooseObject): ModuleFailure {
  const status = JSON.stringify({ reason: error.status?.reason, code: error.statusCode });
  const message = `Failed to ${action}: ${error.message} ${status}`;
  return new ModuleFailure(message, { reason: error.phrase, ...fields }, error, error.hint);
}

/** Names what was being done, such as `list pods`, if the server refuses it. */
export async function withRefusalMessage<Answer>(action: string, request: Promise<Answer>): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    throw isApiError(error) ? refusal(action, error) : error;
  }
}

export const asModuleFailure = (error: RunbookError, fields?: LooseObject): ModuleFailure =>
  error instanceof ModuleFailure ? error : new ModuleFailure(error.message, fields, error, error.hint);

/** What `no_log` shows, such as `Secret shop/login: Forbidden`. */
export function summaryOf(error: RunbookError, object: string): string {
  const cause = error instanceof ModuleFailure && error.cause instanceof RunbookError ? error.cause : error;
  return `${object}: ${isApiError(cause) ? cause.phrase : `${cause.code} error`}`;
}

/** The `summarize` of a module whose options name one object. */
export function summarize(error: RunbookError, args: Address & { readonly kind?: string }): string | undefined {
  const object = label(args.kind ?? '', args.name, args.namespace);
  return error instanceof ModuleFailure ? summaryOf(error, object) : undefined;
}
