import { RunbookError } from '../../../data/errors.ts';
import type { ModuleContext, ModuleResult } from '../../../engine/module.ts';
import { isApiError } from '../../../kube/api-error.ts';

type Run<Args> = (args: Args, context: ModuleContext) => Promise<ModuleResult>;

/** Lets a failure under `no_log` say which object it was about. */
export const naming =
  <Args>(subjectOf: (args: Args) => string, run: Run<Args>): Run<Args> =>
  async (args, context) => {
    try {
      return await run(args, context);
    } catch (error) {
      if (error instanceof RunbookError) {
        context.summarize(`${subjectOf(args)}: ${isApiError(error) ? error.phrase : `${error.code} error`}`);
      }
      throw error;
    }
  };
