// Reads what a JavaScript file exports as filters, tests, a lookup or a module. This runs on the plugins' thread.
import { parse } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { runInNewContext } from 'node:vm';
import { messageOf, RunbookError } from '../../data/errors.ts';
import { toJson } from '../../data/plain.ts';
import type { Dict, List, Value } from '../../data/value.ts';
import type { Call } from '../../template/api.ts';
import type { Module } from '../module.ts';
import type { JavaScriptFile } from './messages.ts';

type Exports = Readonly<Record<string, unknown>>;

/** It gets the arguments of `run` in a filter, a lookup or a module of runbook's own. */
export interface Exported extends Exports {
  run(...args: unknown[]): unknown;
}

const isObject = (thing: unknown): thing is Exports => typeof thing === 'object' && thing !== null;

const hasRun = (thing: unknown): thing is Exported => isObject(thing) && typeof thing.run === 'function';

/** By name. A lookup or a module has its file's. */
export async function importPlugins({ kind, path }: JavaScriptFile): Promise<Map<string, Exported>> {
  const loaded: Exports = await import(pathToFileURL(path).href).catch(throwWithLine);
  // CommonJS that was compiled from an ES module has all its exports, even the default, in `module.exports`.
  const exports = isObject(loaded.default) && loaded.default.__esModule === true ? loaded.default : loaded;
  const { name } = parse(path);
  if (kind === 'extensions') return extensionsOf(exports, name);
  const main = mainOf(exports, name);
  const plugin = kind === 'lookup' ? lookupOf(main) : moduleOf(main);
  if (!plugin) throw new RunbookError('structure', 'it exports no `run` function');
  return new Map([[name, plugin]]);
}

/** The first file and line in a stack: where the syntax is wrong, or else the first frame that is not Node's own. */
const FIRST_LINE_IN_STACK = /^(?: +at (?:.*? \(|async )?)?((?:file:)?\/.*?):(\d+)(?::\d+\)?)?$/m;

function throwWithLine(error: unknown): never {
  try {
    // Node leaves the place of a syntax error in an ES module out of its stack, until `vm` throws it.
    runInNewContext('throw error', { error });
  } catch {}
  const [, file, line] = (isObject(error) && FIRST_LINE_IN_STACK.exec(String(error.stack))) || [];
  if (!file) throw error;
  throw new Error(`${messageOf(error)} (${file.startsWith('file:') ? fileURLToPath(file) : file}:${line})`);
}

/** Named by their exports. A default export is a table of them, or one that has the file's name. */
function extensionsOf({ default: main, 'module.exports': _, ...named }: Exports, fileName: string) {
  const exported = isObject(main) && !hasRun(main) ? { ...named, ...main } : { ...named };
  if (typeof main === 'function' || hasRun(main)) exported[fileName] = main;
  const extensions = new Map<string, Exported>();
  for (const [name, each] of Object.entries(exported)) {
    if (hasRun(each))
      extensions.set(name, {
        ...each,
        run: (input: Value, call: Call, context: object) => each.run(input, { ...context, ...call }),
      });
    else if (typeof each === 'function')
      extensions.set(name, { run: (input: Value, call: Call) => each(...plainArguments(input, call)) });
  }
  return extensions;
}

/** Keyword arguments, if there are any, come last, as one object. */
const plainArguments = (input: Value, { args, keywords }: Call): unknown[] =>
  [input, ...args, ...(keywords.size > 0 ? [keywords] : [])].map((value) => toJson(value));

/** The default export, the file's own `run`, or the export that has the file's name. */
function mainOf(exports: Exports, fileName: string): unknown {
  const main = exports.default ?? exports;
  return isObject(main) && !hasRun(main) ? main[fileName] : main;
}

function lookupOf(main: unknown): Exported | undefined {
  if (typeof main !== 'function') return hasRun(main) ? main : undefined;
  return { run: (terms: List, options: Dict, context: unknown) => main(toJson(terms), toJson(options), context) };
}

/** Preflight cannot wait for a thread, so a module's `check` is called at its task. */
function moduleOf(main: unknown): Exported | undefined {
  if (!hasRun(main)) return undefined;
  const { check }: Pick<Module<object>, 'check'> = main as object;
  return {
    ...main,
    run(args: object, context: unknown) {
      const [problem] = check?.call(main, args, new Set()) ?? [];
      if (problem) throw new RunbookError(problem.code ?? 'argument', problem.message, problem);
      return main.run(args, context);
    },
  };
}
