// A wrapper's parameters as a playbook writes them: in snake_case, with Ansible's conversions, and perhaps as templates.
import { toJson } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isInt, isList, type Value } from '../../data/value.ts';
import { choiceFor, convert } from '../../engine/arguments/normalize.ts';
import type { ArgumentFinding } from '../../engine/arguments/validate.ts';
import type { KindDefinition } from '../../resources/declaring/kind.ts';
import { parameterProblems, parametersOf, withDefaults } from '../../resources/declaring/manifest.ts';
import type { ParameterSchema } from '../../resources/declaring/parameters.ts';
import {
  isGiven,
  type ParameterProblem,
  type Path,
  problemText,
  UNKNOWN,
  unknownField,
  type Values,
} from '../../resources/declaring/validation.ts';
import { OMIT } from '../../template/markers.ts';

export const snakeCase = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();

/** Gives the values under the wrapper's own names, and the keys that are no parameter. */
export function readParams(definition: KindDefinition, params: Dict = new Map()) {
  const fields = Object.entries(parametersOf(definition)).filter(([name]) => !definition.libraryOnly?.includes(name));
  const unknownKeys: ParameterProblem[] = [];
  const schema = {
    type: 'mapping',
    fields: Object.fromEntries(fields),
    open: definition.takesOtherParameters,
  } as const;
  const values = readFields(schema, params, [], unknownKeys);
  return { values, unknownKeys };
}

/** Unless the parameters must describe a whole object, only their names are checked. */
export function checkParams(
  definition: KindDefinition,
  params: Dict | undefined,
  isWhole: boolean,
  isNew = false,
): ArgumentFinding[] {
  const { values, unknownKeys } = readParams(definition, params);
  const complete = withDefaults(definition, { name: undefined, namespace: undefined }, values);
  const findingOf = ({ path, message, hint }: ParameterProblem, atKey: boolean): ArgumentFinding => {
    const sentence = path.length === 0 ? message.replace(/`\w+`/g, snakeCase) : problemText({ path, message });
    return { code: 'argument', message: `${definition.kind}: ${sentence}`, hint, path: ['params', ...path], atKey };
  };
  const isExcused = ({ path: [name, ...rest] }: ParameterProblem) =>
    definition.takesPartialParameters && name !== undefined && rest.length === 0 && !isGiven(values[name]);
  const faults = (isWhole ? parameterProblems(definition, complete) : []).filter(
    (problem) => isNew || !isExcused(problem),
  );
  return [
    ...unknownKeys.map((problem) => findingOf(problem, true)),
    ...faults.map((problem) => findingOf({ ...problem, path: asWritten(problem.path, params) }, false)),
  ];
}

function asWritten([step, ...rest]: Path, holder: Value | undefined): Path {
  if (step === undefined) return [];
  if (typeof step === 'number') return [step, ...asWritten(rest, isList(holder) ? holder[step] : undefined)];
  const key = isDict(holder) && holder.has(step) ? step : snakeCase(step);
  return [key, ...asWritten(rest, isDict(holder) ? holder.get(key) : undefined)];
}

function readFields(
  { fields = {}, open }: ParameterSchema,
  given: Dict,
  path: Path,
  unknownKeys: ParameterProblem[],
): Values {
  const names = Object.keys(fields);
  const members = [...given].flatMap(([written, value]) => {
    const key = str(written);
    // Within a parameter, Kubernetes's own spelling works too, so that a piece of a manifest can be pasted in.
    const spellings = names.filter((one) => snakeCase(one) === key || (path.length > 0 && one === key));
    // A field that a wrapper had to rename, such as a Subscription's `spec.name`, answers to its own name too.
    const name = spellings.includes(key)
      ? key
      : (spellings[0] ?? names.find((one) => fields[one]?.path === `spec.${key}`));
    if (name !== undefined) return [[name, read(fields[name], value, [...path, key], unknownKeys)]];
    if (open) return [[key, read(undefined, value, path, unknownKeys)]];
    unknownKeys.push(unknownField(path, key, names.map(snakeCase)));
    return [];
  });
  return Object.fromEntries(members);
}

function read(schema: ParameterSchema | undefined, value: Value, path: Path, unknownKeys: ParameterProblem[]): unknown {
  if (value === OMIT) return UNKNOWN;
  const item = (key: string | number, member: Value) => read(schema?.items, member, [...path, key], unknownKeys);
  if (isList(value)) return value.map((member, index) => item(index, member));
  if (!isDict(value)) return schema && value !== null ? converted(schema, value) : toJson(value);
  if (schema?.fields) return readFields(schema, value, path, unknownKeys);
  return Object.fromEntries([...value].map(([key, member]) => [str(key), item(str(key), member)]));
}

/** Only conversions that lose nothing: `1.10` and `yes` do not become text, since their spelling is gone by now. */
function converted({ type, choices = [], items }: ParameterSchema, value: Value): unknown {
  switch (type) {
    case 'string':
      return choiceFor(value, choices) ?? (isInt(value) ? str(value) : toJson(value));
    case 'integer or string':
      return typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : toJson(value);
    case 'integer':
    case 'number':
      return toJson((typeof value === 'string' ? convert(value, type) : undefined) ?? value);
    case 'boolean':
      return toJson(convert(value, type) ?? value);
    case 'list':
      return items?.type === 'string' && typeof value === 'string' ? convert(value, 'array') : toJson(value);
    default:
      return toJson(value);
  }
}
