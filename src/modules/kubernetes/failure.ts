// How the Kubernetes modules word a failure.

import { RunbookError } from '../../data/errors.ts';
import type { LooseObject } from '../../data/plain.ts';
import { type Module, ModuleFailure } from '../../engine/module.ts';
import { type ApiError, isApiError } from '../../kube/api-error.ts';
import type { Address } from '../../resources/registry.ts';
import { label } from '../../resources/status.ts';

export const RETRIEVE = 'retrieve requested object';

const LONGEST_ECHO = 120;
/** Older servers put a Go type, such as `[]core.Volume`, before the value. */
const ECHO_START = /(?<=Invalid value): (?:(?:[\w.*&[\]]*\w)?(?=\{)|(?=["[]))/g;

/** Where the value that starts at `start` ends: quoted text, or anything in brackets. */
function endOfValue(text: string, start: number): number {
  let [depth, isQuoted] = [0, false];
  for (let at = start; at < text.length; at += 1) {
    const character = text.charAt(at);
    if (character === '\\') at += 1;
    else if (character === '"') isQuoted = !isQuoted;
    else if (!isQuoted && '{['.includes(character)) depth += 1;
    else if (!isQuoted && '}]'.includes(character)) depth -= 1;
    if (depth === 0 && !isQuoted) return at + 1;
  }
  return start;
}

/** The server quotes an invalid value before it gives the cause, even if that value is the whole object. */
export function withoutEchoes(message: string): string {
  let [kept, from] = ['', 0];
  for (const { 0: opening, index } of message.matchAll(ECHO_START)) {
    if (index < from) continue;
    const end = endOfValue(message, index + opening.length);
    if (end - index <= LONGEST_ECHO) continue;
    kept += message.slice(from, index);
    from = end;
  }
  // A patch that cannot be decoded is reported with no kind and no name.
  return (kept + message.slice(from)).replace(/^ "" is invalid: patch: Invalid value: /, '');
}

/** Playbooks search the message for the Status's reason and code, so it ends with them. */
export function refusal(action: string, error: ApiError, fields?: LooseObject): ModuleFailure {
  const status = JSON.stringify({ reason: error.status?.reason, code: error.statusCode });
  const message = `Failed to ${action}: ${withoutEchoes(error.message)} ${status}`;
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

/** `fields` are added to the task's result. */
export function asModuleFailure(error: RunbookError, fields?: LooseObject): ModuleFailure {
  const { message, cause, hint } = error;
  if (error instanceof ModuleFailure) return new ModuleFailure(message, { ...error.fields, ...fields }, cause, hint);
  const reason = isApiError(error) ? error.phrase : undefined;
  return new ModuleFailure(message, { reason, ...fields }, error, hint);
}

/** Makes the module register a refusal's `reason`, whichever request met it: discovery, a wait or a stream too. */
export const withReasons = (module: Module): Module => ({
  ...module,
  async run(args, context) {
    try {
      return await module.run(args, context);
    } catch (error) {
      throw isApiError(error) ? asModuleFailure(error) : error;
    }
  },
});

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
