import { readdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import { decodeSource, isDirectory } from '../../../data/files.ts';
import { DictNode, literalValue, mergeNodes, nodeOf, type SourceNode } from '../../../data/node.ts';
import { Origin } from '../../../data/origin.ts';
import { str } from '../../../data/python.ts';
import { isDict } from '../../../data/value.ts';
import { readYaml } from '../../../data/yaml/read.ts';
import { defineModule, type ModuleContext } from '../../../engine/module.ts';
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
    const written = args.dir ?? args.file ?? '';
    const path = context.findFile('vars', written);
    if (path === undefined) {
      const hint = `looked in ${context.searchPath.join(', ')}, and in the vars/ of each`;
      throw new RunbookError('not-found', `could not find ${written}`, { hint });
    }
    const paths = args.dir === undefined ? [path] : filesIn(path, args, 1);
    const combine = args.hash_behaviour === 'merge' ? mergeNodes : replaced;
    const empty = new DictNode(new Map(), new Origin({ name: path, text: '' }));
    const loaded = paths.map((file) => read(file, context) ?? empty).reduce(combine, empty);

    const variables = new Map<string, SourceNode>(
      args.name === undefined
        ? Array.from(loaded.entries, ([key, { value }]) => [str(key), value])
        : [[args.name, loaded]],
    );
    const ansible_facts = new Map(Array.from(variables, ([name, node]) => [name, literalValue(node)]));
    if (args.hash_behaviour === 'merge') await mergeIntoCurrent(variables, context);
    context.request({ type: 'include-vars', variables });
    return { ansible_included_var_files: paths, ansible_facts };
  },
});

function read(path: string, context: ModuleContext): DictNode | undefined {
  const node = readYaml(decodeSource(path, context.readFile(path)));
  return node && asMapping(node, 'a variables file');
}

function filesIn(folder: string, args: Args, level: number): string[] {
  if (!isDirectory(folder)) throw new RunbookError('not-found', `${folder} is not a folder`);
  const names = readdirSync(folder).sort();
  const folders = names.filter((name) => isDirectory(join(folder, name)));
  const files = names.filter((name) => !folders.includes(name) && isWanted(folder, name, args));
  const deeper = level === args.depth ? [] : folders.flatMap((name) => filesIn(join(folder, name), args, level + 1));
  return [...files.map((name) => join(folder, name)), ...deeper];
}

function isWanted(folder: string, name: string, args: Args): boolean {
  const matches = (pattern: string): boolean => name.search(compilePattern(pattern)) >= 0;
  if (args.files_matching !== undefined && !matches(args.files_matching)) return false;
  if (args.ignore_files.some((pattern) => matches(`${pattern}$`))) return false;
  if (args.extensions.includes(extname(name).slice(1))) return true;
  if (args.ignore_unknown_extensions) return false;
  throw new RunbookError('argument', `${join(folder, name)} has none of the extensions ${args.extensions.join(', ')}`, {
    hint: 'set `ignore_unknown_extensions` to pass over it',
  });
}

const replaced = (base: DictNode, next: DictNode): DictNode =>
  new DictNode(new Map([...base.entries, ...next.entries]), next.origin);

async function mergeIntoCurrent(variables: Map<string, SourceNode>, { templar }: ModuleContext): Promise<void> {
  for (const [name, node] of variables) {
    const current = node instanceof DictNode ? await templar.variable(name) : undefined;
    const base = isDict(current) && nodeOf(current, node.origin, 'unsafe');
    if (base instanceof DictNode && node instanceof DictNode) variables.set(name, mergeNodes(base, node));
  }
}
