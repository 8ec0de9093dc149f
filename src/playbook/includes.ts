// `include_*` and `import_*`. An import is loaded here and now; an include when a host reaches it.
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { similarFileHint } from '../data/files.ts';
import { DictNode, type Entry, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import type { Dict, Key } from '../data/value.ts';
import { type Action, builtinName, textNode } from './actions.ts';
import { parseKeyValues } from './key-values.ts';
import { BLOCK_KEYWORDS, INCLUDE_KEYWORDS, parseInherited, TASK_KEYWORDS, within, withoutKeys } from './keywords.ts';
import { descend, type LoadContext, staticText, staticValue } from './load-context.ts';
import { loadRoleByOptions } from './roles.ts';
import { asMapping, given, isText, unknownKeys } from './shapes.ts';
import { parseSteps } from './tasks.ts';
import type { Block, Include, Leaf, RoleCall, Step } from './tree.ts';

const ROLE_FILES = ['tasks_from', 'vars_from', 'defaults_from', 'handlers_from'];
const ROLE_OPTIONS = ['name', 'role', ...ROLE_FILES, 'allow_duplicates', 'public', 'rolespec_validate'];
export const INCLUDE_OPTIONS: Readonly<Record<string, readonly [string, ...string[]]>> = {
  include_tasks: ['file', 'apply'],
  import_tasks: ['file'],
  include_role: ['name', ...ROLE_OPTIONS, 'apply'],
  import_role: ['name', ...ROLE_OPTIONS],
};

function parseOptions({ name, args }: Action, context: LoadContext): { target: SourceNode; options: DictNode } {
  const directive = builtinName(name);
  const known = INCLUDE_OPTIONS[directive] ?? ['file'];
  const [main] = known;
  const entries = new Map<Key, Entry>();
  for (const node of args) {
    const { options, rest } = isText(node)
      ? parseKeyValues(node, (word) => known.includes(word))
      : { options: asMapping(node, `the arguments of \`${directive}\``), rest: undefined };
    for (const [key, entry] of options.entries) entries.set(key, entry);
    if (rest) entries.set(main, { key: textNode(main, rest), value: rest });
  }
  const options = new DictNode(entries, name.origin);
  context.problems.push(...unknownKeys(options, new Set(known), `an option of \`${directive}\``));
  const target = given(options, main) ?? given(options, 'role');
  if (target) return { target, options };
  throw new RunbookError('structure', `\`${directive}\` needs \`${main}\``, { origin: name.origin });
}

/** The options that choose the files of an included role, and how it runs. */
export const roleOptionsOf = ({ options }: Include): DictNode =>
  withoutKeys(options, (key) => ['apply', 'file', 'name', 'role'].includes(key));

export function parseInclude(
  of: Include['of'],
  node: DictNode,
  leaf: Leaf,
  action: Action,
  context: LoadContext,
): Include {
  for (const [key, entry] of node.entries) {
    if (!TASK_KEYWORDS.has(str(key)) || INCLUDE_KEYWORDS.has(str(key))) continue;
    context.problems.push({
      code: 'structure',
      message: `\`${str(key)}\` is not a keyword of \`include_${of}\``,
      origin: entry.key.origin,
      hint: BLOCK_KEYWORDS.has(str(key)) ? 'put it under `apply`, or on a block around the include' : undefined,
    });
  }
  const { target, options } = parseOptions(action, context);
  const applyNode = given(options, 'apply');
  const apply = applyNode && asMapping(applyNode, '`apply`');
  if (apply) context.problems.push(...unknownKeys(apply, BLOCK_KEYWORDS, 'a keyword that can be applied'));
  return { kind: 'include', of, target, options, apply: apply && parseInherited(apply, context), ...leaf };
}

function refuseLoop({ loop, action }: Leaf): void {
  if (!loop) return;
  const directive = builtinName(action);
  throw new RunbookError('structure', `\`${directive}\` cannot be looped`, {
    origin: loop.source.origin,
    hint: `use \`${directive.replace('import', 'include')}\``,
  });
}

export function parseImportTasks(leaf: Leaf, action: Action, outer: LoadContext): Block {
  refuseLoop(leaf);
  const context = within(outer, leaf.inherited);
  const { target } = parseOptions(action, context);
  const path = findTaskFile(staticText(target, context), target, context);
  const steps = loadTaskFile(path, descend(context, path, target));
  const listen = (step: Step): Step =>
    'listen' in step ? { ...step, listen: [...step.listen, ...leaf.listen] } : step;
  return { kind: 'block', inherited: leaf.inherited, steps: steps.map(listen), rescue: [], always: [] };
}

export function parseImportRole(leaf: Leaf, action: Action, outer: LoadContext): RoleCall {
  refuseLoop(leaf);
  const context = within(outer, leaf.inherited);
  const { target, options } = parseOptions(action, context);
  const values: Dict = new Map(Array.from(options.entries, ([key, { value }]) => [key, staticValue(value, context)]));
  const isPublic = !context.config.privateRoleVars;
  return loadRoleByOptions(
    staticText(target, context),
    target,
    { values, inherited: leaf.inherited, isPublic },
    context,
  );
}

/** An include prefers the file in its role's `tasks/` to one of the same name beside the including file. */
export function findIncludedFile(name: string, target: SourceNode, context: LoadContext): string {
  const folder = context.role && join(context.role.path, 'tasks');
  const path = folder && target.origin.file.startsWith(folder) ? resolve(folder, name.trim()) : undefined;
  return path && context.files.fileSystem.isFile(path) ? path : findTaskFile(name, target, context);
}

/** Looks beside the including file, then beside those that included it, then in the role and the playbook's folder. */
function findTaskFile(name: string, { origin }: SourceNode, context: LoadContext): string {
  const { role, directory, trail } = context;
  const includers = [origin.file, ...trail.toReversed()].filter((file) => isAbsolute(file));
  const folders = [
    ...includers.map((file) => dirname(file)),
    ...(role ? [join(role.path, 'tasks'), role.path] : []),
    directory,
    join(directory, 'tasks'),
  ];
  const candidates = folders.map((folder) => resolve(folder, name.trim()));
  const path = candidates.find((candidate) => context.files.fileSystem.isFile(candidate));
  if (path) return path;
  const [nearest = name] = candidates;
  throw new RunbookError('not-found', `the task file ${nearest} does not exist`, {
    origin,
    hint: similarFileHint(nearest),
  });
}

export const loadTaskFile = (path: string, context: LoadContext): Step[] =>
  parseSteps(context.files.readYaml(path), 'a task file', context);
