// Turns arguments as written into what a schema describes: aliases resolved, defaults filled in, types converted.

import { unlessBug } from '../../data/errors.ts';
import { type Environment, expandPath } from '../../data/files.ts';
import { literalValue, ScalarNode } from '../../data/node.ts';
import { Origin } from '../../data/origin.ts';
import { toValue } from '../../data/plain.ts';
import { parseBoolean, str } from '../../data/python.ts';
import { type Dict, isDict, isFloat, isInt, isList, numberOf, PyObject, type Value } from '../../data/value.ts';
import { readYaml } from '../../data/yaml/read.ts';
import { parseKeyValues } from '../../playbook/key-values.ts';
import { isText } from '../../playbook/shapes.ts';
import { OMIT } from '../../template/markers.ts';
import { fieldsUnder, isCredentialKey, secretsUnder } from '../masking/secrets.ts';
import type { OptionSchema, OptionType } from '../schema.ts';

export type Path = readonly (string | number)[];

export interface Normalizing {
  readonly env: Environment;
  /** In preflight `OMIT` stands for a template. Its option is left out, and noted here. */
  readonly templated: Path[];
  addSecret(secret: string, key?: string): void;
}

interface OptionTable {
  /** From each name and alias to the name. */
  readonly names: ReadonlyMap<string, string>;
  readonly defaults: readonly (readonly [string, Value])[];
}

const tables = new WeakMap<OptionSchema, OptionTable>();

export function optionsOf(schema: OptionSchema): OptionTable {
  const known = tables.get(schema);
  if (known) return known;
  const options = Object.entries(schema.properties ?? {});
  const table: OptionTable = {
    names: new Map(
      options.flatMap(([name, option]) => [name, ...(option['x-aliases'] ?? [])].map((key) => [key, name])),
    ),
    defaults: options.flatMap(([name, option]) =>
      option.default === undefined ? [] : [[name, toValue(option.default)]],
    ),
  };
  tables.set(schema, table);
  return table;
}

/** The options that were given, without defaults. */
export function normalizeOptions(
  given: Dict,
  schema: OptionSchema,
  path: Path,
  state: Normalizing,
): Map<string, unknown> {
  const { names } = optionsOf(schema);
  const options = new Map<string, unknown>();
  for (const [key, asGiven] of given) {
    const written = str(key);
    const name = names.get(written);
    const option = name === undefined ? undefined : schema.properties?.[name];
    const value = option?.['x-keeps-blank'] && (asGiven ?? '') === '' ? blankOf(option) : asGiven;
    if (name === undefined || !option) options.set(written, value);
    else if (value === OMIT) state.templated.push([...path, name]);
    // As in Ansible, an alias beats the name.
    else if ((value !== null || option['x-nullable']) && (written !== name || !options.has(name))) {
      options.set(name, normalize(value, option, [...path, name], state));
    }
  }
  return options;
}

const blankOf = ({ type }: OptionSchema): Value => (type === 'array' ? [''] : '');

export function withDefaults(options: ReadonlyMap<string, unknown>, schema: OptionSchema, state: Normalizing) {
  const complete: Record<string, unknown> = Object.fromEntries(options);
  for (const [name, value] of optionsOf(schema).defaults) {
    if (!options.has(name)) complete[name] = normalize(value, schema.properties?.[name] ?? {}, [name], state);
  }
  return complete;
}

function addSecrets(
  given: Value,
  { 'x-secret': isSecret, 'x-secret-keys': keys }: OptionSchema,
  state: Normalizing,
): void {
  if (keys === true) for (const secret of secretsUnder(given, isCredentialKey)) state.addSecret(secret);
  else if (keys) for (const field of fieldsUnder(given, (key) => keys.includes(key))) state.addSecret(...field);
  else if (isSecret && typeof given !== 'object' && typeof given !== 'boolean') state.addSecret(str(given));
}

function normalize(given: Value, schema: OptionSchema, path: Path, state: Normalizing): unknown {
  addSecrets(given, schema, state);
  const types = typeof schema.type === 'string' ? [schema.type] : (schema.type ?? []);
  const type = types.find((candidate) => HAS_TYPE[candidate](given)) ?? types[0];
  if (type === undefined) return given;
  const value = (type === 'string' ? choiceFor(given, schema.enum ?? []) : undefined) ?? convert(given, type);
  // To ajv any class instance is an object, so one that is no dict must not reach it as it is.
  if (value === undefined) return given instanceof PyObject ? given.toJSON() : given;
  if (typeof value === 'string') return schema['x-path'] ? expandPath(value, state.env) : value;
  const { items } = schema;
  if (isList(value) && items) return value.map((item, index) => normalize(item, items, [...path, index], state));
  if (isDict(value) && schema.properties)
    return withDefaults(normalizeOptions(value, schema, path, state), schema, state);
  return value;
}

const HAS_TYPE: Readonly<Record<OptionType, (value: Value) => boolean>> = {
  string: (value) => typeof value === 'string',
  boolean: (value) => typeof value === 'boolean',
  integer: isInt,
  number: (value) => isInt(value) || isFloat(value),
  array: isList,
  object: isDict,
};

function toNumber(value: Value): number | undefined {
  const number = Number(typeof value === 'string' && /^\s*[-+]?[\d.]/.test(value) ? value : numberOf(value));
  return Number.isFinite(number) ? number : undefined;
}

function toDict(value: Value): Value | undefined {
  if (typeof value !== 'string') return isDict(value) ? value : undefined;
  const source = { name: '<argument>', text: value };
  try {
    if (value.trimStart().startsWith('{'))
      return literalValue(readYaml(source) ?? new ScalarNode(null, new Origin(source)));
    const words = new ScalarNode(value.replace(/,\s*(?=[\w.-]+=)/g, ' '), new Origin(source));
    const parsed = isText(words) ? parseKeyValues(words) : undefined;
    return parsed?.rest || !parsed?.options.entries.size ? undefined : literalValue(parsed.options);
  } catch (error) {
    return unlessBug(error);
  }
}

const CONVERSIONS: Readonly<Record<OptionType, (value: Value) => Value | undefined>> = {
  string: str,
  boolean: parseBoolean,
  integer: (value) => (Number.isInteger(toNumber(value)) ? toNumber(value) : undefined),
  number: toNumber,
  array: (value) => {
    if (typeof value === 'string') return value === '' ? [] : value.split(',');
    return isList(value) ? value : numberOf(value) === undefined ? undefined : [str(value)];
  },
  object: toDict,
};

/** As Ansible converts an argument. Undefined if it cannot have that type, which ajv then reports. */
export const convert = (value: Value, type: OptionType): Value | undefined => CONVERSIONS[type](value);

/** YAML reads `yes` as a boolean. Where exactly one choice spells that boolean, it is the one that was meant. */
export function choiceFor(value: Value, choices: readonly unknown[]): string | undefined {
  if (typeof value !== 'boolean') return undefined;
  const spellings = choices
    .filter((choice) => typeof choice === 'string')
    .filter((word) => parseBoolean(word) === value);
  return spellings.length === 1 ? spellings[0] : undefined;
}
