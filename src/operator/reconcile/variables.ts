// The extra variables that a resource gives its run.

import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nodeOf } from '../../data/node.ts';
import { Origin } from '../../data/origin.ts';
import { isJsonObject, toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import type { KubeObject, Target } from '../../kube/types.ts';
import { labelOf } from '../../resources/status.ts';
import type { Binding } from '../../template/api.ts';
import type { Watch } from '../config/watches.ts';

type Warn = (message: string) => void;

export function variablesOf(
  object: KubeObject,
  watch: Pick<Watch, 'group' | 'kind' | 'snakeCaseParameters' | 'markUnsafe'>,
  warn: Warn,
): Map<string, Binding> {
  const spec = toValue(isJsonObject(object.spec) ? object.spec : {});
  const origin = new Origin({ name: `<${labelOf(object)}>`, text: '' });
  const bind = (value: Value): Binding => (watch.markUnsafe ? value : nodeOf(value, origin));

  const variables = new Map<string, Binding>();
  for (const [key, value] of watch.snakeCaseParameters ? convertKeys(spec, 'spec', warn) : spec) {
    const name = str(key);
    if (!name.startsWith('ansible_')) variables.set(name, bind(value));
    else warn(`the variable \`${name}\` from spec is ignored: a resource may not set \`ansible_*\` variables`);
  }
  const { name = '', namespace = '' } = object.metadata;
  const whole = `_${watch.group}_${watch.kind.toLowerCase()}`.replace(/[.-]/g, '_');
  return variables
    .set('ansible_operator_meta', toValue({ name, namespace }))
    .set(whole, bind(toValue({ ...object, spec })))
    .set(`${whole}_spec`, bind(spec));
}

function convertKeys(dict: Dict, path: string, warn: Warn): Dict {
  const converted = new Map<string, Value>();
  const sources = new Map<string, string>();
  for (const [key, value] of dict) {
    const [name, place] = [snakeCase(str(key)), `${path}.${str(key)}`];
    if (sources.has(name)) warn(`${sources.get(name)} and ${place} both become \`${name}\`; the second is used`);
    sources.set(name, place);
    converted.set(name, convert(value, place, warn));
  }
  return converted;
}

function convert(value: Value, path: string, warn: Warn): Value {
  if (isList(value)) return value.map((item, index) => convert(item, `${path}[${index}]`, warn));
  return isDict(value) ? convertKeys(value, path, warn) : value;
}

const folderIn = (root: string, { resource: { group, version, kind }, namespace = '', name }: Target): string =>
  join(root, 'ansible-operator', 'runner', group, version, kind, namespace, name);

/** Where ansible-operator keeps an object's runs. */
export const runnerFolder = (target: Target): string => folderIn(tmpdir(), target);

/** No such file is written. Roles read their own group, version and kind from the parts of its path. */
export function inventoryVariables(target: Target): Map<string, string> {
  const folder = join(folderIn('/tmp', target), 'inventory');
  return new Map([
    ['inventory_dir', folder],
    ['inventory_file', join(folder, 'hosts')],
  ]);
}

const ACRONYMS = ['HTTP', 'URL', 'IP'];

const isCapital = (character = ''): boolean => /^[A-Z]$/.test(character);
const isSmall = (character = ''): boolean => /^[a-z]$/.test(character);

function setApart(key: string, acronym: string): string {
  const start = key.indexOf(acronym);
  if (start < 0) return key;
  const word = key[start + acronym.length] === 's' ? `${acronym}S` : acronym;
  const rest = key.slice(start + word.length);
  return `${key.slice(0, start)}${start === 0 && rest ? '' : '_'}${word}${rest && `_${rest}`}`;
}

function wordsOf(text: string): string[] {
  const words: string[] = [];
  let word = '';
  for (let at = 0; at < text.length; at += 1) {
    const [character, next] = [text.charAt(at), text[at + 1]];
    if (' _-'.includes(character)) {
      words.push(word);
      word = '';
    } else if (word && isCapital(character) && isSmall(next)) {
      words.push(word);
      word = character;
    } else if (word && isSmall(character) && isCapital(next)) {
      words.push(word + character);
      word = '';
    } else word += character;
  }
  return [...words, word];
}

/** As ansible-operator converts a spec's keys. Roles depend on its quirks, such as `hostIPC` to `host_ip_c`. */
export function snakeCase(key: string): string {
  const spaced = key.replace(/([a-zA-Z])(\d+)([a-zA-Z]\d+)/g, '$1 $2 $3').replace(/^ +|(?<! ) +$/g, '');
  const words = wordsOf(ACRONYMS.reduce(setApart, spaced)).map((word) => word.toLowerCase());
  const isPrefixed = isCapital(spaced[0]) && !ACRONYMS.some((acronym) => acronym.toLowerCase() === words[0]);
  return (isPrefixed ? '_' : '') + words.join('_');
}
