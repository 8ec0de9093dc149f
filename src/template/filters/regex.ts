import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { type Bound, param } from '../python/arguments.ts';
import { tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { compilePattern, escapePattern, findAll, groupOf, substitute } from '../python/regex.ts';
import { define, type FilterTable } from './define.ts';

export const FLAGS = { ignorecase: param.flag(false), multiline: param.flag(false) };

const compile = (pattern: string, { ignorecase, multiline }: Bound<typeof FLAGS>): RegExp =>
  compilePattern(pattern, { ignoreCase: ignorecase, multiline });

function groupNamedBy(reference: Value): string {
  const [, name, number] = /^\\(?:g<(\S+)>|(\d+))/.exec(str(reference)) ?? [];
  return name ?? number ?? refuse(`${str(reference)} does not name a group`, 'write \\1 or \\g<name>');
}

function found([whole, ...groups]: RegExpExecArray): Value {
  if (groups.length === 0) return whole;
  return groups.length === 1 ? (groups[0] ?? '') : tuple(groups.map((group) => group ?? ''));
}

export const REGEX_FILTERS: FilterTable = {
  regex_replace: define(
    str,
    {
      pattern: param.text(''),
      replacement: param.text(''),
      ...FLAGS,
      count: param.integer(0),
      mandatory_count: param.integer(0),
    },
    (input, args) => {
      const { text, count } = substitute(compile(args.pattern, args), args.replacement, input, args.count);
      if (args.mandatory_count === 0 || args.mandatory_count === count) return text;
      return refuse(`'${args.pattern}' should match ${args.mandatory_count} times, but matches ${count} times`);
    },
  ),
  regex_search: define(str, { regex: param.text(), groups: param.rest, ...FLAGS }, (text, args) => {
    const groups = args.groups.map(groupNamedBy);
    const match = compile(args.regex, args).exec(text);
    if (!match) return null;
    return groups.length === 0 ? match[0] : groups.map((group) => groupOf(match, group) ?? null);
  }),
  regex_findall: define(
    str,
    { regex: param.text(), multiline: FLAGS.multiline, ignorecase: FLAGS.ignorecase },
    (text, args) => Array.from(findAll(compile(args.regex, args), text), found),
  ),
  regex_escape: define(str, { re_type: param.choice('python', 'posix_basic') }, (text, { re_type }) =>
    re_type === 'python' ? escapePattern(text) : text.replace(/[\].[^$*\\]/g, '\\$&'),
  ),
};
