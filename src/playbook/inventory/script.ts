// Inventories that a program prints as JSON.
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { readJson } from '../../data/json-reader.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../../data/node.ts';
import { applyJsonMarks } from '../../data/yaml/tags.ts';
import { outputOf } from '../../system/process.ts';
import type { Graph } from './graph.ts';
import { membersOf, variablesOf } from './mapping.ts';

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
