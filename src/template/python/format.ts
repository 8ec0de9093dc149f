// Python's `%` and `str.format`.
import { escapeCharacter, repr, str, typeName } from '../../data/python.ts';
import {
  type Dict,
  floatText,
  int,
  isDict,
  isFloat,
  isList,
  type List,
  numberOf,
  type Value,
} from '../../data/value.ts';
import type { Keywords } from '../api.ts';
import { requireDefined } from '../markers.ts';
import { checkTextLength } from '../text.ts';
import { asInteger, asNumber } from './arguments.ts';
import { fixed, general, scientific } from './decimal.ts';
import { refuse, wrongType } from './errors.ts';

const CONVERSIONS: Readonly<Record<string, (value: Value) => string>> = {
  s: str,
  r: repr,
  a: (value) => repr(value).replace(/[^\0-\x7f]/gu, escapeCharacter),
};

const PERCENT_FIELD = /%(?:\(([^)]*)\)|\([^)]*$)?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;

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

// Python's `format(value, spec)`, which both `%` and `str.format` come down to.

export interface Spec {
  readonly fill?: string | undefined;
  readonly align?: string | undefined;
  readonly sign?: string | undefined;
  readonly alternate?: boolean;
  readonly width: number;
  readonly grouping?: string | undefined;
  readonly precision?: number | undefined;
  /** The least number of digits of an integer, as in `%.3d`. */
  readonly digits?: number | undefined;
  readonly type: string;
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?([bcdeEfFgGnosxX%])?$/su;
const BASES: Readonly<Record<string, number>> = { '': 10, d: 10, n: 10, b: 2, o: 8, x: 16, X: 16 };

function formatValue(value: Value, text: string): string {
  if (text === '') return str(value);
  const [, fill, align, sign, alternate, zero, width, grouping, precision, type = ''] =
    SPEC.exec(text) ?? refuse(`invalid format specifier '${text}'`);
  return formatWithSpec(value, {
    fill: fill ?? zero,
    align: align ?? (zero && typeof value !== 'string' ? '=' : undefined),
    sign,
    alternate: alternate !== undefined,
    width: Number(width ?? 0),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  });
}

function formatWithSpec(value: Value, spec: Spec): string {
  checkTextLength(Math.max(spec.width, spec.precision ?? 0, spec.digits ?? 0));
  const number = numberOf(value);
  if (typeof value === 'string' && /^s?$/.test(spec.type) && !spec.sign && !spec.grouping && spec.align !== '=') {
    return pad('', spec.precision === undefined ? value : [...value].slice(0, spec.precision).join(''), spec, '<');
  }
  if (number !== undefined && !isFloat(value) && spec.precision === undefined) {
    if (spec.type in BASES) return formatInteger(BigInt(number), spec);
    if (spec.type === 'c' && number >= 0 && number <= 0x10ffff)
      return pad('', String.fromCodePoint(Number(number)), spec);
  }
  if (number !== undefined && (/[efg%]/i.test(spec.type) || (isFloat(value) && /^n?$/.test(spec.type)))) {
    return formatFloat(Number(number), spec);
  }
  return refuse(`that format does not suit a value of type ${typeName(requireDefined(value))}`);
}

function formatInteger(value: bigint, spec: Spec): string {
  const base = BASES[spec.type] ?? 10;
  const prefix = signOf(value < 0n, spec) + (spec.alternate && base !== 10 ? `0${spec.type}` : '');
  const digits = (value < 0n ? -value : value).toString(base).padStart(spec.digits ?? 0, '0');
  return padNumber(prefix, spec.type === 'X' ? digits.toUpperCase() : digits, '', spec, base === 10 ? 3 : 4);
}

function formatFloat(value: number, spec: Spec): string {
  const size = Math.abs(spec.type === '%' ? value * 100 : value);
  const digits = Number.isFinite(size) ? floatDigits(size, spec) : floatText(size);
  const text = (/[EFG]/.test(spec.type) ? digits.toUpperCase() : digits) + (spec.type === '%' ? '%' : '');
  const end = text.search(/\D|$/);
  return padNumber(signOf(value < 0 || Object.is(value, -0), spec), text.slice(0, end), text.slice(end), spec, 3);
}

function floatDigits(size: number, { type, precision, alternate }: Spec): string {
  const withPoint = (text: string) => (alternate ? text.replace(/^(\d+)(e|$)/, '$1.$2') : text);
  const trimmed = (text: string) =>
    alternate ? withPoint(text) : text.replace(/(?:\.0*|(\.\d*[1-9])0*)(e|$)/, '$1$2');
  if (/[f%]/i.test(type)) return withPoint(fixed(size, precision ?? 6));
  if (/e/i.test(type)) return withPoint(scientific(size, precision ?? 6));
  const digits = Math.max(precision ?? 6, 1);
  if (type !== '') return trimmed(general(size, digits));
  return precision === undefined
    ? floatText(size)
    : trimmed(general(size, digits, digits - 1)).replace(/^\d+$/, '$&.0');
}

const signOf = (negative: boolean, { sign }: Spec): string => (negative ? '-' : sign === '-' ? '' : (sign ?? ''));

function padNumber(prefix: string, digits: string, rest: string, spec: Spec, groupSize: number): string {
  if (!spec.grouping) return pad(prefix, digits + rest, spec);
  // Zeros that fill the field are grouped too.
  const room = spec.fill === '0' && spec.align === '=' ? spec.width - prefix.length - rest.length : 0;
  const filled = digits.padStart(room - Math.floor((room - 1) / (groupSize + 1)), '0');
  const groups: string[] = [];
  for (let end = filled.length; end > 0; end -= groupSize) groups.push(filled.slice(Math.max(0, end - groupSize), end));
  return pad(prefix, groups.reverse().join(spec.grouping) + rest, spec);
}

function pad(prefix: string, body: string, spec: Spec, usualAlign = '>'): string {
  const { fill = ' ', align = usualAlign, width } = spec;
  const room = width === 0 ? 0 : Math.max(0, width - [...prefix, ...body].length);
  if (align === '=') return prefix + fill.repeat(room) + body;
  const before = align === '<' ? 0 : align === '^' ? Math.floor(room / 2) : room;
  return fill.repeat(before) + prefix + body + fill.repeat(room - before);
}
