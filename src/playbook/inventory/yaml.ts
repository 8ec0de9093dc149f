// Inventories in YAML or JSON form.
import { didYouMean, RunbookError, type Warn } from '../../data/errors.ts';
import { DictNode, nodeOf, ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Source } from '../../data/origin.ts';
import { readYaml } from '../../data/yaml/read.ts';
import type { Graph } from './graph.ts';
import { addHosts } from './host-names.ts';
import { membersOf, variablesOf } from './mapping.ts';

const SECTIONS = ['hosts', 'vars', 'children'];

export function readYamlInventory(source: Source, graph: Graph, warn: Warn): void {
  const root = readYaml(source, warn);
  const plugin = root instanceof DictNode ? root.get('plugin') : undefined;
  if (plugin instanceof ScalarNode && plugin.value) {
    throw new RunbookError('unsupported', `the inventory plugin \`${plugin.value}\` is not supported`, {
      origin: plugin.origin,
      hint: 'list the hosts in a file, or print them from an inventory script',
    });
  }
  for (const [name, body] of membersOf(root, 'an inventory')) readGroup(name, body, graph, warn);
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
