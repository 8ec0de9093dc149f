// Checks a module's arguments with its ajv validator, and words the findings for people.
import type { ErrorObject } from 'ajv';
import { didYouMean } from '../../data/errors.ts';
import type { Dict } from '../../data/value.ts';
import { TASK_KEYWORDS } from '../../playbook/keywords.ts';
import type { ArgumentProblem } from '../module.ts';
import type { CompiledSchema, OptionSchema } from '../schema.ts';
import { type Normalizing, normalizeOptions, optionsOf, type Path, withDefaults } from './normalize.ts';

export interface ArgumentFinding extends ArgumentProblem {
  /** The fault is in the option's name rather than in its value. */
  readonly atKey?: boolean;
}

interface Validated {
  readonly args: Record<string, unknown>;
  readonly findings: readonly ArgumentFinding[];
}

export const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  array: 'a list',
  object: 'a mapping',
};

const quoted = (names: readonly unknown[], conjunction: string): string =>
  names.map((name) => `\`${String(name)}\``).join(` ${conjunction} `);

const dotted = (path: Path): string =>
  path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at === 0 ? step : `.${step}`)).join('');

/** `isPartial` says that a template may bring further options, so that none can be called missing. */
export function validateArguments(
  owner: string,
  given: Dict,
  { definition, validate }: CompiledSchema,
  state: Normalizing,
  isPartial = false,
): Validated {
  const options = normalizeOptions(given, definition, [], state);
  const args = withDefaults(options, definition, state);
  const mayBeGiven = (path: Path): boolean =>
    (isPartial && path.length === 1) || state.templated.some((other) => dotted(other) === dotted(path));
  const errors = validate(args) ? [] : (validate.errors ?? []);
  const findings = errors.flatMap((error) => describe(error, owner, definition, args, mayBeGiven) ?? []);

  for (const group of definition['x-exclusive'] ?? []) {
    const present = group.filter((name) => options.has(name));
    if (present.length < 2) continue;
    const message = `the options ${quoted(present, 'and')} of \`${owner}\` are mutually exclusive`;
    findings.push({ code: 'argument', message, path: present.slice(-1), atKey: true });
  }
  for (const group of definition['x-one-required'] ?? []) {
    if (group.some((name) => options.has(name) || mayBeGiven([name]))) continue;
    findings.push({ code: 'argument', message: `\`${owner}\` needs one of ${quoted(group, 'or')}`, path: [] });
  }
  return { args, findings };
}

function describe(
  { keyword, instancePath, params, message }: ErrorObject,
  owner: string,
  root: OptionSchema,
  args: unknown,
  mayBeGiven: (path: Path) => boolean,
): ArgumentFinding | undefined {
  const steps = instancePath.split('/').slice(1);
  const path = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const subject = path.length === 0 ? `\`${owner}\`` : `\`${dotted(path)}\` of \`${owner}\``;
  const finding = { code: 'argument', path } as const;
  switch (keyword) {
    case 'additionalProperties':
      return unknownOption(String(params.additionalProperty), subject, schemaAt(root, path), path);
    case 'required': {
      const name = String(params.missingProperty);
      return mayBeGiven([...path, name])
        ? undefined
        : { ...finding, message: `${subject} needs the option \`${name}\`` };
    }
    case 'enum': {
      const choices = (schemaAt(root, path).enum ?? []).map(String);
      const value = String(path.reduce((inner, step) => Reflect.get(Object(inner), step), args));
      const hint = didYouMean(value, choices);
      return { ...finding, message: `${subject} must be ${quoted(choices, 'or')}, not \`${value}\``, hint };
    }
    case 'type': {
      const types = String(params.type).split(',');
      return {
        ...finding,
        message: `${subject} must be ${types.map((type) => TYPE_WORDS[type] ?? type).join(' or ')}`,
      };
    }
    default:
      return { ...finding, message: `${subject} ${message ?? 'is not valid'}` };
  }
}

const schemaAt = (root: OptionSchema, path: Path): OptionSchema =>
  path.reduce((schema, step) => (typeof step === 'number' ? schema.items : schema.properties?.[step]) ?? {}, root);

function unknownOption(name: string, subject: string, schema: OptionSchema, parent: Path): ArgumentFinding {
  const place = { path: [...parent, name], atKey: true };
  const reason = new Map(Object.entries(schema['x-unsupported'] ?? {})).get(name);
  if (reason !== undefined) {
    const message = `runbook does not have the option \`${name}\` of ${subject}`;
    return { ...place, code: 'unsupported', message, hint: reason };
  }
  const isKeyword = parent.length === 0 && TASK_KEYWORDS.has(name);
  const hint =
    (isKeyword ? `\`${name}\` is a task keyword: indent it like the module's name` : undefined) ??
    didYouMean(name, optionsOf(schema).names.keys()) ??
    `the options are ${Object.keys(schema.properties ?? {}).join(', ')}`;
  return { ...place, code: 'argument', message: `${subject} has no option \`${name}\``, hint };
}
