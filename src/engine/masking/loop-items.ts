// Finds the secrets in a loop's items before any is shown. No module ever sees an item that is skipped.
import { literalValue, type SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import { isDict, isList, type List, type Value } from '../../data/value.ts';
import { isCredentialKey, type Secrets } from './secrets.ts';

/** Deep enough for a Secret among the objects of a registered result. */
const DEPTH = 4;

/** A template that gives a variable or a part of one and no more, as `{{ item.login['word'] | b64encode }}` does. */
const REFERENCE =
  /^\{\{\s*(\w+(?:\.\w+|\[['"][\w-]+['"]\])*)\s*(?:\|\s*(?:b64encode|string|trim|default\(.*\))\s*)*\}\}$/;

interface Use {
  /** The way into an item. */
  readonly path: readonly string[];
  /** The key that the task puts it under. */
  readonly key: string;
}

/** `name` is the loop's variable, and `args` are the task's arguments as written. */
export function addSecretsOfItems(items: List, name: string, args: readonly SourceNode[], secrets: Secrets): void {
  const uses = args.flatMap((node) => secretUses(literalValue(node), name, '', false, false));
  for (const item of items) {
    secrets.addFoundIn(item, DEPTH);
    addCredentials(item, secrets, DEPTH);
    for (const { path, key } of uses) secrets.addAll(path.reduce(memberOf, item), key);
  }
}

const memberOf = (value: Value, key: string): Value =>
  (isDict(value) ? value.get(key) : isList(value) ? value[Number(key)] : null) ?? null;

/** In a playbook's own data, a key `secret` mostly holds the name of one. */
const holdsCredential = (key: string): boolean => key !== 'secret' && isCredentialKey(key);

function addCredentials(value: Value, secrets: Secrets, depth: number): void {
  if (depth === 0) return;
  if (isList(value)) for (const item of value) addCredentials(item, secrets, depth - 1);
  if (!isDict(value)) return;
  for (const [key, item] of value) {
    if (typeof item !== 'string') addCredentials(item, secrets, depth - 1);
    else if (holdsCredential(str(key === 'value' ? (value.get('key') ?? key) : key))) secrets.add(item);
  }
}

/** The parts of an item that the arguments put into a Secret's data, or under a credential's key. */
function secretUses(written: Value, name: string, key: string, inSecret: boolean, inData: boolean): Use[] {
  if (isList(written)) return written.flatMap((item) => secretUses(item, name, key, inSecret, inData));
  if (isDict(written)) {
    const isSecret = written.has('kind') ? /^secrets?$/i.test(str(written.get('kind') ?? '')) : inSecret;
    return [...written].flatMap(([member, item]) =>
      secretUses(item, name, str(member), isSecret, inData || (isSecret && /^(?:data|stringData)$/.test(str(member)))),
    );
  }
  if (typeof written !== 'string' || !(inData || holdsCredential(key))) return [];
  const [variable, ...path] = REFERENCE.exec(written)?.[1]?.match(/[\w-]+/g) ?? [];
  return variable === name ? [{ path, key }] : [];
}
