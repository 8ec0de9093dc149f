// Tests of what a string says: patterns, addresses and versions.
import { isTruthy, str } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Test } from '../contracts.ts';
import { asIs, define, type TestTable } from '../filters/define.ts';
import { FLAGS } from '../filters/regex.ts';
import { type Bound, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { compilePattern } from '../python/regex.ts';
import { splitUrl } from '../python/url.ts';
import { compareVersions } from '../python/version.ts';

const PATTERN = { pattern: param.text(''), ...FLAGS };
const ANCHORS = { search: undefined, match: 'start', fullmatch: 'both' } as const;

const matches = (text: string, { pattern, ignorecase, multiline }: Bound<typeof PATTERN>, how: keyof typeof ANCHORS) =>
  compilePattern(pattern, { ignoreCase: ignorecase, multiline, anchor: ANCHORS[how] }).test(text);

/** The spellings of the operators that hold when the input is older, the same, and newer. */
const OPERATORS = [
  ['<', 'lt', '<=', 'le', '!=', '<>', 'ne'],
  ['==', '=', 'eq', '<=', 'le', '>=', 'ge'],
  ['>', 'gt', '>=', 'ge', '!=', '<>', 'ne'],
];

const version: Test = define(
  asIs,
  {
    version: param.value(),
    operator: param.choice('eq', ...new Set(OPERATORS.flat().filter((operator) => operator !== 'eq'))),
    strict: param.optional(param.flag()),
    version_type: param.optional(param.choice('loose', 'strict', 'semver', 'semantic', 'pep440')),
  },
  (value, { version, operator, strict, version_type }) => {
    if (strict !== undefined && version_type !== undefined) refuse('`strict` and `version_type` cannot both be given');
    if (!isTruthy(value) || !isTruthy(version)) refuse('a version cannot be empty');
    const order = compareVersions(str(value), str(version), strict ? 'strict' : version_type);
    return OPERATORS[Math.sign(order) + 1]?.includes(operator) ?? false;
  },
);

const SCHEMES = { schemes: param.optional(param.iterable()) };

const isUri = (value: Value, schemes: List = []): value is string =>
  typeof value === 'string' && (schemes.length === 0 || schemes.includes(splitUrl(value).scheme));

export const TEXT_TESTS: TestTable = {
  match: define(str, PATTERN, (text, args) => matches(text, args, 'match')),
  search: define(str, PATTERN, (text, args) => matches(text, args, 'search')),
  regex: define(str, { ...PATTERN, match_type: param.choice('search', 'match', 'fullmatch') }, (text, args) =>
    matches(text, args, args.match_type),
  ),
  version,
  version_compare: version,
  uri: define(asIs, SCHEMES, (value, { schemes }) => isUri(value, schemes)),
  urn: define(asIs, {}, (value) => isUri(value, ['urn'])),
  url: define(asIs, SCHEMES, (value, { schemes }) => {
    if (!isUri(value, schemes)) return false;
    const { scheme, netloc } = splitUrl(value);
    return netloc !== '' || scheme === 'file';
  }),
};
