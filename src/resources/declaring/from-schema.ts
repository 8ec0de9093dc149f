// A kind's parameters from its OpenAPI schema: the fields of `spec`, and any others beside it.
import type { Schema } from '../openapi.ts';
import type { KindDefinition } from './kind.ts';
import type { ParameterSchema } from './parameters.ts';

/** What every wrapper's constructor takes for itself. */
const COMMON_OPTIONS = new Set([
  ...['apiVersion', 'kind', 'name', 'namespace', 'labels', 'annotations', 'ownerReferences'],
  ...['client', 'teardown', 'deleteTimeout', 'dryRun', 'manifest', 'yamlFile'],
]);
const ENVELOPE = ['apiVersion', 'kind', 'metadata', 'status'];

export const pascalCase = (text: string): string =>
  (text.match(/[A-Za-z\d]+/g) ?? []).map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');

/** The fields of an object's root, without those that every object has. */
export const bodyOf = (root: Schema): [string, Schema][] =>
  [...root.fields].filter(([name]) => !ENVELOPE.includes(name));

export const isReserved = (name: string): boolean => COMMON_OPTIONS.has(name) || name in Object.prototype;

/** The parameter for a field whose own name is taken: `specName` for `spec.name`, and `ownLabels` for `labels`. */
export function aliasOf(name: string, parent: string | undefined, siblings: ReadonlyMap<string, unknown>): string {
  let alias = `${parent ?? 'own'}${pascalCase(name)}`;
  while (siblings.has(alias)) alias += '_';
  return alias;
}

export interface Field {
  readonly schema: Schema;
  /** True if the server demands it, if only as null. */
  readonly isRequired: boolean;
  /** Undefined if it goes where its name says. */
  readonly path?: string | undefined;
}

export interface ParameterLayout extends Required<Pick<KindDefinition, 'parametersAt' | 'takesOtherParameters'>> {
  readonly fields: ReadonlyMap<string, Field>;
}

export function parameterLayoutOf(root: Schema): ParameterLayout {
  const body = bodyOf(root);
  const spec = root.fields.get('spec');
  // Where a schema says nothing of the body, the convention is all that there is to go by.
  const holder = spec?.types.every((type) => type === 'object') ? spec : undefined;
  const isFreeForm = body.length === 0 && root.otherFields !== undefined;
  const inSpec = holder?.fields ?? new Map<string, Schema>();
  const names = new Map([...body, ...inSpec]);
  const fields = new Map<string, Field>();
  for (const [name, schema] of inSpec) {
    const isRenamed = isReserved(name);
    const field = { schema, isRequired: holder?.requires(name) === true, path: isRenamed ? `spec.${name}` : undefined };
    fields.set(isRenamed ? aliasOf(name, 'spec', names) : name, field);
  }
  for (const [name, schema] of body.filter(([name]) => !holder || name !== 'spec')) {
    const isRenamed = isReserved(name) || inSpec.has(name);
    const field = { schema, isRequired: root.requires(name), path: holder || isRenamed ? `[${name}]` : undefined };
    fields.set(isRenamed ? aliasOf(name, undefined, names) : name, field);
  }
  return {
    parametersAt: holder || isFreeForm ? 'spec' : 'root',
    takesOtherParameters: (holder ?? root).otherFields !== undefined,
    fields,
  };
}

export function parametersIn({ fields }: Pick<ParameterLayout, 'fields'>): Record<string, ParameterSchema> {
  const parameters = Array.from(fields, ([name, { schema, isRequired, path }]) => {
    const demand = schema.keywords.nullable ? { default: null } : { required: true };
    return [name, { ...typeOf(schema), ...(isRequired && demand), ...(path && { path }) }];
  });
  return Object.fromEntries(parameters);
}

/** A mapping with fields is a piece of a manifest, which the server checks. */
function typeOf(schema: Schema): ParameterSchema {
  const { types, choices = [], fields, otherFields } = schema;
  if (types.length > 1) return { type: types.includes('integer') ? 'integer or string' : 'any' };
  const [type] = types;
  switch (type) {
    case 'array':
      return { type: 'list', items: typeOf(schema.items) };
    case 'object': {
      const items = fields.size === 0 && otherFields?.types.length ? typeOf(otherFields) : undefined;
      return { type: 'mapping', ...(items && { items }) };
    }
    case 'string':
      return { type, ...(choices.length > 0 && { choices: choices.map(String) }) };
    case 'integer':
    case 'number':
    case 'boolean':
      return { type };
    default:
      return { type: 'any' };
  }
}
