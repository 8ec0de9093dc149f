// Takes secrets out of values. One that holds none comes back as it is.
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../../data/value.ts';
import { MASK, type Secrets } from './secrets.ts';

/** The keys that give a result, a diff or an object its shape. A mask there would break it, and point the secret out. */
const OWN_KEYS: ReadonlySet<Key> = new Set([
  ...['changed', 'failed', 'skipped', 'skip_reason', 'results', 'invocation', 'module_args', 'ansible_facts'],
  ...['ansible_loop', 'ansible_loop_var', 'ansible_index_var', 'censored'],
  ...['before', 'after', 'before_header', 'after_header', 'prepared'],
  ...['apiVersion', 'metadata', 'namespace', 'annotations', 'labels', 'status', 'stringData'],
]);

/** `key` is the one that the value lies under. */
export function maskValue(value: Value, secrets: Secrets, key = ''): Value {
  if (typeof value === 'string') return isSecretWord(value, key, secrets) ? MASK : secrets.mask(value);
  if (isList(value)) return maskList(value, secrets, key);
  if (isDict(value)) return maskDict(value, secrets);
  return maskScalar(value, secrets);
}

/** A number or a date is masked whole. */
function maskScalar<Scalar extends Value>(value: Scalar, secrets: Secrets): Scalar | string {
  if (value === null || typeof value === 'boolean') return value;
  const text = str(value);
  return secrets.mask(text) === text ? value : MASK;
}

/** A message that is the word and no more counts too, and so does `debug: var=login.user`. */
const isSecretWord = (text: string, key: string, secrets: Secrets): boolean =>
  secrets.isSecretWord(text) &&
  (key === 'msg' || secrets.isSecretWord(text, key) || secrets.isSecretWord(text, /\w+(?=\W*$)/.exec(key)?.[0] ?? ''));

/** A module's result, even a registered one, has the module's own keys. */
const isResult = (dict: Dict): boolean => typeof dict.get('changed') === 'boolean';

export function maskDict(dict: Dict, secrets: Secrets, hasOwnKeys = isResult(dict)): Dict {
  const masked = new Map<Key, Value>();
  let isSame = true;
  for (const [key, item] of dict) {
    const shownKey = hasOwnKeys && /^[a-z_]+\d*$/.test(str(key)) ? key : maskKey(key, secrets);
    // `dict2items` moves a value's key beside it.
    const name = key === 'value' ? (dict.get('key') ?? key) : key;
    const shown = maskValue(item, secrets, typeof name === 'string' ? name : '');
    masked.set(shownKey, shown);
    isSame &&= shownKey === key && Object.is(shown, item);
  }
  return isSame ? dict : masked;
}

export const maskKey = (key: Key, secrets: Secrets): Key =>
  typeof key !== 'string' ? maskScalar(key, secrets) : OWN_KEYS.has(key) ? key : secrets.mask(key);

export const isLine = (item: Value): item is string => typeof item === 'string' && !item.includes('\n');

/** A secret with several lines leaves a mask on each. */
export const maskLines = (lines: readonly string[], secrets: Secrets): string[] =>
  secrets.mask(lines.join('\n'), (secret) => secret.replace(/[^\n]+/g, MASK)).split('\n');

/** Lines are masked as one text, since `stdout_lines` may hold a secret that has several. */
function maskList(list: List, secrets: Secrets, key: string): List {
  const masked = list.every(isLine)
    ? maskLines(list, secrets).map((line) => (isSecretWord(line, key, secrets) ? MASK : line))
    : list.map((item) => maskValue(item, secrets, key));
  // A tuple is known by its identity.
  return list.every((item, at) => Object.is(item, masked[at])) ? list : masked;
}
