// The values that a failed condition read, as short texts. Nobody asked to print them, so more is hidden than elsewhere.

import { RunbookError } from '../../data/errors.ts';
import { whyUnprintable } from '../../data/limits.ts';
import { isNode, literalValue, type SourceNode } from '../../data/node.ts';
import { repr, str } from '../../data/python.ts';
import { isDict, isList, type Value } from '../../data/value.ts';
import type { Reads } from '../../template/api.ts';
import { LazyDict, TemplateObject, Undefined } from '../../template/markers.ts';
import { definedVariables, type Place } from '../variables/place.ts';
import { isCredentialKey, MASK } from './secrets.ts';
import { maskValue } from './values.ts';

const MOST_READS = 8;
const LONGEST_TEXT = 160;
const MAY_BE_SECRET = /pass(?!ed)|pwd|secret|token|credential|private|(?:_|api)key/i;

export function describeReads(reads: Reads, place: Place): Map<string, string> {
  const { secrets, options } = place.run;
  const masked = (path: string, value: Value): Value => {
    if (readsHidden(path, place)) return MASK;
    if (options.showSecrets) return value;
    secrets.addFoundIn(value, 4);
    return maskValue(withoutCredentials(value, MAY_BE_SECRET.test(path)), secrets, path);
  };
  const shown = [...reads].filter(([, value]) => !(value instanceof TemplateObject)).slice(-MOST_READS);
  return new Map(
    shown.map(([path, value]) => [
      options.showSecrets ? path : secrets.mask(path),
      describe(value, (each) => masked(path, each)),
    ]),
  );
}

/** Whether an expression names a variable that a task with `no_log` has set, itself or through other variables. */
export function readsHidden(expression: string, place: Place): boolean {
  const { hiddenByNoLog } = place.run;
  if (hiddenByNoLog.size === 0) return false;
  const variables = definedVariables(place);
  const words = new Set(expression.match(/\w+/g));
  for (const word of words) {
    if (hiddenByNoLog.has(word)) return true;
    const binding = variables.get(word);
    if (isNode(binding)) for (const inner of expressionsIn(binding).match(/\w+/g) ?? []) words.add(inner);
  }
  return false;
}

export const expressionsIn = (node: SourceNode): string => str(literalValue(node)).match(/\{[{%].*[%}]\}/s)?.[0] ?? '';

/** It is masked before it is cut, since half of a secret would not be recognised. */
function describe(value: Value, mask: (value: Value) => Value): string {
  if (value instanceof Undefined) return 'undefined';
  // Rendering the members that the condition did not read could run lookups.
  if (value instanceof LazyDict) return 'a mapping';
  try {
    const text = whyUnprintable(value) ? '(too large to show)' : repr(mask(value));
    const size = isList(value) ? ` (${value.length} items)` : '';
    return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…${size}` : text;
  } catch (error) {
    if (error instanceof RunbookError) return 'a value with an undefined member';
    throw error;
  }
}

function withoutCredentials(value: Value, isSecret: boolean): Value {
  if (isList(value)) return value.map((item) => withoutCredentials(item, isSecret));
  if (!isDict(value)) return isSecret && value !== null && value !== '' && typeof value !== 'boolean' ? MASK : value;
  return new Map(
    Array.from(value, ([key, item]) => [key, withoutCredentials(item, isSecret || isCredentialKey(str(key)))]),
  );
}
