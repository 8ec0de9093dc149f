// Python's `re` module.

import { type Context, createContext, Script } from 'node:vm';
import { messageOf, RunbookError, systemCodeOf } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import { LETTER_ESCAPES } from '../../data/literal.ts';
import { checkItemCount, checkTextLength, replaceEach } from '../text.ts';
import { refuse } from './errors.ts';
import { PatternTranslator } from './regex-syntax.ts';

interface PatternOptions {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  /** `start` gives `re.match`, and `both` gives `re.fullmatch`. */
  readonly anchor?: 'start' | 'both' | undefined;
}

const CACHE_SIZE = 1000;
const cache = new Map<string, RegExp>();

/** The result is shared, and keeps no state: it is neither global nor sticky. */
export function compilePattern(pattern: string, options: PatternOptions = {}): RegExp {
  const flags = (options.ignoreCase ? 'i' : '') + (options.multiline ? 'm' : '') + (options.dotAll ? 's' : '');
  const key = `${flags}/${options.anchor}/${pattern}`;
  let regex = cache.get(key);
  if (!regex) {
    regex = compile(pattern, flags, options.anchor);
    if (cache.size >= CACHE_SIZE) cache.clear();
    cache.set(key, regex);
  }
  return regex;
}

function compile(pattern: string, flags: string, anchor: PatternOptions['anchor']): RegExp {
  const translator = new PatternTranslator(pattern, flags);
  const source = translator.translate();
  try {
    const regex = new RegExp(source, translator.ignoresCase ? 'iu' : 'u');
    const anchored = anchor ? `^(?:${source})${anchor === 'both' ? '$' : ''}` : source;
    return boundedIfRisky(anchor ? new RegExp(anchored, regex.flags) : regex, pattern);
  } catch (error) {
    return refuse(`invalid regular expression '${pattern}': ${messageOf(error).split(': ').at(-1)?.toLowerCase()}`);
  }
}

/** `re.finditer`. */
export function* findAll(regex: RegExp, text: string): Generator<RegExpExecArray> {
  let count = 0;
  for (const match of text.matchAll(withFlags(regex, `g${regex.flags}`))) {
    checkItemCount(++count);
    yield match;
  }
}

/** `re.subn`. A count of 0 replaces every match. */
export function substitute(regex: RegExp, template: string, text: string, count = 0): { text: string; count: number } {
  let [result, end, made] = ['', 0, 0];
  for (const match of findAll(regex, text)) {
    if (count !== 0 && made >= count) break;
    result += text.slice(end, match.index) + expandTemplate(template, match);
    end = match.index + match[0].length;
    made += 1;
    checkTextLength(result.length);
  }
  return { text: result + text.slice(end), count: made };
}

const TEMPLATE_ESCAPE = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|(.?))/gs;

/** `match.expand`: fills in `\1` and `\g<name>`, and reads `\n` and its like. */
export function expandTemplate(template: string, match: RegExpMatchArray): string {
  return template.replace(TEMPLATE_ESCAPE, (whole, name?: string, octal?: string, number?: string, other = '') => {
    const group = name ?? number;
    if (group !== undefined) return groupOf(match, group) ?? '';
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
    return (
      LETTER_ESCAPES[other] ?? (/^[A-Za-z]?$/.test(other) ? refuse(`bad escape ${whole} in the replacement`) : whole)
    );
  });
}

/** A group by its number or name. Undefined if it took no part in the match. */
export function groupOf(match: RegExpMatchArray, group: string): string | undefined {
  if (/^\d+$/.test(group) && Number(group) < match.length) return match[Number(group)];
  return match.groups && group in match.groups ? match.groups[group] : refuse(`the pattern has no group ${group}`);
}

/** `re.escape`. */
export const escapePattern = (text: string): string =>
  replaceEach(text, /[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, (mark) => `\\${mark}`);

// A repeated group can backtrack for years, and blocks signal handlers meanwhile. Only the timeout of `vm` stops it.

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

/** The timeout starts a thread for each search, so only patterns that repeat a group get it. */
const boundedIfRisky = (regex: RegExp, pattern: string): RegExp =>
  REPEATS_A_GROUP.test(pattern) ? new BoundedRegExp(regex) : regex;

const withFlags = (regex: RegExp, flags: string): RegExp =>
  regex instanceof BoundedRegExp ? new BoundedRegExp(regex, flags) : new RegExp(regex, flags);
