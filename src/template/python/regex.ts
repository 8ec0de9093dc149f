// Python's `re` module.

import { messageOf } from '../../data/errors.ts';
import { LETTER_ESCAPES } from '../../data/literal.ts';
import { checkItemCount, checkTextLength, replaceEach } from '../text.ts';
import { refuse } from './errors.ts';
import { boundedIfRisky, withFlags } from './regex-deadline.ts';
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
