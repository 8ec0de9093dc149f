// Python's two ways to fill in a string.
import { repr, str } from '../../data/python.ts';
import { type Dict, int, isDict, isFloat, isList, type List, numberOf, type Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { asInteger, asNumber } from './arguments.ts';
import { refuse, wrongType } from './errors.ts';
import { formatValue, formatWithSpec, type Spec } from './format-spec.ts';

const CONVERSIONS: Readonly<Record<string, (value: Value) => string>> = {
  s: str,
  r: repr,
  a: (value) => repr(value).replace(/[^\0-\x7f]/gu, escapeCharacter),
};

function escapeCharacter(character: string): string {
  const hex = character.codePointAt(0)?.toString(16) ?? '';
  return hex.length <= 2 ? `\\x${hex}` : hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}

const PERCENT_FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;

/** `format % args`. A list is the arguments; a dict is one argument, and also answers `%(name)s`. */
export function percentFormat(format: string, args: List | Dict): string {
  const positional = isDict(args) ? [args] : args;
  let used = 0;
  const next = (): Value =>
    used < positional.length ? (positional[used++] ?? null) : refuse('not enough arguments for format string');
  const named = (key: string): Value => memberOf(isDict(args) ? args : refuse('format requires a mapping'), key);
  const amount = (text: string): number => (text === '*' ? asInteger(next(), '`*`') : Number(text));

  const fill = (
    field: string,
    key: string | undefined,
    flags: string,
    size: string,
    places: string | undefined,
    type: string,
  ) => {
    if (field === '%%') return '%';
    const width = amount(size);
    const precision = places === undefined ? undefined : amount(places);
    const spec = { width: Math.abs(width), precision, type, align: flags.includes('-') || width < 0 ? '<' : '>' };
    return percentField(key === undefined ? next() : named(key), spec, flags);
  };
  const text = format.replace(PERCENT_FIELD, fill);
  return isDict(args) || used === args.length ? text : refuse('not all arguments converted during string formatting');
}

function percentField(value: Value, spec: Spec, flags: string): string {
  const { type } = spec;
  const convert = CONVERSIONS[type];
  if (convert) return formatWithSpec(convert(value), { ...spec, type: 's' });
  if (type === 'c') return formatWithSpec(value, typeof value === 'string' ? { ...spec, type: 's' } : spec);
  if (!/[diuoxXeEfFgG]/.test(type)) refuse(type ? `unsupported format character '${type}'` : 'incomplete format');
  const numeric = {
    ...spec,
    ...(flags.includes('0') && spec.align === '>' ? { fill: '0', align: '=' } : {}),
    sign: ['+', ' '].find((sign) => flags.includes(sign)),
    alternate: flags.includes('#'),
  };
  const number = asNumber(value, `the value for %${type}`);
  if (/[efg]/i.test(type)) return formatWithSpec(value, numeric);
  const decimal = /[diu]/.test(type);
  if (isFloat(value) && !(decimal && Number.isFinite(number))) wrongType(`the value for %${type}`, 'an integer', value);
  const whole = isFloat(value) ? int(BigInt(Math.trunc(number))) : (numberOf(value) ?? 0);
  return formatWithSpec(whole, {
    ...numeric,
    type: decimal ? 'd' : type,
    precision: undefined,
    digits: spec.precision,
  });
}

const BRACE_FIELD = /\{\{|\}\}|\{([^{}!:.[]*)((?:\.\w+|\[[^\]]+\])*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;

/** `format.format(*args, **keywords)`. */
export function braceFormat(format: string, args: List, keywords: Keywords): string {
  let automatic = 0;
  let numbered = false;
  const argument = (name: string): Value => {
    if (/\D/.test(name)) return memberOf(keywords, name);
    const value = args[name === '' ? automatic++ : Number(name)];
    numbered ||= name !== '';
    if (numbered && automatic > 0) refuse('a format string cannot mix {} with numbered fields');
    return value === undefined ? refuse('not enough arguments for format string') : value;
  };
  const fill = (field: string, name: string | undefined, path: string, conversion?: string, spec = ''): string => {
    if (name === undefined) return field.length === 2 ? field.charAt(0) : refuse(`single '${field}' in format string`);
    let value = argument(name);
    for (const [, attribute, key = attribute ?? ''] of path.matchAll(/\.(\w+)|\[([^\]]+)\]/g)) {
      value = memberOf(value, /^\d+$/.test(key) ? Number(key) : key);
    }
    if (conversion) value = (CONVERSIONS[conversion] ?? refuse(`unknown conversion !${conversion}`))(value);
    return formatValue(value, spec.replace(BRACE_FIELD, fill));
  };
  return format.replace(BRACE_FIELD, fill);
}

function memberOf(owner: Value, key: string | number): Value {
  const items = typeof owner === 'string' ? [...owner] : owner;
  const member = isDict(items) ? items.get(key) : isList(items) && typeof key === 'number' ? items[key] : undefined;
  return member === undefined ? refuse(`the format string asks for ${repr(key)}, which is not given`) : member;
}
