import { messageOf, RunbookError } from '../../data/errors.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { Module, ModuleResult } from '../module.ts';
import type { CompiledSchema, OptionSchema } from '../schema.ts';
import { guard } from './foreign.ts';

/** A module as its author writes it: with a plain JSON Schema where ours have a compiled one. */
export interface ModuleDefinition<Args = never> extends Omit<Module<Args>, 'schema' | 'summarize'> {
  /** Without it, the module takes no options. */
  readonly schema?: OptionSchema;
}

export async function compileModule<Args>(definition: ModuleDefinition<Args>): Promise<Module<Args>> {
  const name = Array.isArray(definition.names) ? definition.names[0] : undefined;
  if (typeof name !== 'string') throw new RunbookError('structure', 'a module needs `names`, a list of strings');
  if (typeof definition.run !== 'function')
    throw new RunbookError('structure', `the module ${name} has no \`run\` function`);
  return {
    ...definition,
    schema: await compileSchema(name, definition.schema),
    run: (args, context) =>
      guard(`the module ${name}`, 'failed', async () => {
        const result: ModuleResult = (await definition.run(args, context)) ?? {};
        if (!isJsonObject(result)) throw new Error('it must return an object, such as {changed: true}');
        return result;
      }),
  };
}

/** Unknown options are refused unless the author says otherwise, which is the opposite of JSON Schema's default. */
function closed(schema: OptionSchema): OptionSchema {
  const { properties, items } = schema;
  if (!properties) return items ? { ...schema, items: closed(items) } : schema;
  const options = Object.entries(properties).map(([name, option]) => [name, closed(option)]);
  return { additionalProperties: false, ...schema, properties: Object.fromEntries(options) };
}

async function compileSchema<Args>(name: string, schema: OptionSchema = {}): Promise<CompiledSchema<Args>> {
  const { Ajv } = (await import('ajv')).default;
  try {
    const definition = closed({ type: 'object', properties: {}, ...schema });
    const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
    return { definition, validate: ajv.compile({ ...definition, $schema: undefined }) };
  } catch (cause) {
    throw new RunbookError('structure', `the schema of the module ${name} is not valid: ${messageOf(cause)}`, {
      cause,
    });
  }
}
