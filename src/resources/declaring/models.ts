// The types of objects, and parameters from them. Of client-node's models only the types are used, so none is loaded.
import type { Json, JsonObject } from '../../data/plain.ts';
import type { KindDefinition } from './kind.ts';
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

/** With room, at every depth, for the fields that another version of a CustomResourceDefinition has. */
export type Open<Model> = Json extends Model
  ? Model
  : Model extends readonly (infer Item)[]
    ? Open<Item>[]
    : Model extends object
      ? { [Name in keyof Model]: Open<Model[Name]> } & (string extends keyof Model ? unknown : JsonObject)
      : Model;

/** A mapping's fields without its room for others. One that has no fields, such as `labels`, stays as it is. */
type Closed<Model> = keyof Listed<Model> extends never ? Model : Listed<Model>;
type Listed<Model> = {
  [Name in keyof Model as string extends Name ? never : number extends Name ? never : Name]: Model[Name];
};

/** With no room for a field that is not listed. */
export type Exact<Model> = Json extends Model
  ? Model
  : Model extends readonly (infer Item)[]
    ? Exact<Item>[]
    : Model extends object
      ? ExactFields<Closed<Model>>
      : Model;
type ExactFields<Model> = { [Name in keyof Model]: Exact<Model[Name]> };

/** A JSON merge patch: any of the listed fields, with null to remove one. */
export type MergePatch<Model> = PatchedFields<Closed<Model>>;
type PatchedFields<Model> = { readonly [Name in keyof Model]?: Patched<Model[Name]> | null | undefined };
type Patched<Value> = Json extends Value
  ? unknown
  : Value extends readonly (infer Item)[]
    ? readonly Patched<Item>[]
    : Value extends object
      ? MergePatch<Value>
      : Value;

/** A kind as `npm run kinds` describes it. */
export interface KindModel<Model, Values>
  extends Pick<KindDefinition, 'apiVersion' | 'kind' | 'namespaced' | 'parametersAt'> {
  /** Each parameter's schema, as JSON. Text costs nothing to load until the kind is used. */
  readonly parameters: string;
  /** Never set: it only carries the types. */
  readonly types?: { readonly model: Model; readonly values: Values };
}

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
