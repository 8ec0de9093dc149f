// Turns the plugins in a JavaScript file, and a caller's own modules, into what the engine runs.

import { type ErrorCode, isRunbookError, messageOf, problemError, RunbookError } from '../../data/errors.ts';
import { attempt, type MaybePromise } from '../../data/maybe.ts';
import { isJsonObject } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import { unlessAborted, withTimeout } from '../../system/cancellation.ts';
import type { Extension } from '../../template/api.ts';
import type { Lookup, Module, ModuleContext, ModuleResult } from '../module.ts';
import type { CompiledSchema, OptionSchema } from '../schema.ts';
import { fromForeign } from './foreign.ts';
import type { JavaScriptFile } from './messages.ts';
import { type Context, GRACE_MS, type PluginThreads } from './threads.ts';

const NO_RESULT = 'it must return an object, such as {changed: true}';

/** The plugins in a file, each with a function that calls it. */
async function load<Settings>(file: JavaScriptFile, threads: PluginThreads) {
  const plugins = await threads.load<Settings>(file).catch((cause: unknown) => {
    const code = cause instanceof RunbookError ? cause.code : 'syntax';
    throw new RunbookError(code, `cannot load the plugin ${file.path}: ${messageOf(cause)}`, { cause });
  });
  return plugins.map(([name, settings]) => ({
    name,
    settings,
    call: (args: readonly unknown[], context: Context) =>
      threads.call({ file, name, args }, context.templar.host, context) as Promise<Value>,
  }));
}

/** Filters or tests, by name. */
export async function importExtensions(path: string, threads: PluginThreads): Promise<Map<string, Extension<Value>>> {
  const plugins = await load<Pick<Extension<Value>, 'acceptsUndefined'>>({ kind: 'extensions', path }, threads);
  const extensions = new Map<string, Extension<Value>>();
  for (const { name, settings, call } of plugins) {
    extensions.set(name, {
      acceptsUndefined: settings.acceptsUndefined ?? false,
      run(input, context) {
        const { args, keywords, templar } = context;
        // A filter need not look at a signal, so a cancelled run does not wait for it.
        const result = guard(path, 'template', () => call([input, { args, keywords }], context));
        return unlessAborted(Promise.resolve(result), templar.host.signal);
      },
    });
  }
  return extensions;
}

export async function importLookup(path: string, name: string, threads: PluginThreads): Promise<Lookup> {
  const [lookup] = await load({ kind: 'lookup', path }, threads);
  return {
    names: [name],
    run: (terms, options, context) =>
      guard(path, 'failed', async () => {
        const results = (await lookup?.call([terms, options], context)) ?? null;
        if (!isList(results)) throw new Error('it must return an array');
        return results;
      }),
  };
}

export async function importModule(path: string, name: string, threads: PluginThreads): Promise<Module> {
  const [module] = await load<Omit<ModuleDefinition, 'run' | 'check'>>({ kind: 'module', path }, threads);
  return compileModule<unknown>({
    ...module?.settings,
    names: [name],
    async run(args, context) {
      const result = (await module?.call([args], context)) ?? null;
      if (result !== null && !isDict(result)) throw new Error(NO_RESULT);
      return Object.fromEntries(result ?? []);
    },
  });
}

/** A module as its author writes it: with a plain JSON Schema where ours have a compiled one. */
export interface ModuleDefinition<Args = never>
  extends Omit<Module<Args>, 'schema' | 'summarize' | 'handOver' | 'overlaps'> {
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
        const result: ModuleResult = (await withGrace(definition.run(args, context), context.signal)) ?? {};
        if (!isJsonObject(result)) throw new Error(NO_RESULT);
        passOn(result, context);
        return result;
      }),
  };
}

/** A module that ignores its signal is not waited for. */
function withGrace<T>(work: MaybePromise<T>, signal: AbortSignal): Promise<T> {
  const result = Promise.resolve(work);
  return unlessAborted(result, signal).catch(() => {
    const { signal: late, cancel } = withTimeout(undefined, GRACE_MS, () => signal.reason);
    return unlessAborted(result, late).finally(cancel);
  });
}

/** Ansible acts on these keys of any module's result. Our own modules call the context themselves. */
function passOn(result: ModuleResult, context: ModuleContext): void {
  const [facts = null, warnings = null] = [result.ansible_facts, result.warnings].map((each) => fromForeign(each));
  for (const warning of isList(warnings) ? warnings : [warnings]) if (warning !== null) context.warn(str(warning));
  if (isDict(facts)) requestFacts(facts, context);
  else if (facts !== null) throw new Error('its `ansible_facts` must be an object');
}

/** A plugin's facts become variables, but may not change how or where tasks run. */
const RESTRICTED_FACTS: readonly RegExp[] = [
  /^ansible_(?:connection|connection_user|host|port|user|password|private_key_file|timeout|pipelining|network_os)$/,
  /^ansible_(?:shell_type|shell_executable|module_compression|(?:scp|sftp|docker)_extra_args|rsync_path)$/,
  /^ansible_become(?:$|_)/,
  // A machine's host keys and its bridge devices have such names too, and are true facts.
  /^ansible_(?!ssh_host_key_)(?:local|ssh|paramiko_ssh|psrp|winrm)_(?!(?:.*_)?(?:gw)?bridge$)/,
  /^ansible_(?:.*_interpreter|playbook_python|facts)$/,
  /^add_(?:host|group)$/,
];

function requestFacts(returned: Dict, context: ModuleContext): void {
  const facts = new Map<string, () => Value>();
  for (const [key, value] of returned) {
    const name = str(key);
    if (RESTRICTED_FACTS.some((pattern) => pattern.test(name)))
      context.warn(`a module may not set the fact \`${name}\``);
    else if (!name.startsWith('_ansible_')) facts.set(name, () => value);
  }
  context.request({ type: 'gather-facts', facts });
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

/** A plugin's exception is its failure, and not a bug of ours. */
const guard = <T>(subject: string, code: ErrorCode, step: () => MaybePromise<T>): MaybePromise<T> =>
  attempt(step, (cause) => {
    throw isRunbookError(cause)
      ? problemError(cause)
      : new RunbookError(code, `${subject}: ${messageOf(cause)}`, { cause });
  });
