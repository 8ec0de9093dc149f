// Jinja's and Ansible's tests, as in `value is defined`.

import { isAbsolute } from 'node:path';
import { readBytes } from '../data/files.ts';
import { isTruthy, parseBoolean, str } from '../data/python.ts';
import type { List } from '../data/value.ts';
import { type Dict, isDict, isFloat, isInt, isList, numberOf, type Value } from '../data/value.ts';
import { VAULT_MARK } from '../system/cipher.ts';
import { lstatOf, statOf } from '../system/files.ts';
import type { Call, Test } from './api.ts';
import { acceptsUndefined, asIs, define, lazy, type TestTable } from './filters/define.ts';
import { FLAGS } from './filters/regex.ts';
import { callMethod } from './filters/text.ts';
import { wasJustEscaped } from './filters/web.ts';
import { Callable, LazyDict, Undefined } from './markers.ts';
import { COMPARISONS, contains, operate } from './operators.ts';
import { asDict, asText, type Bound, param } from './python/arguments.ts';
import { isIterable, iterate, memberTest } from './python/collections.ts';
import { refuse } from './python/errors.ts';
import { compilePattern } from './python/regex.ts';
import { splitUrl } from './python/url.ts';
import { compareVersions, parseVersion } from './python/version.ts';

/** As in Ansible 2.18, an undefined value is of no type, where 2.19 fails. */
const typeTest = (holds: (value: Value) => boolean): Test => acceptsUndefined(define(asIs, {}, holds));

const truth = (wanted: boolean): Test =>
  lazy(
    define(asIs, { convert_bool: param.flag(false) }, (value, { convert_bool }) => {
      const spelled = convert_bool ? parseBoolean(value) : undefined;
      return (spelled ?? isTruthy(value)) === wanted;
    }),
  );

const nan = define(asIs, {}, Number.isNaN);

// Tests that stand for operators, so that `select` and its like can use them.

const against = (holds: (value: Value, other: Value) => boolean): Test =>
  define(asIs, { other: param.value() }, (value, { other }) => holds(value, other));

const [eq, ne, lt, le, gt, ge] = [
  against(COMPARISONS['==']),
  against(COMPARISONS['!=']),
  against(COMPARISONS['<']),
  against(COMPARISONS['<=']),
  against(COMPARISONS['>']),
  against(COMPARISONS['>=']),
];

const leaves = (value: Value, divisor: Value, remainder: number): boolean =>
  COMPARISONS['=='](operate('%', value, divisor), remainder);

const isSubset = (part: Value, whole: Value): boolean => iterate(part).every(memberTest(iterate(whole)));
const subset = against(isSubset);
const superset = against((whole, part) => isSubset(part, whole));

// Tests of what a string says: patterns, addresses and versions.

const PATTERN = { pattern: param.text(''), ...FLAGS };
const ANCHORS = { search: undefined, match: 'start', fullmatch: 'both' } as const;

const matches = (
  text: string,
  { pattern, ignorecase, multiline }: Bound<typeof PATTERN>,
  how: keyof typeof ANCHORS,
  { templar }: Call,
) =>
  compilePattern(pattern, { ignoreCase: ignorecase, multiline, anchor: ANCHORS[how] }).test(text, templar.host.signal);

/** The spellings of the operators that hold when the input is older, the same, and newer. */
const OPERATORS = [
  ['<', 'lt', '<=', 'le', '!=', '<>', 'ne'],
  ['==', '=', 'eq', '<=', 'le', '>=', 'ge'],
  ['>', 'gt', '>=', 'ge', '!=', '<>', 'ne'],
];

const versionTest: Test = define(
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
    const scheme = strict ? 'strict' : version_type;
    const order = compareVersions(parseVersion(str(value), scheme), parseVersion(str(version), scheme));
    return OPERATORS[Math.sign(order) + 1]?.includes(operator) ?? false;
  },
);

const SCHEMES = { schemes: param.optional(param.iterable()) };

const isUri = (value: Value, schemes: List = []): value is string =>
  typeof value === 'string' && (schemes.length === 0 || schemes.includes(splitUrl(value).scheme));

// Tests of a registered result.

const says = (result: Value | undefined, key: string): boolean => isDict(result) && isTruthy(result.get(key) ?? null);

const flag = (key: string, wanted = true): Test => define(asDict, {}, (result) => says(result, key) === wanted);

function hasChanged(result: Dict): boolean {
  const items = result.get('results');
  return result.has('changed') || !isList(items)
    ? says(result, 'changed')
    : items.some((item) => says(item, 'changed'));
}

/** A task that was not in the background has both started and finished. */
const progress = (key: string): Test =>
  define(asDict, {}, (result, _, { templar }) => {
    if (result.has(key)) return says(result, key);
    templar.host.warn(`the \`${key}\` test was given the result of a task without \`async\``);
    return true;
  });

const failed = flag('failed');
const succeeded = flag('failed', false);
const skipped = flag('skipped');
const changed = define(asDict, {}, hasChanged);

// Tests of paths, on the machine that runs the play.

/** Not normalised, so that `..` after a link means what it does to the system. */
const locate = (path: string, { templar }: Call): string =>
  path === '' || isAbsolute(path) ? path : `${templar.host.directory}/${path}`;

const ofPath = (holds: (path: string) => boolean | undefined): Test =>
  define(asText, {}, (path, _, call) => holds(locate(path, call)) ?? false);

const abs = define(asText, {}, isAbsolute);
const directory = ofPath((path) => statOf(path)?.isDirectory());
const file = ofPath((path) => statOf(path)?.isFile());
const link = ofPath((path) => lstatOf(path)?.isSymbolicLink());

const mount = ofPath((path) => {
  const [own, parent] = [lstatOf(path), statOf(`${path}/..`)];
  return own?.isDirectory() && parent && (own.dev !== parent.dev || own.ino === parent.ino);
});

const sameFile = define(asText, { other: param.text() }, (path, { other }, call) => {
  const existing = (name: string) => statOf(locate(name, call)) ?? refuse(`there is no file '${name}'`);
  const [left, right] = [existing(path), existing(other)];
  return left.dev === right.dev && left.ino === right.ino;
});

export const TESTS: TestTable = {
  defined: typeTest((value) => !(value instanceof Undefined)),
  undefined: typeTest((value) => value instanceof Undefined),
  none: typeTest((value) => value === null),
  true: typeTest((value) => value === true),
  false: typeTest((value) => value === false),
  boolean: typeTest((value) => typeof value === 'boolean'),
  integer: typeTest(isInt),
  float: typeTest(isFloat),
  number: typeTest((value) => numberOf(value) !== undefined),
  string: typeTest((value) => typeof value === 'string'),
  mapping: typeTest((value) => isDict(value) || value instanceof LazyDict),
  iterable: lazy(define(asIs, {}, isIterable)),
  sequence: typeTest(isIterable),
  callable: typeTest((value) => value instanceof Callable),
  escaped: define(asIs, {}, (value, _, { templar }) => wasJustEscaped(value, templar)),
  nan,
  isnan: nan,
  lower: define(str, {}, (text) => callMethod(text, 'islower') === true),
  upper: define(str, {}, (text) => callMethod(text, 'isupper') === true),
  truthy: truth(true),
  falsy: truth(false),
  all: define(iterate, {}, (items) => items.every(isTruthy)),
  any: define(iterate, {}, (items) => items.some(isTruthy)),

  '==': eq,
  eq,
  equalto: eq,
  '!=': ne,
  ne,
  '<': lt,
  lt,
  lessthan: lt,
  '<=': le,
  le,
  '>': gt,
  gt,
  greaterthan: gt,
  '>=': ge,
  ge,
  sameas: acceptsUndefined(against((value, other) => value === other)),
  in: lazy(define(asIs, { seq: param.value() }, (value, { seq }) => contains(seq, value))),
  contains: lazy(against(contains)),
  subset,
  issubset: subset,
  superset,
  issuperset: superset,
  odd: define(asIs, {}, (value) => leaves(value, 2, 1)),
  even: define(asIs, {}, (value) => leaves(value, 2, 0)),
  divisibleby: define(asIs, { num: param.value() }, (value, { num }) => leaves(value, num, 0)),

  match: define(str, PATTERN, (text, args, call) => matches(text, args, 'match', call)),
  search: define(str, PATTERN, (text, args, call) => matches(text, args, 'search', call)),
  regex: define(str, { ...PATTERN, match_type: param.choice('search', 'match', 'fullmatch') }, (text, args, call) =>
    matches(text, args, args.match_type, call),
  ),
  version: versionTest,
  version_compare: versionTest,
  uri: define(asIs, SCHEMES, (value, { schemes }) => isUri(value, schemes)),
  urn: define(asIs, {}, (value) => isUri(value, ['urn'])),
  url: define(asIs, SCHEMES, (value, { schemes }) => {
    if (!isUri(value, schemes)) return false;
    const { scheme, netloc } = splitUrl(value);
    return netloc !== '' || scheme === 'file';
  }),

  failed,
  failure: failed,
  succeeded,
  success: succeeded,
  successful: succeeded,
  changed,
  change: changed,
  skipped,
  skip: skipped,
  unreachable: flag('unreachable'),
  reachable: flag('unreachable', false),
  timedout: define(asDict, {}, (result) => says(result.get('timedout'), 'period')),
  started: progress('started'),
  finished: progress('finished'),

  abs,
  is_abs: abs,
  directory,
  is_dir: directory,
  file,
  is_file: file,
  link,
  is_link: link,
  mount,
  is_mount: mount,
  same_file: sameFile,
  is_same_file: sameFile,
  exists: ofPath((path) => statOf(path) !== undefined),
  link_exists: ofPath((path) => lstatOf(path) !== undefined),
  vault_encrypted: define(
    asIs,
    {},
    (value, _, { templar }) => typeof value === 'string' && (templar.host.cameFromVault?.(value) ?? false),
  ),
  vaulted_file: ofPath((path) => readBytes(path).toString('latin1', 0, VAULT_MARK.length) === VAULT_MARK),
};
