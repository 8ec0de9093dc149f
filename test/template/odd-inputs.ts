// Generates templates that give odd values to every filter, test, method, operator and function.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { builtinNames } from '../../src/template/inspect.ts';
import {
  DICT_METHODS,
  LIST_METHODS,
  MUTATING_DICT_METHODS,
  MUTATING_LIST_METHODS,
} from '../../src/template/methods/collections.ts';
import { DATETIME_METHODS, DELTA_METHODS, FLOAT_METHODS, INTEGER_METHODS } from '../../src/template/methods/index.ts';
import { TEXT_METHODS } from '../../src/template/methods/strings.ts';

export const VARS = String.raw`
nan: .nan
inf: .inf
nul: "a\0b"
lone: "\ud800\udcff\udcff"
day: 2024-02-29
moment: 9999-12-31T23:59:59+01:00
lazy: {a: "{{ 1 }}", b: {c: "{{ [1] }}"}}
broken: {a: "{{ missing }}", b: "{{ 1 / 0 }}"}
`;

const words = (text) => text.trim().split(/\s+/);

const NUMBERS = words(`0 1 2 3 37 (-1) (-7) (2**31) (2**53) (-(2**64)) (10**400) (-(10**400)) true false
  0.0 (-0.0) 0.5 (-2.5) 1e308 5e-324 nan inf (-inf)`);
const TEXTS =
  words(String.raw`'' 'a' 'a,b' '1' '-1' '1e999' ('9'*400) 'é😀' nul lone '\' '(' '[z-a]' '*' '%' '%s' '%*.*f'
  '%c' '%d' '{' '{}' '{:c}' '{0[0]:9.0%}' '%Y%j' '/' '..' 'constructor' '__proto__' 'utf-16-be' 'shake128' 'upper'`);
const LISTS = words(`[] [1,'a',none] [3,1,2] ['b','a'] [[]] [[1,2],[3]] (1,2) [nan,inf] [10**400,0.5] [{'a':1},{}]
  [missing] [omit] [lazy,broken] [day,moment,range]`);
const DICTS = words(`{} {'a':1} {1:2,none:3,'a':[]} {'a':missing} {'a':omit} {nan:inf} {'':''} lazy broken`);
const DATES = words('day moment now() moment.replace(year=1,month=1,day=1)');
const DURATIONS = words('(day-day) (now()-now().replace(year=4))');
const OTHERS = words(`none missing omit (1/0)|default(1) range ''.upper namespace(a=1) cycler(1) self`);
export const VALUES = [...NUMBERS, ...TEXTS, ...LISTS, ...DICTS, ...DATES, ...DURATIONS, ...OTHERS, '(1 if false)'];

const value = fc.constantFrom(...VALUES);
const args = fc.array(value, { maxLength: 3 }).map((values) => `(${values})`);
const joined = (...parts) => fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)));
const expression = (...parts) => joined('{{ ', ...parts, ' }}').map((pieces) => pieces.join(''));

const methods = (owners, ...tables) =>
  tables.flatMap(Object.keys).map((name) => expression('(', fc.constantFrom(...owners), `).${name}`, args));

/** Text in one of the small languages that filters read, put together from pieces of that language. */
const textOf = (pieces) =>
  fc.array(fc.constantFrom(...words(pieces), ' '), { maxLength: 7 }).map((chosen) => `'${chosen.join('')}'`);

const pattern =
  textOf(String.raw`a . ( ) (?: (?P<n> (?P=n) (?i) (?x) (?i: (?<= (?# (?( [ ] [^ - ^ $ | * + ? { } {2} {2,1}
  {99999999999} , \\ \1 \9 \b \W \x \x41 \u12 \U00110000 \UFFFFFFFF \N{ \777 \g<n> \g<9> \g< 😀`);
const format = textOf('% %( a ) s d c x e g f r * . - 0 # 9 999999999999 { } : ! [ ] , _ < = n 😀');
const timeFormat = textOf('% %Y %m %d %j %U %w %G %V %u %z %Z %f %H %I %p %b %c %s %y %- ( [ * 1');
const time = textOf('0 1 12 31 53 99 366 0000 9999 + - : Z UTC Jan PM');
const query = textOf(
  'a @ * . [ ] [] [? ( ) { } : , | & ! == < ` ` " 0 -1 99999999999999999999 sort_by( sum( abs( merge(',
);
const serialized = textOf(
  '{ } [ ] : , " - ? a 1 1e999 .nan 0x_ 0b_ 2024-13-01 &x *x <<: !!int !!set !!binary !vault --- |',
);
const version = textOf('0 1 99999999999999999999 . - + ! a rc post dev v é');

/** Its usual number of rounds takes seconds. */
const isSlow = (text) => text.includes('password_hash');

/** One generator for each thing that a template can call. */
export const CALLS = [
  ...builtinNames('filter').flatMap((name) => (isSlow(name) ? [] : expression(value, ` | ${name}`, args))),
  expression(value, ' | password_hash(rounds=1000, ', fc.constantFrom('hashtype=', 'salt=', 'salt_size='), value, ')'),
  ...builtinNames('test').map((name) =>
    expression('[', value, `] | select('${name}', *[`, fc.oneof(value, fc.constant('')), '])'),
  ),
  ...methods(TEXTS, TEXT_METHODS),
  ...methods(LISTS, LIST_METHODS, MUTATING_LIST_METHODS),
  ...methods(DICTS, DICT_METHODS, MUTATING_DICT_METHODS),
  ...methods(NUMBERS, INTEGER_METHODS, FLOAT_METHODS),
  ...methods(DATES, DATETIME_METHODS),
  ...methods(DURATIONS, DELTA_METHODS),
  ...words('+ - * / // % ** ~ == < in and').map((operator) => expression(value, ` ${operator} `, value)),
  ...words('- + not').map((operator) => expression(`${operator} `, value)),
  ...words('range dict namespace cycler joiner now undef lookup').map((name) => expression(name, args)),
  expression('(', value, ')[', value, ']'),
  expression('(', value, ')[', value, ':', value, ':', value, ']'),
  expression('dict(*', value, ', **', value, ')'),
  ...['for a, b in', 'include', 'extends', 'set a, b ='].map((tag) =>
    value.map((odd) => `{% ${tag} ${odd} %}${tag.startsWith('for') ? '{% endfor %}' : ''}`),
  ),
  expression("'aA1\\n' | regex_replace(", pattern, ', ', pattern, ')'),
  expression("'aA1' | regex_search(", pattern, ', ', pattern, ')'),
  expression("'aA1' is match(", pattern, ', true, true)'),
  expression(format, ' % ', value),
  expression(format, ' | format(', value, ', ', value, ')'),
  expression("('{:' ~ ", format, " ~ '}').format(", value, ')'),
  expression(format, '.format(', value, ', a=', value, ')'),
  expression(time, ' | to_datetime(', timeFormat, ')'),
  expression(timeFormat, ' | strftime(', value, ')'),
  expression(value, ' | json_query(', query, ')'),
  expression(serialized, fc.constantFrom(' | from_yaml', ' | from_json'), ' | to_yaml'),
  expression(
    version,
    ' is version(',
    version,
    ', version_type=',
    fc.constantFrom("'loose'", "'semver'", "'pep440'"),
    ')',
  ),
  expression(pattern, ' | fileglob'),
];

const RECORDED = 'test/conformance/templating';
const LITERAL = /'[^']*'|"[^"]*"|\b(?:\d+(?:\.\d+)?|true|false|none)\b/gi;

const recorded = readdirSync(RECORDED)
  .sort()
  .flatMap((name) => readFileSync(`${RECORDED}/${name}`, 'utf8').trim().split('\n'))
  .map((line) => JSON.parse(line).template)
  .filter((template) => template.match(LITERAL) && !isSlow(template));

/** A recorded case with one literal replaced. Its other arguments are valid, so it gets further than random ones. */
export const ALTERED_CASE = fc.tuple(fc.constantFrom(...recorded), fc.nat(), value).map(([template, choice, odd]) => {
  const literals = [...template.matchAll(LITERAL)];
  const { 0: literal, index } = literals[choice % literals.length];
  return template.slice(0, index) + odd + template.slice(index + literal.length);
});
