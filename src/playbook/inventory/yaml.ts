// Inventories in YAML or JSON form, from a file or printed by a script.
import type { Problem } from '../../data/errors.ts';
import { didYouMean, RunbookError, type Warn } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { readJson } from '../../data/json.ts';
import { DictNode, ListNode, nodeOf, ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import { applyJsonMarks } from '../../data/yaml/tags.ts';
import { outputOf } from '../../system/process.ts';
import type { Graph } from './graph.ts';
import { addHosts } from './graph.ts';

type Member = [name: string, value: SourceNode, keyOrigin: Origin];

/** The members of a mapping that may also be missing or null. `subject` names it in the error. */
function membersOf(node: SourceNode | undefined, subject: string): Member[] {
  if (node === undefined || (node instanceof ScalarNode && node.value === null)) return [];
  if (!(node instanceof DictNode))
    throw new RunbookError('structure', `${subject} must be a mapping`, { origin: node.origin });
  return Array.from(node.entries, ([name, { key, value }]) => [str(name), value, key.origin]);
}

export const variablesOf = (node: SourceNode | undefined, subject: string): [string, SourceNode][] =>
  membersOf(node, subject).map(([name, value]) => [name, value]);

const SECTIONS = ['hosts', 'vars', 'children'];

/** Gives a problem, and reads nothing, if the file configures a plugin. */
export function readYamlInventory(root: SourceNode | undefined, graph: Graph, warn: Warn): Problem | undefined {
  const plugin = root instanceof DictNode ? root.get('plugin') : undefined;
  if (plugin instanceof ScalarNode && plugin.value) {
    return {
      code: 'unsupported',
      message: `the inventory plugin \`${plugin.value}\` is not supported`,
      origin: plugin.origin,
      hint: 'list the hosts in a file, or print them from an inventory script',
    };
  }
  for (const [name, body] of membersOf(root, 'an inventory')) readGroup(name, body, graph, warn);
  return undefined;
}

function readGroup(group: string, body: SourceNode, graph: Graph, warn: Warn): void {
  graph.group(group);
  for (const [section, content, keyOrigin] of membersOf(body, `the group \`${group}\``)) {
    if (!SECTIONS.includes(section)) {
      const hint = didYouMean(section, SECTIONS) ?? 'a group has only `hosts`, `vars` and `children`';
      const message = `\`${section}\` in the group \`${group}\` is ignored`;
      warn({ code: 'structure', message, origin: keyOrigin, hint });
      continue;
    }
    for (const [name, value, origin] of membersOf(nameAsMapping(content), `\`${section}\` of the group \`${group}\``)) {
      if (section === 'vars') graph.setGroupVariable(group, name, value);
      else if (section === 'hosts') addHosts(graph, name, group, variablesOf(value, `the host \`${name}\``), origin);
      else {
        readGroup(name, value, graph, warn);
        graph.addChild(group, name, origin);
      }
    }
  }
}

/** `hosts: web` is short for `hosts: {web: }`. */
const nameAsMapping = (node: SourceNode): SourceNode =>
  node instanceof ScalarNode && typeof node.value === 'string'
    ? nodeOf(new Map([[node.value, null]]), node.origin)
    : node;

export function readScriptInventory(path: string, graph: Graph, env: Environment, cwd: string): void {
  const ask = (...args: string[]): SourceNode | undefined => {
    const output = outputOf(path, args, env, cwd);
    return args[0] === '--host' && output.text.trim() === '' ? undefined : applyJsonMarks(readJson(output));
  };
  const groups = new Map(variablesOf(ask('--list'), 'an inventory'));
  const known = new Map(variablesOf(groups.get('_meta'), '`_meta`')).get('hostvars');
  const hostVariables = new Map(variablesOf(known, '`_meta.hostvars`'));
  groups.delete('_meta');
  for (const [group, body] of groups) {
    graph.group(group);
    const sections = new Map(body instanceof DictNode ? variablesOf(body, group) : [['hosts', body]]);
    for (const host of namesIn(sections.get('hosts'), `the hosts of \`${group}\``)) {
      if (!known && !hostVariables.has(host))
        hostVariables.set(host, ask('--host', host) ?? new ScalarNode(null, body.origin));
      graph.addHost(host, group, variablesOf(hostVariables.get(host), `the variables of \`${host}\``), path);
    }
    for (const [name, value] of membersOf(sections.get('vars'), `the variables of \`${group}\``)) {
      graph.setGroupVariable(group, name, value);
    }
    for (const child of namesIn(sections.get('children'), `the children of \`${group}\``)) {
      graph.addChild(group, child, body.origin);
    }
  }
}

function namesIn(node: SourceNode | undefined, subject: string): string[] {
  const invalid = ({ origin }: SourceNode) =>
    new RunbookError('structure', `${subject} must be a list of names`, { origin });
  if (node === undefined) return [];
  if (!(node instanceof ListNode)) throw invalid(node);
  return node.items.map((item) => {
    if (item instanceof ScalarNode && typeof item.value === 'string' && item.value !== '') return item.value;
    throw invalid(item);
  });
}
