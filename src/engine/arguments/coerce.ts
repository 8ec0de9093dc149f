// Ansible's conversions of an argument to its declared type. What cannot be converted is left for ajv to refuse.
import { RunbookError } from '../../data/errors.ts';
import { literalValue, ScalarNode } from '../../data/node.ts';
import { Origin } from '../../data/origin.ts';
import { parseBoolean, str } from '../../data/python.ts';
import { isDict, isFloat, isInt, isList, numberOf, type Value } from '../../data/value.ts';
import { readYaml } from '../../data/yaml/read.ts';
import { parseKeyValues } from '../../playbook/key-values.ts';
import { isText } from '../../playbook/shapes.ts';
import type { OptionType } from '../schema.ts';

export const HAS_TYPE: Readonly<Record<OptionType, (value: Value) => boolean>> = {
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
    if (error instanceof RunbookError) return undefined;
    throw error;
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

/** Undefined if the value cannot be given that type. */
export const convert = (value: Value, type: OptionType): Value | undefined => CONVERSIONS[type](value);

/** YAML reads `yes` as a boolean. Where exactly one choice spells that boolean, it is the one that was meant. */
export function choiceFor(value: Value, choices: readonly unknown[]): string | undefined {
  if (typeof value !== 'boolean') return undefined;
  const spellings = choices
    .filter((choice) => typeof choice === 'string')
    .filter((word) => parseBoolean(word) === value);
  return spellings.length === 1 ? spellings[0] : undefined;
}
