// Finds, among a task's keys, the module and its arguments.
import { didYouMean, type Problem, RunbookError } from '../data/errors.ts';
import { DictNode, type Entry, ScalarNode, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { splitFirstWord } from './key-values.ts';
import { TASK_KEYWORDS, withoutKeys } from './keywords.ts';
import type { LoadContext } from './load-context.ts';
import { given, isNull, isText, wrongShape } from './shapes.ts';

export interface Action {
  readonly name: ScalarNode;
  /** Weakest first. */
  readonly args: readonly SourceNode[];
}

const ACTION_KEYWORDS = ['action', 'local_action'];

export function parseAction(task: DictNode, context: LoadContext): Action {
  const candidates = [...task.entries.values()].filter(({ key }) => {
    const name = str(key.value);
    return ACTION_KEYWORDS.includes(name) || !(TASK_KEYWORDS.has(name) || name.startsWith('with_'));
  });
  const likeliest = candidates.length > 1 ? candidates.find((entry) => !isMistypedKeyword(entry)) : undefined;
  const chosen = likeliest ?? candidates[0];
  if (!chosen) throw new RunbookError('structure', 'this task names no module', { origin: task.origin });
  context.problems.push(...candidates.filter((entry) => entry !== chosen).map((entry) => strayKey(entry, chosen)));

  const [name, ...own] = ACTION_KEYWORDS.includes(str(chosen.key.value))
    ? splitAction(chosen.value)
    : [chosen.key, chosen.value];
  const args = [given(task, 'args'), ...own].flatMap((node) => (node && !isNull(node) ? [node] : []));
  for (const node of args) {
    if (node instanceof DictNode || isText(node)) continue;
    throw wrongShape(node, `the arguments of \`${str(name.value)}\``, 'a mapping or text');
  }
  return { name, args };
}

function splitAction(node: SourceNode): [ScalarNode, ...SourceNode[]] {
  if (isText(node)) return splitFirstWord(node);
  const module = node instanceof DictNode ? node.get('module') : undefined;
  if (!(node instanceof DictNode) || !isText(module)) {
    throw wrongShape(node, '`action`', 'text, or a mapping with `module`');
  }
  const [name, rest] = splitFirstWord(module);
  const options = given(node, 'args') ?? withoutKeys(node, (key) => key === 'module');
  return rest.value === '' ? [name, options] : [name, options, rest];
}

/** A short module name, such as `file`, also resembles a keyword, so one with a mapping of arguments does not count. */
const isMistypedKeyword = ({ key, value }: Entry): boolean =>
  !ACTION_KEYWORDS.includes(str(key.value)) &&
  !(value instanceof DictNode && str(key.value).length <= 5) &&
  didYouMean(str(key.value), TASK_KEYWORDS) !== undefined;

function strayKey(stray: Entry, module: Entry): Problem {
  const [name, moduleName] = [str(stray.key.value), str(module.key.value)];
  const indent = `if it is an option of \`${moduleName}\`, indent it further; a second module needs a task of its own`;
  return {
    code: 'structure',
    message: `\`${name}\` is not a task keyword, and this task already runs \`${moduleName}\``,
    origin: stray.key.origin,
    hint: (isNull(module.value) ? undefined : didYouMean(name, TASK_KEYWORDS)) ?? indent,
  };
}

/** The name without the prefix of Ansible's own modules. */
export const builtinName = ({ value }: ScalarNode): string => str(value).replace(/^ansible\.(builtin|legacy)\./, '');

export const textNode = (text: string, { origin }: SourceNode): ScalarNode => new ScalarNode(text, origin);

/** A mapping of one entry, at the place of its value. */
export const mappingNode = (name: string, value: SourceNode): DictNode =>
  new DictNode(new Map([[name, { key: textNode(name, value), value }]]), value.origin);
