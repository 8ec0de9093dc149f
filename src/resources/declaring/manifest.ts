// From a kind's parameters to its manifest.
import { isDate } from 'node:util/types';
import type { V1OwnerReference } from '@kubernetes/client-node';
import { keysOfBoth, memberOf } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { InvalidResourceError } from '../errors.ts';
import { label } from '../status.ts';
import type { KindDefinition } from './kind.ts';
import { fieldsOf } from './models.ts';
import { type Identity, type ParameterSchema, param, schemasOf } from './parameters.ts';
import { brokenRules, isGiven, type ParameterProblem, problemsOf, problemText, type Values } from './validation.ts';

const ownerReference = fieldsOf<V1OwnerReference>({
  apiVersion: 'required string',
  kind: 'required string',
  name: 'required string',
  uid: 'required string',
  controller: 'boolean',
  blockOwnerDeletion: 'boolean',
});

/** The parameters that every kind has. */
export const METADATA_PARAMETERS = {
  labels: param.map(param.string()).at('metadata.labels'),
  annotations: param.map(param.string()).at('metadata.annotations'),
  ownerReferences: param.list(param.object(ownerReference)).at('metadata.ownerReferences'),
};

export const parametersOf = (definition: KindDefinition): Record<string, ParameterSchema> =>
  schemasOf({ ...METADATA_PARAMETERS, ...definition.parameters });

export function withDefaults(definition: KindDefinition, identity: Identity, values: Values): Values {
  const defaults = Object.entries(parametersOf(definition))
    .filter(([name, schema]) => values[name] === undefined && schema.default !== undefined)
    .map(([name, { default: value }]) => [name, typeof value === 'function' ? value(identity) : value]);
  return { ...values, ...Object.fromEntries(defaults) };
}

/** A manifest with just the fields that the server demands, but takes null for. */
export function requiredNulls(definition: KindDefinition, identity: Identity): KubeObject {
  const names = Object.entries(parametersOf(definition)).filter(([, schema]) => schema.default === null);
  const values = Object.fromEntries(names.map(([name]) => [name, null]));
  return buildManifest({ ...definition, derive: undefined }, identity, values);
}

/** Everything that is wrong with these values. A field that the kind does not list is left for the server to judge. */
export function parameterProblems(definition: KindDefinition, values: Values): ParameterProblem[] {
  const found = problemsOf({ type: 'mapping', fields: parametersOf(definition), open: true }, values);
  return [...found, ...brokenRules(definition.rules ?? {}, values, found)];
}

export function nameProblem({ kind, fixedName }: KindDefinition, name: string | undefined): string | undefined {
  if (!name) return '`name` is required';
  return fixedName && name !== fixedName ? `a ${kind} must have the name \`${fixedName}\`` : undefined;
}

/** Throws an error that lists every broken rule. */
export function validManifest(definition: KindDefinition, identity: Identity, given: Values): KubeObject {
  const values = withDefaults(definition, identity, given);
  const problems = [
    nameProblem(definition, identity.name),
    ...parameterProblems(definition, values).map((one) => problemText(one) + (one.hint ? `: ${one.hint}` : '')),
  ].filter(isGiven);
  if (problems.length === 0) return buildManifest(definition, identity, values);
  throw new InvalidResourceError(label(definition.kind, identity.name, identity.namespace), problems);
}

/** Takes values that are valid, and adds no defaults. */
export function buildManifest(definition: KindDefinition, identity: Identity, values: Values): KubeObject {
  const { apiVersion, kind, parametersAt = 'spec' } = definition;
  const { name, namespace } = identity;
  const schemas = new Map(Object.entries(parametersOf(definition)));
  const given = Object.entries(values).flatMap(([key, value]) => {
    const schema = schemas.get(key);
    if (schema?.path === null) return [];
    const ownPlace = parametersAt === 'spec' ? ['spec', key] : [key];
    return [nested(schema?.path ? stepsOf(schema.path) : ownPlace, encoded(schema, value, identity))];
  });
  const derived = Object.entries(definition.derive?.(values, identity) ?? {});
  const parts = [...given, ...derived.map(([path, value]) => nested(stepsOf(path), value))];
  const head = { apiVersion, kind, metadata: { name, namespace }, spec: parametersAt === 'spec' ? {} : undefined };
  return parts.reduce(joined, copyOf(head)) as KubeObject;
}

/** `a.b[c.d]` has three steps. */
const stepsOf = (path: string): string[] => path.match(/(?<=\[).*(?=\]$)|[^.[\]]+/g) ?? [];

const nested = (steps: readonly string[], value: unknown): Json | undefined =>
  value === undefined ? undefined : steps.reduceRight((inner, step) => ({ [step]: inner }), plainCopy(value));

/** Unlike a merge patch, it keeps nulls. */
function joined(held: Json | undefined, added: Json | undefined): Json | undefined {
  if (!isJsonObject(held) || !isJsonObject(added)) return added === undefined ? held : added;
  const members = keysOfBoth(held, added).map((key) => [key, joined(memberOf(held, key), memberOf(added, key))]);
  return Object.fromEntries(members);
}

function encoded(schema: ParameterSchema | undefined, value: unknown, identity: Identity): unknown {
  if (!schema || !isGiven(value)) return value;
  const { type, items, fields, encode } = schema;
  if (encode) return encode(value, identity);
  if (type === 'date') return new Date(value as Date | string);
  if (Array.isArray(value)) return value.map((item) => encoded(items, item, identity));
  if (!fields) return value;
  const members = Object.entries(value).map(([key, member]) => [key, encoded(fields[key], member, identity)]);
  return Object.fromEntries(members);
}

/** A deep copy without `undefined` members, and with dates in UTC. */
function plainCopy(value: unknown): Json {
  if (Array.isArray(value)) return value.map((item) => plainCopy(item ?? null));
  if (isDate(value)) return value.toISOString().replace('.000Z', 'Z');
  if (!isJsonObject(value)) return value as Json;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, plainCopy(member)]));
}

export const copyOf = (object: object): KubeObject => plainCopy(object) as KubeObject;
