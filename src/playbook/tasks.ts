// Loads lists of tasks as steps.

import { didYouMean, RunbookError } from '../data/errors.ts';
import { DictNode, type ScalarNode, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { type Action, builtinName, parseAction, textNode } from './actions.ts';
import { parseImportRole, parseImportTasks, parseInclude } from './includes.ts';
import {
  BLOCK_KEYWORDS,
  LOOP_CONTROL_KEYWORDS,
  NOTHING_INHERITED,
  parseConditions,
  parseInherited,
  within,
} from './keywords.ts';
import { collect, type LoadContext, staticText, withRoleVariables } from './load-context.ts';
import {
  asList,
  asMapping,
  asText,
  given,
  isNull,
  isVariableName,
  oneOrMany,
  unknownKeys,
  wrongShape,
} from './shapes.ts';
import { type Block, type Leaf, type Loop, META_DIRECTIVES, type Meta, type Step, type Task } from './tree.ts';

export function parseSteps(list: SourceNode | undefined, what: string, outer: LoadContext): Step[] {
  let context = outer;
  return (collect(outer, () => asList(list, what)) ?? []).flatMap((node) => {
    if (isNull(node)) return [];
    const step = collect(context, () => parseStep(node, context));
    if (step?.kind === 'role' && step.isPublic) context = withRoleVariables(context, step);
    return step ?? [];
  });
}

function parseStep(node: SourceNode, context: LoadContext): Step {
  if (!(node instanceof DictNode)) throw wrongShape(node, 'a task', 'a mapping');
  if (['block', 'rescue', 'always'].some((part) => node.entries.has(part))) return parseBlock(node, context);
  if (node.entries.has('hosts') && (node.entries.has('tasks') || node.entries.has('roles'))) {
    const hint = 'bring in a playbook with `import_playbook`, at the top level';
    throw new RunbookError('structure', 'this is a play, where a task should be', { origin: node.origin, hint });
  }
  const action = parseAction(node, context);
  const leaf = parseLeaf(node, action.name, context);
  switch (builtinName(action.name)) {
    case 'include_tasks':
      return parseInclude('tasks', node, leaf, action, context);
    case 'include_role':
      return parseInclude('role', node, leaf, action, context);
    case 'import_tasks':
      return parseImportTasks(leaf, action, context);
    case 'import_role':
      return parseImportRole(leaf, action, context);
    case 'meta':
      return parseMeta(leaf, action, context);
    default:
      return taskOf(leaf, action.args, node);
  }
}

function parseBlock(node: DictNode, context: LoadContext): Block {
  context.problems.push(...unknownKeys(node, BLOCK_KEYWORDS, 'a keyword of a block'));
  if (!node.entries.has('block')) {
    const hint = 'line it up with the word `block`, and put no `- ` before it';
    throw new RunbookError('structure', '`rescue` and `always` need a `block`', { origin: node.origin, hint });
  }
  const inherited = parseInherited(node, context);
  const part = (name: string): Step[] => parseSteps(node.get(name), `\`${name}\``, within(context, inherited));
  return { kind: 'block', inherited, steps: part('block'), rescue: part('rescue'), always: part('always') };
}

function parseLeaf(node: DictNode, action: ScalarNode, context: LoadContext): Leaf {
  const inherited = parseInherited(node, context);
  const isLocal = node.entries.has('local_action');
  return {
    origin: node.origin,
    name: given(node, 'name'),
    action,
    inherited: isLocal
      ? { ...inherited, settings: new Map([...inherited.settings, ['delegate_to', textNode('localhost', node)]]) }
      : inherited,
    listen: oneOrMany(node.get('listen')).map((topic) => asText(topic, '`listen`')),
    register: parseRegister(given(node, 'register')),
    loop: parseLoop(node, context),
  };
}

function parseRegister(node: SourceNode | undefined): string | undefined {
  const name = node && asText(node, '`register`');
  if (name === undefined || isVariableName(name)) return name;
  throw new RunbookError('structure', `\`${name}\` cannot be the name of a variable`, {
    origin: node?.origin,
    hint: 'use letters, digits and `_`, and no template',
  });
}

function parseLoop(node: DictNode, context: LoadContext): Loop | undefined {
  const [loop, second] = [...node.entries.values()].filter(({ key }) => /^(loop$|with_)/.test(str(key.value)));
  if (second) throw new RunbookError('structure', 'a task can have one loop only', { origin: second.key.origin });
  const controlNode = given(node, 'loop_control');
  const control = controlNode && asMapping(controlNode, '`loop_control`');
  if (control) context.problems.push(...unknownKeys(control, LOOP_CONTROL_KEYWORDS, 'a keyword of `loop_control`'));
  const keyword = str(loop?.key.value ?? '');
  if (!loop || (keyword === 'loop' && !given(node, 'loop'))) return undefined;
  if (!given(node, keyword)) throw wrongShape(loop.value, `\`${keyword}\``, 'what to loop over');
  const lookup = keyword === 'loop' ? undefined : textNode(keyword.slice('with_'.length), loop.key);
  return { source: loop.value, lookup, control };
}

function parseMeta(leaf: Leaf, { name, args }: Action, context: LoadContext): Meta {
  const node = args.at(-1) ?? name;
  const text = staticText(node, context).trim();
  const directive = META_DIRECTIVES.find((known) => known === text);
  if (directive) return { ...leaf, kind: 'meta', directive };
  const hint = didYouMean(text, META_DIRECTIVES) ?? `use one of ${META_DIRECTIVES.join(', ')}`;
  throw new RunbookError('structure', `\`${text}\` is not a \`meta\` directive`, { origin: node.origin, hint });
}

function taskOf(leaf: Leaf, args: readonly SourceNode[], node: DictNode): Task {
  return {
    kind: 'task',
    args,
    changedWhen: parseConditions(node, 'changed_when'),
    failedWhen: parseConditions(node, 'failed_when'),
    until: parseConditions(node, 'until'),
    retries: given(node, 'retries'),
    delay: given(node, 'delay'),
    async: given(node, 'async'),
    poll: given(node, 'poll'),
    // V8 is many times slower to add members after a spread.
    ...leaf,
  };
}

/** A task that Ansible adds by itself. It runs whatever the tags. */
export function implicitTask(name: string, action: string, args: DictNode): Task {
  const leaf: Leaf = {
    origin: args.origin,
    name: textNode(name, args),
    action: textNode(action, args),
    inherited: { ...NOTHING_INHERITED, tags: ['always'] },
    listen: [],
    register: undefined,
    loop: undefined,
  };
  return taskOf(leaf, [args], new DictNode(new Map(), args.origin));
}
