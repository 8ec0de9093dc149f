import { extname, join, resolve } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import { decodeSource, type FileSystem } from '../../../data/files.ts';
import type { Entry } from '../../../data/node.ts';
import { DictNode, literalValue, mergeNodes, nodeOf, type SourceNode } from '../../../data/node.ts';
import { Origin } from '../../../data/origin.ts';
import { compareText, str } from '../../../data/python.ts';
import type { Key } from '../../../data/value.ts';
import { isDict } from '../../../data/value.ts';
import { readYaml } from '../../../data/yaml/read.ts';
import { defineModule, type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { duplicateKeyHandler } from '../../../playbook/config.ts';
import { asMapping } from '../../../playbook/shapes.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/include_vars.ts';

export const includeVars = defineModule({
  names: ['ansible.builtin.include_vars'],
  schema,
  freeForm: 'file',
  supportsCheckMode: true,
  runsOnController: true,
  async run(args, context) {
    const paths: string[] = [];
    const entries = new Map<Key, Entry>();
    let failure: RunbookError | undefined;
    try {
      for (const path of args.dir === undefined ? [fileOf(args, context)] : await filesOf(args.dir, args, context)) {
        for (const [name, entry] of read(path, context)?.entries ?? []) entries.set(name, entry);
        paths.push(path);
      }
    } catch (error) {
      // Ansible gives a result for any failure but a folder's file that cannot be parsed.
      const isFinal =
        args.dir !== undefined && error instanceof RunbookError && ['syntax', 'vault'].includes(error.code);
      if (!(error instanceof RunbookError) || isFinal) throw error;
      failure = error;
    }
    const loaded = new DictNode(entries, new Origin({ name: paths.at(-1) ?? '<include_vars>', text: '' }));
    const variables = new Map<string, SourceNode>(
      args.name === undefined ? Array.from(entries, ([key, { value }]) => [str(key), value]) : [[args.name, loaded]],
    );
    if (args.hash_behaviour === 'merge') await mergeIntoCurrent(variables, context);
    context.request({ type: 'include-vars', variables });
    const ansible_facts = new Map(Array.from(variables, ([name, node]) => [name, literalValue(node)]));
    const result = { ansible_included_var_files: paths, ansible_facts };
    if (!failure) return result;
    const message = failure.origin ? `${failure.origin}: ${failure.message}` : failure.message;
    throw new ModuleFailure(message, { ...result, message }, failure, failure.hint);
  },
});

function requirePath(written: string, context: ModuleContext): string {
  const path = written && context.findFile('vars', written);
  if (path) return path;
  const hint = `looked in ${context.searchPath.join(', ')}, and in the vars/ of each`;
  throw new RunbookError('not-found', `could not find ${written}`, { hint });
}

/** A name that is written as a folded scalar ends in a line break. */
const fileOf = ({ file = '' }: Args, context: ModuleContext): string => requirePath(file.replace(/\n+$/, ''), context);

function read(path: string, context: ModuleContext): DictNode | undefined {
  const warn = duplicateKeyHandler(context.config, ({ origin, message }) => context.warn(`${origin}: ${message}`));
  const node = readYaml(decodeSource(path, context.readFile(path)), warn);
  return node && asMapping(node, 'a variables file');
}

/** Folders are read in the order of their whole paths, so `app-old` comes between `app` and `app/prod`. */
async function filesOf(written: string, args: Args, context: ModuleContext): Promise<string[]> {
  const { fileSystem } = context;
  const [nearest = context.directory] = context.searchPath;
  const isInRole = (await context.templar.variable('role_path')) === nearest;
  const usual = resolve(nearest, isInRole && written.split('/')[0] !== 'vars' ? 'vars' : '', written);
  const root = written && fileSystem.isDirectory(usual) ? usual : requirePath(written, context);
  if (!fileSystem.isDirectory(root)) throw new RunbookError('not-found', `${root} is not a folder`);
  const paths: string[] = [];
  for (const folder of foldersIn(root, args.depth, fileSystem).sort(compareText)) {
    for (const name of fileSystem.listDirectory(folder)) {
      const path = join(folder, name);
      if (!fileSystem.isDirectory(path) && (await isWanted(folder, name, args, context.signal))) paths.push(path);
    }
  }
  return paths;
}

function foldersIn(folder: string, depth: number, fileSystem: FileSystem): string[] {
  const inner = depth === 1 ? [] : fileSystem.listDirectory(folder).map((name) => join(folder, name));
  return [
    folder,
    ...inner.filter((path) => fileSystem.isDirectory(path)).flatMap((path) => foldersIn(path, depth - 1, fileSystem)),
  ];
}

async function isWanted(folder: string, name: string, args: Args, signal: AbortSignal): Promise<boolean> {
  const matches = (pattern: string) => compilePattern(pattern).test(name, signal);
  if (args.files_matching !== undefined && !(await matches(args.files_matching))) return false;
  for (const pattern of args.ignore_files) if (await matches(`${pattern}$`)) return false;
  if (args.extensions.includes(extname(name).slice(1))) return true;
  if (args.ignore_unknown_extensions) return false;
  throw new RunbookError('argument', `${join(folder, name)} has none of the extensions ${args.extensions.join(', ')}`, {
    hint: 'set `ignore_unknown_extensions` to pass over it',
  });
}

async function mergeIntoCurrent(variables: Map<string, SourceNode>, { templar }: ModuleContext): Promise<void> {
  for (const [name, node] of variables) {
    const current = node instanceof DictNode ? await templar.variable(name) : undefined;
    const base = isDict(current) && nodeOf(current, node.origin, 'unsafe');
    if (base instanceof DictNode && node instanceof DictNode) variables.set(name, mergeNodes(base, node));
  }
}
