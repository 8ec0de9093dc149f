// Parameters from client-node's models. Only their types are used, so nothing of client-node is loaded.
import { Parameter, type ParameterSchema, param } from './parameters.ts';

type Dashed<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}-${Dashed<Tail>}` : Name;
type WireName<Name> = Name extends `_${infer Reserved}`
  ? Reserved
  : Name extends `x_kubernetes_${string}`
    ? Dashed<Name>
    : Name;

/** A model as the API spells it. client-node has `_default` for `default`, and a `Date` for a timestamp. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? Wire<Item>[]
    : Model extends object
      ? { [Name in keyof Model as WireName<Name>]: Wire<Model[Name]> }
      : Model;

/** A whole object without what every object has. */
export type Body<Model> = Omit<Model, 'apiVersion' | 'kind' | 'metadata' | 'status'>;

const TYPES = {
  string: { type: 'string' },
  integer: { type: 'integer' },
  boolean: { type: 'boolean' },
  strings: { type: 'list', items: { type: 'string' } },
  mappings: { type: 'list', items: { type: 'mapping' } },
  'string map': { type: 'mapping', items: { type: 'string' } },
  mapping: { type: 'mapping' },
} satisfies Record<string, ParameterSchema>;

type TypeName<Value> = Value extends string
  ? 'string'
  : Value extends number
    ? 'integer'
    : Value extends boolean
      ? 'boolean'
      : Value extends readonly (infer Item)[]
        ? Item extends string
          ? 'strings'
          : 'mappings'
        : string extends keyof Value
          ? 'string map'
          : 'mapping';

type Fields<Model> = {
  readonly [Name in keyof Model]-?: undefined extends Model[Name]
    ? TypeName<NonNullable<Model[Name]>>
    : `required ${TypeName<Model[Name]>}`;
};

export type ParametersOf<Model> = {
  readonly [Name in keyof Model]-?: Parameter<
    Wire<NonNullable<Model[Name]>>,
    undefined extends Model[Name] ? false : true
  >;
};

/** A parameter for each field of a model. The compiler refuses a list that differs from the model in any way. */
export function fieldsOf<Model>(fields: Fields<Model>): ParametersOf<Model> {
  const parameters = Object.entries<string>(fields).map(([name, text]) => {
    const type = text.replace('required ', '') as keyof typeof TYPES;
    return [name, new Parameter({ ...TYPES[type], required: type !== text })];
  });
  return Object.fromEntries(parameters);
}

export const modelOf = <Model extends object>() => param.model<Wire<Model> & object>();
