import { RunbookError } from './errors.ts';
import { readJson } from './json-reader.ts';
import { TextBuilder } from './limits.ts';
import { literalValue } from './node.ts';
import { isJsonObject, type Json, toJson } from './plain.ts';
import { repr, sortedEntries } from './python.ts';
import { type Dict, isDict, type Key, type List, PyObject, type Value, WholeFloat } from './value.ts';

/** Python's `json.loads`. */
export const loadJson = (text: string): Value => literalValue(readJson({ name: '<JSON text>', text }));

const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;

/** For the wire: plain objects, with a `bigint` where a number would be rounded. */
export function parseJson(text: string): Json {
  try {
    if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  } catch {
    // Our own reader says where the error is.
  }
  // A page of a list may be as large as the server likes.
  return toJson(literalValue(readJson({ name: '<JSON text>', text }, Number.POSITIVE_INFINITY)));
}

export function stringifyJson(json: Json): string {
  try {
    return JSON.stringify(json);
  } catch {
    return stringifyWithBigints(json);
  }
}

function stringifyWithBigints(json: Json): string {
  if (typeof json === 'bigint') return String(json);
  if (Array.isArray(json)) return `[${json.map(stringifyWithBigints).join(',')}]`;
  if (!isJsonObject(json)) return JSON.stringify(json);
  const members = Object.entries(json).flatMap(([key, item]) =>
    item === undefined ? [] : `${JSON.stringify(key)}:${stringifyWithBigints(item)}`,
  );
  return `{${members.join(',')}}`;
}

export interface JsonOptions {
  /** Spaces, or the text of one level. Without it, all goes on one line. */
  readonly indent?: number | string | null | undefined;
  readonly sortKeys?: boolean | undefined;
  readonly ensureAscii?: boolean | undefined;
  readonly separators?: readonly [item: string, key: string] | undefined;
}

/** Python's `json.dumps`, with its defaults. */
export function dumpJson(value: Value, options: JsonOptions = {}): string {
  const { indent = null, sortKeys = false, ensureAscii = true } = options;
  const step = typeof indent === 'number' ? indentation(indent) : indent;
  const [comma, colon] = options.separators ?? [step === null ? ', ' : ',', ': '];
  const quote = (text: string): string => (ensureAscii ? escapeNonAscii(JSON.stringify(text)) : JSON.stringify(text));
  const keyText = (key: Key): string => quote(typeof key === 'string' ? key : literalText(key));

  const out = new TextBuilder();

  function write(item: Value, margin: string): void {
    if (typeof item === 'string') out.add(quote(item));
    else if (item === null || typeof item !== 'object' || item instanceof WholeFloat) out.add(literalText(item));
    else if (item instanceof PyObject) write(item.toJSON(), margin);
    else writeCollection(item, margin);
  }

  function writeCollection(collection: List | Dict, margin: string): void {
    const inner = margin + (step ?? '');
    const keyed = isDict(collection);
    let isEmpty = true;
    out.add(keyed ? '{' : '[');
    for (const [key, item] of keyed && sortKeys ? sortedEntries(collection) : collection.entries()) {
      out.add((isEmpty ? inner : comma + inner) + (keyed ? keyText(key) + colon : ''));
      write(item, inner);
      isEmpty = false;
    }
    out.add((isEmpty ? '' : margin) + (keyed ? '}' : ']'));
  }

  write(value, step === null ? '' : '\n');
  return out.toString();
}

const WIDEST_INDENT = 1000;

function indentation(width: number): string {
  if (width > WIDEST_INDENT)
    throw new RunbookError('limit', `an indent of ${width} is over the limit of ${WIDEST_INDENT}`);
  return ' '.repeat(Math.max(0, width));
}

function literalText(value: Exclude<Key, string> | WholeFloat): string {
  const isFiniteNumber = value instanceof WholeFloat || Number.isFinite(value);
  return isFiniteNumber ? repr(value) : String(value);
}

const escapeNonAscii = (text: string): string =>
  text.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
