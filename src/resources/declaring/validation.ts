// Holds values against a kind's parameters and rules. No message quotes a value, which could be a secret.
import { isDate } from 'node:util/types';
import { didYouMean } from '../../data/errors.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { Rules } from './kind.ts';
import type { ParameterSchema, ParameterType } from './parameters.ts';

export type Values = Readonly<Record<string, unknown>>;
export type Path = readonly (string | number)[];

export interface ParameterProblem {
  /** Empty for a rule across parameters, whose message is a whole sentence. */
  readonly path: Path;
  /** What follows the parameter's name, such as `is required`. */
  readonly message: string;
  readonly hint?: string | undefined;
}

/** Stands for a value that is not known yet, such as a template's before the run. Nothing is said of it. */
export const UNKNOWN = Symbol('unknown');

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;
const isInteger = (value: unknown) => Number.isInteger(value) || typeof value === 'bigint';
const isMoment = (value: unknown) =>
  (isDate(value) || (typeof value === 'string' && RFC_3339.test(value))) && !Number.isNaN(new Date(value).getTime());

const TYPES: Record<ParameterType, readonly [description: string, test: (value: unknown) => boolean]> = {
  string: ['a string', (value) => typeof value === 'string'],
  integer: ['an integer', isInteger],
  number: ['a number', Number.isFinite],
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  'integer or string': ['an integer or a string', (value) => isInteger(value) || typeof value === 'string'],
  date: ['a time with its offset, such as 2030-01-31T12:00:00+02:00', isMoment],
  list: ['a list', Array.isArray],
  mapping: ['a mapping', (value) => isJsonObject(value) && !isDate(value)],
  any: ['any value', () => true],
};

export const isGiven = <Value>(value: Value): value is NonNullable<Value> => value !== undefined && value !== null;

export function problemsOf(schema: ParameterSchema, value: unknown, path: Path = []): ParameterProblem[] {
  if (value === UNKNOWN) return [];
  if (!isGiven(value)) return schema.required ? [{ path, message: 'is required' }] : [];
  const expected = unmetDemand(schema, value);
  if (expected) {
    const unquoted = expected === 'a string' && typeof value !== 'object';
    return [{ path, message: `must be ${expected}`, hint: unquoted ? 'put it in quotes' : undefined }];
  }
  const { items, fields } = schema;
  if (fields && isJsonObject(value)) return problemsOfFields(fields, schema.open === true, value, path);
  if (!items) return [];
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  const item = { ...items, required: Array.isArray(value) };
  return members.flatMap(([key, member]) => problemsOf(item, member, [...path, key]));
}

function unmetDemand({ type, choices, minimum, format }: ParameterSchema, value: unknown): string | undefined {
  const [description, fits] = TYPES[type];
  if (choices)
    return choices.some((choice) => choice === value)
      ? undefined
      : `one of ${choices.map((choice) => (choice === '' ? '""' : choice)).join(', ')}`;
  if (!fits(value)) return description;
  if (typeof value === 'string') return format && !format.pattern.test(value) ? format.description : undefined;
  return minimum !== undefined && Number(value) < minimum ? `at least ${minimum}` : undefined;
}

const folded = (name: string) => name.replace(/[_-]/g, '').toLowerCase();

function problemsOfFields(fields: Record<string, ParameterSchema>, open: boolean, values: Values, path: Path) {
  const names = Object.keys(fields);
  const unknownKeys = Object.keys(values).filter((key) => !Object.hasOwn(fields, key) && values[key] !== undefined);
  const refused = unknownKeys.flatMap((key) => {
    const meant = names.find((name) => folded(name) === folded(key));
    return open && !meant ? [] : [unknownField(path, key, meant ? [meant] : names)];
  });
  const own = Object.entries(fields).flatMap(([name, field]) => problemsOf(field, values[name], [...path, name]));
  return [...refused, ...own];
}

export function unknownField(path: Path, key: string, names: readonly string[]): ParameterProblem {
  const hint = didYouMean(key, names) ?? (names.length > 0 ? `the known ones are ${names.join(', ')}` : undefined);
  return { path: [...path, key], message: 'is not a known parameter', hint };
}

const holdsUnknown = (value: unknown): boolean =>
  value === UNKNOWN || (typeof value === 'object' && value !== null && Object.values(value).some(holdsUnknown));

/** A rule that reads a parameter which is unknown, or which `found` already faults, is not judged. */
export function brokenRules(rules: Rules<Values>, values: Values, found: readonly ParameterProblem[]) {
  const trusted = new Proxy(values, {
    get(_, name: string) {
      if (found.some(({ path }) => path[0] === name) || holdsUnknown(values[name])) throw UNKNOWN;
      return values[name] ?? undefined;
    },
  });
  return Object.entries(rules).flatMap(([message, holds]): ParameterProblem[] => {
    try {
      return holds(trusted) ? [] : [{ path: [], message }];
    } catch (thrown) {
      if (thrown === UNKNOWN) return [];
      throw thrown;
    }
  });
}

/** Such as "`ports[0].name` is required". */
export function problemText({ path, message }: ParameterProblem): string {
  const place = path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step));
  return path.length === 0 ? message : `\`${place.join('')}\` ${message}`;
}
