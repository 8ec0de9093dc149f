// A repeated group can backtrack for years, and no signal gets in meanwhile. Only a script's timeout can stop it.
import { type Context, createContext, Script } from 'node:vm';
import { RunbookError, systemCodeOf } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';

const REPEATS_A_GROUP = /\)\s*(?:[*+]|\{\d*,\}|\{[\d,]*\d\d[\d,]*\})/;

let runner: { readonly script: Script; readonly context: Context } | undefined;

/** Every way to use a regular expression goes through `exec`. */
class BoundedRegExp extends RegExp {
  override exec(text: string): RegExpExecArray | null {
    runner ??= { script: new Script('search()'), context: createContext() };
    runner.context.search = () => super.exec(text);
    try {
      return runner.script.runInContext(runner.context, { timeout: LIMITS.regexSeconds * 1000 });
    } catch (error) {
      if (systemCodeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new RunbookError('limit', `a regular expression ran past the limit of ${LIMITS.regexSeconds} seconds`, {
        hint: 'a repeat inside a repeat, as in `(a+)+`, can try every way to split the text',
      });
    } finally {
      runner.context.search = undefined;
    }
  }
}

/** The deadline costs a thread for each search, so other patterns go without. */
export const boundedIfRisky = (regex: RegExp, pattern: string): RegExp =>
  REPEATS_A_GROUP.test(pattern) ? new BoundedRegExp(regex) : regex;

export const withFlags = (regex: RegExp, flags: string): RegExp =>
  regex instanceof BoundedRegExp ? new BoundedRegExp(regex, flags) : new RegExp(regex, flags);
