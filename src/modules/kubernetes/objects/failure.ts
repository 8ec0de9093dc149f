// Failures that have more to register than a message.
import { RunbookError } from '../../../data/errors.ts';
import type { LooseObject } from '../../../data/plain.ts';
import type { ModuleContext, ModuleResult } from '../../../engine/module.ts';
import { type ApiError, isApiError } from '../../../kube/api-error.ts';
import { label } from '../../../resources/status.ts';

export const RETRIEVE = 'retrieve requested object';

export class ObjectFailure extends RunbookError {
  override readonly name = 'ObjectFailure';
  /** Registered beside `msg`. */
  readonly fields: LooseObject;
  /** Such as `Secret shop/login`: all that `no_log` shows, with the kind of error. */
  subject: string | undefined;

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

/** Any error that ends the work on one object, with that object's name on it. */
export function failureOn(subject: string, error: RunbookError): ObjectFailure {
  const failure = error instanceof ObjectFailure ? error : new ObjectFailure(error, {});
  failure.subject = subject;
  return failure;
}

export const describeFailure = ({ fields, message, hint }: ObjectFailure): LooseObject => ({
  ...fields,
  msg: hint ? `${message} (${hint})` : message,
});

type Run<Args> = (args: Args, context: ModuleContext) => Promise<ModuleResult>;
type Named = { readonly [Option in 'kind' | 'name' | 'namespace']?: string };

/** Lets a failure's fields reach the task's result. Some modules say more than others of the server's refusal. */
export const reportingFailure =
  <Args extends Named>(run: Run<Args>, describeRefusal?: (error: ApiError) => LooseObject): Run<Args> =>
  async (args, context) => {
    try {
      return await run(args, context);
    } catch (error) {
      if (!(error instanceof ObjectFailure)) throw error;
      const refused = isApiError(error.cause) ? error.cause : undefined;
      const subject = error.subject ?? label(args.kind ?? '', args.name, args.namespace);
      context.summarize(`${subject}: ${refused?.phrase ?? `${error.code} error`}`);
      return { ...describeFailure(error), ...(refused && describeRefusal?.(refused)), failed: true };
    }
  };
