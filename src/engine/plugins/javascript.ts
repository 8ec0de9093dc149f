// Turns what a JavaScript file exports into filters, tests, a lookup or a module.
import { messageOf, RunbookError } from '../../data/errors.ts';
import { chain } from '../../data/maybe.ts';
import { toJson } from '../../data/plain.ts';
import { isList, type Value } from '../../data/value.ts';
import type { Call, Extension } from '../../template/contracts.ts';
import type { Lookup, Module } from '../module.ts';
import { compileModule, type ModuleDefinition } from './compile-module.ts';
import { fromForeign, guard } from './foreign.ts';
import { importFile } from './import-file.ts';

type Exports = Readonly<Record<string, unknown>>;

const isObject = (thing: unknown): thing is Exports => typeof thing === 'object' && thing !== null;

const hasRun = (thing: unknown): thing is { run(...args: unknown[]): unknown } =>
  isObject(thing) && typeof thing.run === 'function';

async function importPlugin(path: string): Promise<Exports> {
  try {
    return await importFile(path);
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
      guard(path, 'template', () => chain(run(input, call), fromForeign));
  if (typeof exported === 'function')
    return { run: checked((input, call) => exported(...plainArguments(input, call))) };
  return hasRun(exported) ? { ...exported, run: checked((input, call) => exported.run(input, call)) } : undefined;
}

/** Filters or tests, named by their exports. A default export is a table of them, or one that has the file's name. */
export async function importExtensions(path: string, fileName: string): Promise<Map<string, Extension<Value>>> {
  const { default: main, 'module.exports': _, ...named } = await importPlugin(path);
  const exported = { ...named, ...(isObject(main) && !hasRun(main) ? main : { [fileName]: main }) };
  const extensions = new Map<string, Extension<Value>>();
  for (const [name, each] of Object.entries(exported)) {
    const extension = extensionOf(path, each);
    if (extension) extensions.set(name, extension);
  }
  return extensions;
}

async function importMain(path: string): Promise<unknown> {
  const exports = await importPlugin(path);
  return exports.default ?? exports;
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
