// Turns what a JavaScript file exports into filters, tests, a lookup or a module.

import { parse } from 'node:path';
import { isDate, isMap, isSet } from 'node:util/types';
import { type ErrorCode, isRunbookError, messageOf, problemError, RunbookError } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import { attempt, chain, isPending, type MaybePromise } from '../../data/maybe.ts';
import { isJsonObject, toJson } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { int, isDict, isList, PyObject, type Value } from '../../data/value.ts';
import { unlessAborted } from '../../system/cancellation.ts';
import type { Call, Extension } from '../../template/api.ts';
import { asKey } from '../../template/python/collections.ts';
import type { Lookup, Module, ModuleContext, ModuleResult } from '../module.ts';
import type { CompiledSchema, OptionSchema } from '../schema.ts';
import { requestFacts } from './facts.ts';
import { importFile } from './import-file.ts';

type Exports = Readonly<Record<string, unknown>>;

const isObject = (thing: unknown): thing is Exports => typeof thing === 'object' && thing !== null;

const hasRun = (thing: unknown): thing is { run(...args: unknown[]): unknown } =>
  isObject(thing) && typeof thing.run === 'function';

async function importPlugin(path: string): Promise<Exports> {
  try {
    const exports = await importFile(path);
    // CommonJS that was compiled from an ES module has all its exports, even the default, in `module.exports`.
    return isObject(exports.default) && exports.default.__esModule === true ? exports.default : exports;
  } catch (cause) {
    throw new RunbookError('syntax', `cannot load the plugin ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Keyword arguments, if there are any, come last, as one object. */
const plainArguments = (input: Value, { args, keywords }: Call): unknown[] =>
  [input, ...args, ...(keywords.size > 0 ? [keywords] : [])].map((value) => toJson(value));

function extensionOf(path: string, exported: unknown): Extension<Value> | undefined {
  const checked =
    (run: (input: Value, call: Call) => unknown): Extension<Value>['run'] =>
    (input, call) =>
      guard(path, 'template', () => {
        const result = run(input, call);
        // A filter is given no signal, so a cancelled run does not wait for it.
        return chain(isPending(result) ? unlessAborted(result, call.templar.host.signal) : result, fromForeign);
      });
  if (typeof exported === 'function')
    return { run: checked((input, call) => exported(...plainArguments(input, call))) };
  return hasRun(exported) ? { ...exported, run: checked((input, call) => exported.run(input, call)) } : undefined;
}

/** Filters or tests, named by their exports. A default export is a table of them, or one that has the file's name. */
export async function importExtensions(path: string, fileName: string): Promise<Map<string, Extension<Value>>> {
  const { default: main, 'module.exports': _, ...named } = await importPlugin(path);
  const exported = isObject(main) && !hasRun(main) ? { ...named, ...main } : { ...named };
  if (typeof main === 'function' || hasRun(main)) exported[fileName] = main;
  const extensions = new Map<string, Extension<Value>>();
  for (const [name, each] of Object.entries(exported)) {
    const extension = extensionOf(path, each);
    if (extension) extensions.set(name, extension);
  }
  return extensions;
}

/** The default export, the file's own `run`, or the export that has the file's name. */
async function importMain(path: string): Promise<unknown> {
  const exports = await importPlugin(path);
  const main = exports.default ?? exports;
  return isObject(main) && !hasRun(main) ? main[parse(path).name] : main;
}

export async function importLookup(path: string, name: string): Promise<Lookup> {
  const main = await importMain(path);
  const run: (...args: Parameters<Lookup['run']>) => unknown =
    typeof main === 'function'
      ? (terms, options, context) => main(toJson(terms), toJson(options), context)
      : hasRun(main)
        ? (...args) => main.run(...args)
        : refuseExports(path);
  return {
    names: [name],
    run: (...args) =>
      guard(path, 'failed', () =>
        chain(run(...args), (result) => {
          const results = fromForeign(result);
          if (!isList(results)) throw new Error('it must return an array');
          return results;
        }),
      ),
  };
}

export async function importModule(path: string, name: string): Promise<Module> {
  const main = await importMain(path);
  if (!hasRun(main)) refuseExports(path);
  return compileModule({ ...main, names: [name] } as ModuleDefinition<unknown>);
}

function refuseExports(path: string): never {
  throw new RunbookError('structure', `cannot load the plugin ${path}: it exports no \`run\` function`);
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
        const result: ModuleResult = (await definition.run(args, context)) ?? {};
        if (!isJsonObject(result)) throw new Error('it must return an object, such as {changed: true}');
        passOn(result, context);
        return result;
      }),
  };
}

/** Ansible acts on these keys of any module's result. Our own modules call the context themselves. */
function passOn(result: ModuleResult, context: ModuleContext): void {
  const [facts = null, warnings = null] = [result.ansible_facts, result.warnings].map((each) => fromForeign(each));
  for (const warning of isList(warnings) ? warnings : [warnings]) if (warning !== null) context.warn(str(warning));
  if (isDict(facts)) requestFacts(facts, context);
  else if (facts !== null) throw new Error('its `ansible_facts` must be an object');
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

function fromForeign(thing: unknown, depth = 0): Value {
  if (thing === null || thing === undefined) return null;
  if (typeof thing === 'string' || typeof thing === 'number' || typeof thing === 'boolean') return thing;
  if (typeof thing === 'bigint') return int(thing);
  if (typeof thing !== 'object') throw new Error(`a ${typeof thing} cannot be a result`);
  if (depth > LIMITS.yamlDepth) throw new Error('its result contains itself, or is nested too deeply');
  if (thing instanceof PyObject) return thing;
  if (isDate(thing)) return thing.toISOString();
  const convert = (member: unknown) => fromForeign(member, depth + 1);
  if (Array.isArray(thing) || isSet(thing)) return Array.from(thing, convert);
  const entries = isMap(thing) ? [...thing] : Object.entries(thing).filter(([, member]) => member !== undefined);
  return new Map(entries.map(([key, member]) => [asKey(convert(key)), convert(member)]));
}
