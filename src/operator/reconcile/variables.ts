// The extra variables that a resource gives its run.
import { nodeOf } from '../../data/node.ts';
import { Origin } from '../../data/origin.ts';
import { isJsonObject, toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import type { KubeObject } from '../../kube/types.ts';
import { labelOf } from '../../resources/status.ts';
import type { Binding } from '../../template/contracts.ts';
import { snakeCase } from '../config/snake-case.ts';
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
