import { messageOf, RunbookError } from '../../data/errors.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { Module, ModuleResult } from '../module.ts';
import type { CompiledSchema, OptionSchema } from '../schema.ts';
import { guard } from './foreign.ts';

/** A module as its author writes it: with a plain JSON Schema where ours have a compiled one. */
export interface ModuleDefinition<Args = never> extends Omit<Module<Args>, 'schema'> {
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
    schema: await compileSchema(name, { type: 'object', properties: {}, ...definition.schema }),
    run: (args, context) =>
      guard(`the module ${name}`, 'failed', async () => {
        const result: ModuleResult = (await definition.run(args, context)) ?? {};
        if (!isJsonObject(result)) throw new Error('it must return an object, such as {changed: true}');
        return result;
      }),
  };
}

async function compileSchema<Args>(name: string, definition: OptionSchema): Promise<CompiledSchema<Args>> {
  const { Ajv } = (await import('ajv')).default;
  try {
    const ajv = new Ajv({ allErrors: true, strict: false, logger: false });
    return { definition, validate: ajv.compile({ ...definition, $schema: undefined }) };
  } catch (cause) {
    throw new RunbookError('structure', `the schema of the module ${name} is not valid: ${messageOf(cause)}`, {
      cause,
    });
  }
}
