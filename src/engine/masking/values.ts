import { equals, str } from '../../data/python.ts';
import { type Dict, isDict, isInt, isList, type Key, type List, type Value } from '../../data/value.ts';
import { MASK, type Secrets } from './secrets.ts';

export function maskValue(value: Value, secrets: Secrets): Value {
  if (typeof value === 'string') return secrets.mask(value);
  if (isList(value)) return maskList(value, secrets);
  if (isDict(value)) return maskDict(value, secrets);
  return isInt(value) && secrets.mask(str(value)) === MASK ? MASK : value;
}

export const maskDict = (dict: Dict, secrets: Secrets): Dict =>
  new Map(Array.from(dict, ([key, item]) => [maskKey(key, secrets), maskValue(item, secrets)]));

const maskKey = (key: Key, secrets: Secrets): Key => (typeof key === 'string' ? secrets.mask(key) : key);

const isLine = (item: Value): item is string => typeof item === 'string' && !item.includes('\n');

/** Lines are masked as one text, since `stdout_lines` may hold a secret that has several. */
function maskList(list: List, secrets: Secrets): List {
  const masked = list.every(isLine)
    ? secrets.mask(list.join('\n'), (secret) => secret.replace(/[^\n]+/g, MASK)).split('\n')
    : list.map((item) => maskValue(item, secrets));
  // A tuple is known by its identity.
  return list.every((item, at) => item === masked[at]) ? list : masked;
}

export function maskDiff(diff: Value, secrets: Secrets): Value {
  if (isList(diff)) return diff.map((item) => maskDiff(item, secrets));
  if (!isDict(diff)) return maskValue(diff, secrets);
  const [before, after] = [diff.get('before'), diff.get('after')];
  const masked = maskDict(diff, secrets);
  if (before === undefined || after === undefined) return masked;
  return new Map([...masked, ['after', maskChange(before, after, secrets)]]);
}

/** Two masks look alike, so a secret that changed says so. */
function maskChange(before: Value, after: Value, secrets: Secrets): Value {
  if (isDict(before) && isDict(after)) {
    const changeOf = (key: Key, item: Value): Value => maskChange(before.get(key) ?? null, item, secrets);
    return new Map(Array.from(after, ([key, item]) => [maskKey(key, secrets), changeOf(key, item)]));
  }
  if (isList(before) && isList(after) && !after.every(isLine)) {
    return after.map((item, at) => maskChange(before[at] ?? null, item, secrets));
  }
  const masked = maskValue(after, secrets);
  const looksUnchanged = !equals(before, after) && equals(maskValue(before, secrets), masked);
  return looksUnchanged ? markedAsChanged(masked) : masked;
}

function markedAsChanged(masked: Value): Value {
  if (isList(masked)) return masked.map(markedAsChanged);
  return typeof masked === 'string' ? masked.replaceAll(MASK, `${MASK} (changed)`) : masked;
}
