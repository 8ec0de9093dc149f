// What Python's built-in functions and operators say of a value.
import { type Dict, floatText, isDict, isList, type Key, numberOf, PyObject, type Value } from './value.ts';

export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int' : 'float';
  if (isList(value)) return 'list';
  return isDict(value) ? 'dict' : value.typeName;
}

export function isTruthy(value: Value): boolean {
  if (value === null || typeof value !== 'object') return Boolean(value) || Number.isNaN(value);
  if (isList(value)) return value.length > 0;
  return isDict(value) ? value.size > 0 : value.isTruthy();
}

export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left === 'string' && typeof right === 'string') return false;
  if (isList(left)) {
    return isList(right) && left.length === right.length && left.every((item, at) => equals(item, right[at] ?? null));
  }
  if (isDict(left)) {
    if (!isDict(right) || left.size !== right.size) return false;
    for (const [key, item] of left) {
      const other = right.get(key);
      if (other === undefined || !equals(item, other)) return false;
    }
    return true;
  }
  return compare(left, right) === 0;
}

/** Negative, zero or positive; NaN if either is `nan`; undefined where Python would raise a TypeError. */
export function compare(left: Value, right: Value): number | undefined {
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  const [a, b] = [numberOf(left), numberOf(right)];
  if (a !== undefined && b !== undefined) return a < b ? -1 : a > b ? 1 : a <= b ? 0 : Number.NaN;
  if (isList(left) && isList(right)) {
    const at = left.findIndex((item, index) => index >= right.length || !equals(item, right[index] ?? null));
    return at < 0 || at >= right.length ? left.length - right.length : compare(left[at] ?? null, right[at] ?? null);
  }
  return left instanceof PyObject ? left.compareTo(right) : undefined;
}

/** Orders by code point, where JavaScript's `<` orders by UTF-16 unit. */
export function compareText(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at += 1;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

/** A dict's entries by key. If the keys are of kinds that have no order, they stay as they are. */
export function sortedEntries(dict: Dict): [Key, Value][] {
  const entries = [...dict];
  const first = entries[0]?.[0] ?? null;
  if (entries.some(([key]) => compare(first, key) === undefined)) return entries;
  return entries.sort(([left], [right]) => compare(left, right) ?? 0);
}

export function str(value: Value): string {
  if (typeof value === 'string') return value;
  return value instanceof PyObject ? value.toString() : repr(value);
}

export function repr(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'string') return quoteText(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return Number.isInteger(value) ? String(value) : floatText(value);
  if (isList(value)) return `[${value.map(repr).join(', ')}]`;
  if (isDict(value)) return `{${Array.from(value, ([key, item]) => `${repr(key)}: ${repr(item)}`).join(', ')}}`;
  return value.repr();
}

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' };

function quoteText(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/(?! )[\\\p{C}\p{Z}]/gu, escapeCharacter).replaceAll(quote, `\\${quote}`);
  return quote + body + quote;
}

export function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return SHORT_ESCAPES[character] ?? `\\${letter}${code.toString(16).padStart(width, '0')}`;
}

const TRUE_WORDS = new Set(['y', 'yes', 'on', '1', 'true', 't']);
const FALSE_WORDS = new Set(['n', 'no', 'off', '0', 'false', 'f']);

/** A boolean as Ansible's options, keywords and settings spell one; undefined if it is neither. */
export function parseBoolean(value: Value): boolean | undefined {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : String(numberOf(value));
  if (TRUE_WORDS.has(word)) return true;
  return FALSE_WORDS.has(word) ? false : undefined;
}
