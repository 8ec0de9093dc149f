// The syntax of helm's `--set` flags, such as `image.tag=1.2,hosts[0]=a\,b,ports={80,443}`.
import { RunbookError } from '../../../data/errors.ts';
import { loadJson } from '../../../data/json.ts';
import { int, isDict, isInt, isList, type Value } from '../../../data/value.ts';

/** Keys, and indexes into lists. */
type Path = readonly (string | number)[];

export interface Assignment {
  readonly path: Path;
  readonly value: Value;
}

/** Helm's own limits. */
const LARGEST_INDEX = 65_536;
const LONGEST_PATH = 30;

const KEY = /((?:\\.|[^\\=,.[])+)((?:\[\d+\])*)([.=])/sy;
const TEXT = /((?:\\.|[^\\,])*)(?:,|$)/sy;
const LIST = /\{((?:\\.|[^\\}])*)\},?/sy;
const JSON_TOKEN = /"(?:\\.|[^\\"])*"|[^"]/sy;

const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');

/** What `--set` makes of a word. */
export function parseSetValue(text: string): Value {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (/^null$/i.test(text)) return null;
  const number = /^(0|[-+]\d+|[1-9]\d*)$/.test(text) ? BigInt(text) : undefined;
  return number !== undefined && BigInt.asIntN(64, number) === number ? int(number) : text;
}

/** `convert` gives the value of each word. With none, the values are JSON. */
export function parseAssignments(text: string, convert?: (word: string) => Value): Assignment[] {
  let at = 0;
  const take = (token: RegExp): RegExpExecArray | undefined => {
    token.lastIndex = at;
    const match = token.exec(text) ?? undefined;
    if (match) at = token.lastIndex;
    return match;
  };
  // The text is left out, because it may hold a password.
  const fail = (expected: string): never => {
    throw new RunbookError('argument', `set_values: expected ${expected} at character ${at + 1}`, {
      hint: 'write name=value, with a backslash before a comma in the value',
    });
  };
  const readPath = (): Path => {
    const [, key = '', brackets = '', next] = take(KEY) ?? fail('a name and `=`');
    const indexes = Array.from(brackets.matchAll(/\d+/g), Number);
    if (indexes.some((index) => index > LARGEST_INDEX)) fail(`an index of at most ${LARGEST_INDEX}`);
    return [unescaped(key), ...indexes, ...(next === '.' ? readPath() : [])];
  };
  const readWords = (valueFor: (word: string) => Value): Value => {
    if (text[at] !== '{') return valueFor(unescaped((take(TEXT) ?? fail('a value'))[1] ?? ''));
    const [, items = ''] = take(LIST) ?? fail('a list that ends with `}`');
    return Array.from(`${items},`.matchAll(/((?:\\.|[^\\,])*),/gs), ([, item = '']) => valueFor(unescaped(item)));
  };
  const readJson = (): Value => {
    let json = '';
    for (let depth = 0; at < text.length; ) {
      const [token] = take(JSON_TOKEN) ?? fail('JSON');
      if (token === ',' && depth === 0) break;
      depth += Number('[{'.includes(token)) - Number(']}'.includes(token));
      json += token;
    }
    return json.trim() ? loadJson(json) : null;
  };

  const assignments: Assignment[] = [];
  while (at < text.length) {
    const path = readPath();
    if (path.length > LONGEST_PATH) fail(`a name of at most ${LONGEST_PATH} parts`);
    assignments.push({ path, value: convert ? readWords(convert) : readJson() });
  }
  return assignments;
}

/** A copy of `target` that has the value at the path. A list is filled up with nulls. */
export function assign(target: Value, { path: [step, ...path], value }: Assignment): Value {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const dict = new Map(isDict(target) ? target : []);
    return dict.set(step, assign(dict.get(step) ?? null, { path, value }));
  }
  const old = isList(target) ? target : [];
  const list = Array.from({ length: Math.max(old.length, step + 1) }, (_, index) => old[index] ?? null);
  return list.with(step, assign(list[step] ?? null, { path, value }));
}

const valueAt = (root: Value | undefined, path: Path): Value | undefined =>
  path.reduce(
    (holder, step) => (isList(holder) ? holder[Number(step)] : isDict(holder) ? holder.get(step) : undefined),
    root,
  );

/** Helm reads every number in a values file as a float, so integers are passed again with `--set`, unless overridden. */
export function integerFlags({ path, value }: Assignment, values: Value): string[] {
  if (isList(value))
    return value.flatMap((item, index) => integerFlags({ path: [...path, index], value: item }, values));
  if (!isInt(value) || valueAt(values, path) !== value) return [];
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step.replace(/[\\=,.[]/g, '\\$&')}`));
  return [`--set=${steps.join('').slice(1)}=${value}`];
}
