// How a kind declares a parameter. One declaration gives its type, its validation and its place in the manifest.
import type { JsonObject } from '../../data/plain.ts';

export type ParameterType =
  'string' | 'integer' | 'number' | 'boolean' | 'integer or string' | 'date' | 'list' | 'mapping' | 'any';

export interface Identity {
  readonly name: string | undefined;
  readonly namespace: string | undefined;
}

export interface ParameterSchema {
  readonly type: ParameterType;
  readonly required?: boolean;
  readonly choices?: readonly (string | number)[];
  readonly minimum?: number;
  readonly format?: { readonly pattern: RegExp; readonly description: string };
  /** The items of a list, or the values of a mapping with free keys. */
  readonly items?: ParameterSchema;
  readonly fields?: Readonly<Record<string, ParameterSchema>>;
  /** True if keys other than `fields` pass through. */
  readonly open?: boolean;
  readonly default?: unknown;
  /** Null if the value has no place of its own. */
  readonly path?: string | null;
  encode?(value: unknown, identity: Identity): unknown;
}

/** A parameter whose values are of type `Value`. Each method gives a new one. */
export class Parameter<Value = unknown, Required extends boolean = boolean> {
  readonly schema: ParameterSchema;
  /** Never set: it only carries the types. */
  declare readonly types: { readonly value: Value; readonly required: Required };

  constructor(schema: ParameterSchema) {
    this.schema = schema;
  }

  required(): Parameter<Value, true> {
    return this.#with({ required: true });
  }

  /** Used when an object is created without this parameter. */
  default(value: Value | ((identity: Identity) => Value)): Parameter<Value, false> {
    return this.#with({ default: value });
  }

  min(minimum: number): Parameter<Value, Required> {
    return this.#with({ minimum });
  }

  /** `description` ends the sentence "It must be ...". */
  matching(pattern: RegExp, description: string): Parameter<Value, Required> {
    return this.#with({ format: { pattern, description } });
  }

  /** Its place from the manifest's root, such as `spec.a.b` or `metadata.labels[a.io/b]`. Null leaves it to `derive`. */
  at(path: string | null): Parameter<Value, Required> {
    return this.#with({ path });
  }

  /** Changes the value on its way into the manifest. */
  encoded(encode: (value: Value, identity: Identity) => unknown): Parameter<Value, Required> {
    return this.#with({ encode });
  }

  #with<Now extends boolean>(settings: Partial<ParameterSchema>): Parameter<Value, Now> {
    return new Parameter({ ...this.schema, ...settings });
  }
}

/** All that a table or a list needs of a parameter. */
export type Declared<Value = unknown> = Pick<Parameter<Value>, 'schema' | 'types'>;
export type ParameterTable = Readonly<Record<string, Declared>>;

type IsRequired<One extends Declared> = One['types']['required'] extends true ? true : false;

/** What a caller gives for a table of parameters. */
export type ValuesOf<Table extends ParameterTable> = {
  readonly [Name in keyof Table as IsRequired<Table[Name]> extends true ? Name : never]: Table[Name]['types']['value'];
} & {
  readonly [Name in keyof Table as IsRequired<Table[Name]> extends true ? never : Name]?:
    | Table[Name]['types']['value']
    | undefined;
};

export const schemasOf = (table: ParameterTable): Record<string, ParameterSchema> =>
  Object.fromEntries(Object.entries(table).map(([name, { schema }]) => [name, schema]));

export const tableOf = (schemas: Readonly<Record<string, ParameterSchema>>): ParameterTable =>
  Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, new Parameter(schema)]));

const optional = <Value>(schema: ParameterSchema) => new Parameter<Value, false>(schema);

/** Makes the parameters of a kind. Each is optional until `.required()`. */
export const param = {
  string: () => optional<string>({ type: 'string' }),
  integer: () => optional<number>({ type: 'integer' }),
  number: () => optional<number>({ type: 'number' }),
  boolean: () => optional<boolean>({ type: 'boolean' }),
  intOrString: () => optional<number | string>({ type: 'integer or string' }),
  /** A `Date`, or RFC 3339 text with an offset. It is sent in UTC. */
  date: () => optional<Date | string>({ type: 'date' }),
  oneOf: <const Choice extends string | number>(...choices: Choice[]) =>
    optional<Choice>({ type: typeof choices[0] === 'number' ? 'number' : 'string', choices }),
  list: <Item>({ schema }: Declared<Item>) => optional<readonly Item[]>({ type: 'list', items: schema }),
  /** A mapping with free keys. */
  map: <Item>({ schema }: Declared<Item>) =>
    optional<Readonly<Record<string, Item>>>({ type: 'mapping', items: schema }),
  /** A mapping with these keys alone. */
  object: <Table extends ParameterTable>(fields: Table) =>
    optional<ValuesOf<Table>>({ type: 'mapping', fields: schemasOf(fields) }),
  /** A mapping with these keys and any others. */
  openObject: <Table extends ParameterTable>(fields: Table) =>
    optional<ValuesOf<Table> & Readonly<Record<string, unknown>>>({
      type: 'mapping',
      fields: schemasOf(fields),
      open: true,
    }),
  /** A mapping that has this type for the compiler, and that the server validates. */
  model: <Model extends object = JsonObject>() => optional<Model>({ type: 'mapping' }),
};
