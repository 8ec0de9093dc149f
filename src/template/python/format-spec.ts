// Python's `format(value, spec)`, which both `%` and `str.format` come down to.
import { str, typeName } from '../../data/python.ts';
import { floatText, isFloat, numberOf, type Value } from '../../data/value.ts';
import { present } from '../markers.ts';
import { checkTextLength } from '../text.ts';
import { fixed, general, scientific } from './decimal.ts';
import { refuse } from './errors.ts';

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

export function formatValue(value: Value, text: string): string {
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

export function formatWithSpec(value: Value, spec: Spec): string {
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
  return refuse(`that format does not suit a value of type ${typeName(present(value))}`);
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
