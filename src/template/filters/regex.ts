import { chain } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { type Bound, param } from '../python/arguments.ts';
import { tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { compilePattern, escapePattern, type Match, type Pattern } from '../python/regex.ts';
import { define, type FilterTable } from './define.ts';

export const FLAGS = { ignorecase: param.flag(false), multiline: param.flag(false) };

const compile = (pattern: string, { ignorecase, multiline }: Bound<typeof FLAGS>): Pattern =>
  compilePattern(pattern, { ignoreCase: ignorecase, multiline });

function groupNamedBy(reference: Value): string {
  const [, name, number] = /^\\(?:g<(\S+)>|(\d+))/.exec(str(reference)) ?? [];
  return name ?? number ?? refuse(`${str(reference)} does not name a group`, 'write \\1 or \\g<name>');
}

function found(match: Match): Value {
  const groups = match.groups();
  if (groups.length === 0) return match.group();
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
    (input, args, { templar }) =>
      chain(
        compile(args.pattern, args).substitute(args.replacement, input, templar.host.signal, args.count),
        ({ text, count }) => {
          if (args.mandatory_count === 0 || args.mandatory_count === count) return text;
          return refuse(`'${args.pattern}' should match ${args.mandatory_count} times, but matches ${count} times`);
        },
      ),
  ),
  regex_search: define(str, { regex: param.text(), groups: param.rest, ...FLAGS }, (text, args, { templar }) => {
    const groups = args.groups.map(groupNamedBy);
    return chain(compile(args.regex, args).search(text, templar.host.signal), (match): Value => {
      if (!match) return null;
      return groups.length === 0 ? match.group() : groups.map((group) => match.group(group));
    });
  }),
  regex_findall: define(
    str,
    { regex: param.text(), multiline: FLAGS.multiline, ignorecase: FLAGS.ignorecase },
    (text, args, { templar }) =>
      chain(compile(args.regex, args).findAll(text, templar.host.signal), (matches) => Array.from(matches, found)),
  ),
  regex_escape: define(str, { re_type: param.choice('python', 'posix_basic') }, (text, { re_type }) =>
    re_type === 'python' ? escapePattern(text) : text.replace(/[\].[^$*\\]/g, '\\$&'),
  ),
};
