// A role's argument specification only checks values: it converts none, and sets no default.
import { didYouMean } from '../../../data/errors.ts';
import { equals, isTruthy, repr, str } from '../../../data/python.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../../../data/value.ts';
import { choiceFor, convert } from '../../../engine/arguments/normalize.ts';
import { defineModule } from '../../../engine/module.ts';
import type { OptionType } from '../../../engine/schema.ts';
import { schema } from '../../generated/validate_argument_spec.ts';

/** Any value passes for the types that are not here: `raw`, `json`, `bytes` and the like. */
const TYPES = new Map<Value, OptionType>([
  ['str', 'string'],
  ['path', 'string'],
  ['bool', 'boolean'],
  ['int', 'integer'],
  ['float', 'number'],
  ['list', 'array'],
  ['dict', 'object'],
]);

const listOf = (value: Value | undefined): List => (isList(value) ? value : []);
const namesOf = (name: Key, option: Value): string[] =>
  [name, ...(isDict(option) ? listOf(option.get('aliases')) : [])].map(str);

export const validateArgumentSpec = defineModule({
  names: ['ansible.builtin.validate_argument_spec'],
  schema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ argument_spec, provided_arguments }, { templar }) {
    const values = new Map(provided_arguments);
    for (const name of [...argument_spec].flatMap(([key, option]) => namesOf(key, option))) {
      const value = values.has(name) ? undefined : await templar.variable(name);
      if (value !== undefined) values.set(name, value);
    }
    const errors = errorsOf(values, argument_spec, '');
    if (errors.length === 0) return { msg: 'The arg spec validation passed' };
    const msg = `Validation of arguments failed:\n${errors.join('\n')}`;
    return { failed: true, msg, argument_spec_data: argument_spec, argument_errors: errors };
  },
});

function errorsOf(values: Dict, options: Dict, prefix: string): string[] {
  const missing: string[] = [];
  const errors = [...options].flatMap(([name, option]) => {
    if (!isDict(option)) return [];
    const value = namesOf(name, option)
      .map((key) => values.get(key))
      .find((given) => given !== undefined);
    if (value === undefined && isTruthy(option.get('required') ?? false)) missing.push(prefix + str(name));
    if (value === undefined || (value === null && mayBeNull(option))) return [];
    return errorsOfValue(value, option, option.get('type') ?? 'str', prefix + str(name));
  });
  const known = [...options].flatMap(([name, option]) => namesOf(name, option));
  const unknown = [...values.keys()].map(str).filter((name) => !known.includes(name));
  return [
    ...(missing.length > 0 ? [`missing required arguments: ${missing.join(', ')}`] : []),
    ...errors,
    ...unknown.map(
      (name) => `${prefix}${name} is not an option: ${didYouMean(name, known) ?? `use ${known.join(', ')}`}`,
    ),
  ];
}

const mayBeNull = (option: Dict): boolean =>
  !isTruthy(option.get('required') ?? false) && (option.get('default') ?? null) === null && !option.has('choices');

/** Checks which options go together. A default counts as given, except for `mutually_exclusive`. */
function errorsOfGroups(values: Dict, option: Dict, members: Dict): string[] {
  const memberValue = (name: Value): Value | undefined => {
    const member = members.get(str(name));
    return values.has(str(name)) ? values.get(str(name)) : isDict(member) ? member.get('default') : undefined;
  };
  const isSet = (name: Value): boolean => memberValue(name) !== undefined;
  const broken = (rule: string, isBroken: (group: List) => boolean): string[] =>
    listOf(option.get(rule))
      .map(listOf)
      .filter(isBroken)
      .map((group) => `${rule}: ${repr(group)}`);
  return [
    ...broken('mutually_exclusive', (names) => names.filter((name) => values.has(str(name))).length > 1),
    ...broken('required_together', (names) => names.some(isSet) && !names.every(isSet)),
    ...broken('required_one_of', (names) => !names.some(isSet)),
    ...broken(
      'required_if',
      ([key = null, value = null, names, isAny = false]) =>
        equals(memberValue(key) ?? null, value) &&
        !(isTruthy(isAny) ? listOf(names).some(isSet) : listOf(names).every(isSet)),
    ),
  ];
}

function errorsOfValue(given: Value, option: Dict, typeWord: Value, name: string): string[] {
  const type = TYPES.get(typeWord);
  const value = type ? convert(given, type) : given;
  if (value === undefined) return [`argument '${name}' must be of type ${str(typeWord)}, got: ${repr(given)}`];
  if (isList(value) && typeWord === option.get('type')) {
    return value.flatMap((item) => errorsOfValue(item, option, option.get('elements') ?? 'raw', name));
  }
  const nested = option.get('options');
  if (isDict(value) && isDict(nested)) {
    const rules = errorsOfGroups(value, option, nested).map((rule) => `argument '${name}' breaks the rule ${rule}`);
    return [...rules, ...errorsOf(value, nested, `${name}.`)];
  }
  const choices = listOf(option.get('choices'));
  const isChosen = choices.some((choice) => equals(choice, value) || equals(choice, given));
  if (choices.length === 0 || isChosen || choiceFor(given, choices) !== undefined) return [];
  return [`value of ${name} must be one of: ${choices.map(str).join(', ')}, got: ${str(value)}`];
}
