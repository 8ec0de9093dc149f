// Hosts, groups, and which belongs to which.

import { RunbookError } from '../../data/errors.ts';
import { literalValue, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { compareText, str } from '../../data/python.ts';
import type { Binding } from '../../template/api.ts';
import type { Config } from '../config.ts';
import { mergeBindings } from '../merge.ts';
export type Layer = ReadonlyMap<string, Binding>;

interface Host {
  readonly variables: Map<string, Binding>;
  /** The file that first named it. */
  readonly source: string | undefined;
}

interface Group {
  readonly variables: Map<string, Binding>;
  readonly hosts: Set<string>;
  readonly children: Set<string>;
  readonly parents: Set<string>;
  priority: number;
}

type GraphSettings = Partial<Pick<Config, 'mergesMappings' | 'forceValidGroupNames'>>;

export const groupNameOf = (written: string, { forceValidGroupNames }: GraphSettings): string =>
  forceValidGroupNames ? written.replace(/^\d|[^\p{L}\p{N}_]/gu, '_') : written;

export class Graph {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  readonly #settings: GraphSettings;

  constructor(settings: GraphSettings = {}) {
    this.#settings = settings;
    this.addChild('all', 'ungrouped');
  }

  groupName(written: string): string {
    return groupNameOf(written, this.#settings);
  }

  /** The group of that name, made if it is new. */
  group(written: string): Group {
    const name = this.groupName(written);
    const known = this.groups.get(name);
    if (known) return known;
    const group: Group = {
      variables: new Map(),
      hosts: new Set(),
      children: new Set(),
      parents: new Set(),
      priority: 1,
    };
    this.groups.set(name, group);
    return group;
  }

  addHost(name: string, group: string, variables: Iterable<readonly [string, Binding]>, source?: string): void {
    const host = this.hosts.get(name) ?? { variables: new Map(), source };
    this.hosts.set(name, host);
    this.assign(host.variables, variables);
    this.group(group).hosts.add(name);
  }

  /** Sets variables of a host or a group, which an earlier source may have set already. */
  assign(target: Map<string, Binding>, variables: Iterable<readonly [string, Binding]>): void {
    for (const [key, value] of variables) {
      const earlier = this.#settings.mergesMappings ? target.get(key) : undefined;
      target.set(key, earlier === undefined ? value : (mergeBindings([value, earlier]) ?? value));
    }
  }

  addChild(writtenParent: string, writtenChild: string, origin?: Origin): void {
    const [parent, child] = [this.groupName(writtenParent), this.groupName(writtenChild)];
    if (child === 'all' || this.#reach([parent], 'parents').has(child)) {
      throw new RunbookError('structure', `the group \`${child}\` would be inside itself`, { origin });
    }
    this.group(parent).children.add(child);
    this.group(child).parents.add(parent);
  }

  setGroupVariable(name: string, key: string, value: SourceNode): void {
    if (key !== 'ansible_group_priority') {
      this.assign(this.group(name).variables, [[key, value]]);
      return;
    }
    const text = str(literalValue(value));
    if (!/^[-+]?\d+$/.test(text)) {
      throw new RunbookError('structure', 'ansible_group_priority must be a whole number', { origin: value.origin });
    }
    this.group(name).priority = Number(text);
  }

  /** Puts every group under `all`, and exactly the hosts that have no other group in `ungrouped`. */
  reconcile(): void {
    const grouped = new Set<string>();
    for (const [name, { parents, hosts }] of this.groups) {
      if (name === 'all' || name === 'ungrouped') continue;
      if (parents.size === 0) this.addChild('all', name);
      for (const host of hosts) grouped.add(host);
    }
    const ungrouped = this.group('ungrouped').hosts;
    for (const host of this.hosts.keys()) {
      if (grouped.has(host)) ungrouped.delete(host);
      else ungrouped.add(host);
    }
  }

  /** The group's own hosts, then those of its children, level by level. */
  hostsIn(name: string): string[] {
    return [...new Set([...this.#reach([name], 'children')].flatMap((group) => [...this.group(group).hosts]))];
  }

  /** Every group that holds the host, apart from `all`. The variables of a later one win. */
  groupsOf(host: string): string[] {
    const direct = [...this.groups].filter(([, group]) => group.hosts.has(host)).map(([name]) => name);
    const depths = new Map<string, number>();
    const depthOf = (name: string): number => {
      const depth = depths.get(name) ?? 1 + Math.max(0, ...Array.from(this.group(name).parents, depthOf));
      depths.set(name, depth);
      return depth;
    };
    return [...this.#reach(direct, 'parents')]
      .filter((name) => name !== 'all')
      .sort((a, b) => depthOf(a) - depthOf(b) || this.group(a).priority - this.group(b).priority || compareText(a, b));
  }

  clone(): Graph {
    const copy = new Graph(this.#settings);
    for (const [name, host] of this.hosts) copy.hosts.set(name, { ...host, variables: new Map(host.variables) });
    for (const [name, { variables, hosts, children, parents, priority }] of this.groups) {
      const links = { hosts: new Set(hosts), children: new Set(children), parents: new Set(parents) };
      copy.groups.set(name, { variables: new Map(variables), ...links, priority });
    }
    return copy;
  }

  /** Breadth first: a set's iterator also visits what is added on the way. */
  #reach(start: readonly string[], link: 'parents' | 'children'): Set<string> {
    const reached = new Set(start);
    for (const name of reached) for (const next of this.group(name)[link]) reached.add(next);
    return reached;
  }
}

// A host as an inventory writes it: `web[01:20].example.com:2222`.

const MOST_HOSTS = 100_000;
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

export function splitPort(text: string): [name: string, variables: [string, Binding][]] {
  const [, ipv6, name = ipv6, port] = /^(?:\[(.*:.*:.*)\]|((?:[^:[\]]|\[[^\]]*\])+)):(\d+)$/.exec(text) ?? [];
  return name === undefined ? [text, []] : [name, [['ansible_port', Number(port)]]];
}

export function addHosts(
  graph: Graph,
  text: string,
  group: string,
  variables: [string, Binding][],
  origin: Origin,
): void {
  const [pattern, port] = splitPort(text);
  if (pattern === '') throw new RunbookError('structure', 'a host needs a name', { origin });
  for (const name of expandRanges(pattern, origin)) {
    graph.addHost(name, group, graph.hosts.has(name) ? variables : [...port, ...variables], origin.file);
  }
}

function expandRanges(pattern: string, origin: Origin): string[] {
  let names = [''];
  // Splitting puts what was inside the brackets at the odd places.
  for (const [at, part] of pattern.split(/\[([^\]]*)\]/).entries()) {
    if (part.includes('['))
      throw new RunbookError('syntax', `the \`[\` in the host \`${pattern}\` is never closed`, { origin });
    const endings = at % 2 === 0 ? [part] : expandRange(part, MOST_HOSTS / names.length, origin);
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return names;
}

function expandRange(range: string, most: number, origin: Origin): string[] {
  const invalid = (reason: string) => new RunbookError('syntax', `the host range [${range}] ${reason}`, { origin });
  const [, from = '', to = '', step = '1'] = /^(\d*|[a-z]):(\d+|[a-z])(?::([1-9]\d*))?$/i.exec(range) ?? [];
  const isAlphabetic = /[a-z]/i.test(to);
  if (to === '' || isAlphabetic !== /[a-z]/i.test(from)) throw invalid('is not of the form [1:9], [a:f] or [1:9:2]');
  const width = /^0./.test(from) ? from.length : 0;
  if (width > 0 && width !== to.length) throw invalid('must have ends of one length, since it starts with 0');
  const position = (end: string): number => (isAlphabetic ? LETTERS.indexOf(end) : Number(end));
  const length = Math.floor((position(to) - position(from)) / Number(step)) + 1;
  if (length < 1) throw invalid('ends before it starts');
  if (!(length <= most)) throw new RunbookError('limit', `the range gives more than ${MOST_HOSTS} hosts`, { origin });
  const positions = Array.from({ length }, (_, at) => position(from) + at * Number(step));
  return positions.map((at) => (isAlphabetic ? LETTERS.charAt(at) : String(at).padStart(width, '0')));
}
