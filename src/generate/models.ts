// The source of src/resources/models: for the kinds that runbook ships, names and types and nothing else of a schema.
import { bodyOf, type Field, parameterLayoutOf, parametersIn, pascalCase } from '../resources/declaring/from-schema.ts';
import type { KindSchema, Schema } from '../resources/openapi.ts';
import { keyOf, quoted } from './parameters.ts';

export interface ShippedKind extends KindSchema {
  /** What it is exported as. */
  readonly name: string;
  /** True of a kind whose parameters are written by hand. */
  readonly typesOnly?: boolean;
}

/** Kubernetes's own definitions, by the name of client-node's type for each. */
export type StockTypes = ReadonlyMap<string, Schema>;

/** A shape of up to this many characters is written in place. */
const LONGEST_UNNAMED = 60;

const fieldsOf = (holder: Schema): Map<string, Field> =>
  new Map(Array.from(holder.fields, ([name, schema]) => [name, { schema, isRequired: holder.requires(name) }]));

/** Writes each shape once. One that Kubernetes has too, such as a pod's affinity, is client-node's type. */
class Shapes {
  readonly declarations: string[] = [];
  readonly #names = new Map<string, string>();
  readonly #taken: Set<string>;
  readonly #stock: ReadonlyMap<string | undefined, string>;
  /** How a shape that is the same as each stock definition is written. */
  readonly #learned = new Map<string, string>();
  #isReadingStock = true;

  constructor(stock: StockTypes, taken: Iterable<string>) {
    this.#taken = new Set(taken);
    this.#stock = new Map(Array.from(stock, ([type, { name }]) => [name, `Wire<k8s.${type}>`]));
    for (const schema of stock.values()) this.#learn(schema);
    this.#isReadingStock = false;
  }

  stockTypeOf({ name }: Schema): string | undefined {
    return this.#stock.get(name);
  }

  /** `path` starts with the kind, and is for naming. */
  shapeOf(fields: ReadonlyMap<string, Field>, path: readonly string[]): string {
    const text = this.literalOf(fields, path);
    if (text.length <= LONGEST_UNNAMED) return text;
    return this.#names.get(text) ?? this.#declare(text, path);
  }

  literalOf(fields: ReadonlyMap<string, Field>, path: readonly string[]): string {
    const members = Array.from(fields, ([name, { schema, isRequired }]) => {
      const { nullable } = schema.keywords;
      const type = this.#typeOf(schema, [...path, name]);
      return `${keyOf(name)}${isRequired && !nullable ? '' : '?'}: ${type}${nullable ? ' | null' : ''}`;
    });
    return `{ ${members.sort().join('; ')} }`;
  }

  #typeOf(schema: Schema, path: readonly string[]): string {
    const { types, choices = [], name = '' } = schema;
    // A server gives a Quantity as text, whichever way it was sent.
    if (types.length > 1) return name.endsWith('.Quantity') ? 'string' : 'number | string';
    switch (types[0]) {
      case 'array': {
        const item = this.#typeOf(schema.items, path);
        return item.includes(' ') ? `Array<${item}>` : `${item}[]`;
      }
      case 'object':
        return this.#mappingOf(schema, path);
      case 'string':
        // client-node's types, which must be recognised, have no enums.
        return choices.length === 0 || this.#isReadingStock ? 'string' : choices.map(String).map(quoted).join(' | ');
      case 'integer':
      case 'number':
        return 'number';
      case 'boolean':
        return 'boolean';
      default:
        return 'Json';
    }
  }

  #mappingOf(schema: Schema, path: readonly string[]): string {
    const { fields, otherFields } = schema;
    if (fields.size === 0) {
      return otherFields?.types.length ? `Record<string, ${this.#typeOf(otherFields, path)}>` : 'JsonObject';
    }
    const stock = this.stockTypeOf(schema);
    if (stock) return this.#isReadingStock ? this.#learn(schema) : stock;
    const shape = this.shapeOf(fieldsOf(schema), path);
    return otherFields ? `${shape} & JsonObject` : shape;
  }

  #learn(schema: Schema): string {
    const type = this.stockTypeOf(schema) ?? '';
    if (!this.#learned.has(type)) {
      // A definition can hold itself, as a JSON Schema does.
      this.#learned.set(type, type);
      const text = this.literalOf(fieldsOf(schema), []);
      if (text.length > LONGEST_UNNAMED && !this.#names.has(text)) this.#names.set(text, type);
      this.#learned.set(type, this.#names.get(text) ?? text);
    }
    return this.#learned.get(type) ?? type;
  }

  /** The name has as few of the path's last steps as make it unique. */
  #declare(text: string, [kind = '', ...steps]: readonly string[]): string {
    const candidates = steps.map((_, index) => kind + pascalCase(steps.slice(-index - 1).join(' ')));
    // Inner shapes are named first, and must leave these two to the kind's own.
    const isFree = (one: string) =>
      !this.#taken.has(one) && (steps.length === 1 || ![`${kind}Spec`, `${kind}Status`].includes(one));
    const name = candidates.find(isFree) ?? `${candidates.at(-1)}${this.declarations.length}`;
    this.#taken.add(name);
    this.#names.set(text, name);
    this.declarations.push(`type ${name} = ${text};`);
    return name;
  }
}

function exportsOf({ name, typesOnly, apiVersion, kind, namespaced, schema }: ShippedKind, shapes: Shapes): string[] {
  const contents = [...bodyOf(schema), ...[...schema.fields].filter(([field]) => field === 'status')];
  // With a required `spec`, a subclass whose `toManifest` gives any KubeObject, as it could before, would not compile.
  const fields = new Map(
    contents.map(([field, one]) => [field, { schema: one, isRequired: !typesOnly && schema.requires(field) }]),
  );
  const model = shapes.stockTypeOf(schema) ?? `Open<${shapes.literalOf(fields, [name])}>`;
  const type = `export type ${name} = ${model};`;
  if (typesOnly) return [type];
  const layout = parameterLayoutOf(schema);
  const spec = schema.fields.get('spec');
  const isAsInModel = shapes.stockTypeOf(schema) && [...layout.fields.values()].every(({ path }) => !path);
  const holder = spec ? `NonNullable<${name}['spec']>` : `Body<${name}>`;
  const values = isAsInModel ? holder : shapes.shapeOf(layout.fields, [name, 'wrapper parameters']);
  const settings = `apiVersion: ${quoted(apiVersion)}, kind: ${quoted(kind)}, namespaced: ${namespaced}`;
  const parameters = `parametersAt: '${layout.parametersAt}', parameters: ${quoted(JSON.stringify(parametersIn(layout)))}`;
  return [type, `export const ${name}: KindModel<${name}, ${values}> = { ${settings}, ${parameters} };`];
}

const IMPORTS = {
  "import type * as k8s from '@kubernetes/client-node';": [],
  "import type { NAMES } from '../../data/plain.ts';": ['Json', 'JsonObject'],
  "import type { NAMES } from '../declaring/models.ts';": ['Body', 'KindModel', 'Open', 'Wire'],
};

/** `origin` ends the sentence "Generated from ...". */
export function modelsSource(kinds: readonly ShippedKind[], stock: StockTypes, origin: string): string {
  const shapes = new Shapes(
    stock,
    kinds.map(({ name }) => name),
  );
  const exported = kinds.flatMap((kind) => exportsOf(kind, shapes));
  const body = [...exported, '', ...shapes.declarations].join('\n').trimEnd();
  const imports = Object.entries(IMPORTS).flatMap(([line, names]) => {
    const used = names.filter((name) => new RegExp(`\\b${name}\\b`).test(body));
    return (names.length > 0 ? used.length > 0 : body.includes('<k8s.')) ? line.replace('NAMES', used.join(', ')) : [];
  });
  return `// Generated by \`npm run kinds\` from ${origin}. Do not edit.\n${imports.join('\n')}\n\n${body}\n`;
}
