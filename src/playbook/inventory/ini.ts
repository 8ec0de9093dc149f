// Inventories in INI form.
import { didYouMean, RunbookError } from '../../data/errors.ts';
import { parseLiteral } from '../../data/literal.ts';
import { nodeOf, type SourceNode } from '../../data/node.ts';
import { type Origin, type Source, significantLines } from '../../data/origin.ts';
import { splitWords } from '../../data/words.ts';
import type { Graph } from './graph.ts';
import { addHosts } from './graph.ts';

const KINDS = ['hosts', 'vars', 'children'];

interface Section {
  readonly group: string;
  readonly kind: string;
}

export function readIniInventory(source: Source, graph: Graph): void {
  const groups = new Declarations(graph);
  let section: Section = { group: 'ungrouped', kind: 'hosts' };
  for (const [line, origin] of significantLines(source)) {
    const header = parseHeader(line, origin);
    if (header) {
      section = { ...header, group: graph.groupName(header.group) };
      groups.open(section, origin);
    } else if (section.kind === 'hosts') readHost(line, origin, section.group, graph);
    else if (section.kind === 'vars')
      graph.setGroupVariable(section.group, ...parseAssignment(line.replace(/=\s*/, '='), origin));
    else groups.addChild(section.group, graph.groupName(parseChild(line, origin)), origin);
  }
  groups.checkAllDeclared();
}

/** A group may be used before its own section. It joins its parents only then, which decides the order of hosts. */
class Declarations {
  readonly #graph: Graph;
  readonly #awaited = new Map<string, { readonly origin: Origin; readonly parents: string[] }>();

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  open({ group, kind }: Section, origin: Origin): void {
    if (kind === 'vars' && !this.#graph.groups.has(group)) this.#await(group, origin);
    this.#graph.group(group);
    if (kind === 'vars') return;
    for (const parent of this.#awaited.get(group)?.parents ?? []) this.#graph.addChild(parent, group, origin);
    this.#awaited.delete(group);
  }

  addChild(parent: string, child: string, origin: Origin): void {
    if (this.#graph.groups.has(child)) this.#graph.addChild(parent, child, origin);
    else this.#await(child, origin).push(parent);
  }

  checkAllDeclared(): void {
    for (const [name, { origin }] of this.#awaited) {
      const declared = [...this.#graph.groups.keys()].filter((group) => !this.#awaited.has(group));
      const hint = didYouMean(name, declared) ?? `add a [${name}] section`;
      throw new RunbookError('structure', `the group \`${name}\` is not defined`, { origin, hint });
    }
  }

  #await(group: string, origin: Origin): string[] {
    const awaited = this.#awaited.get(group) ?? { origin, parents: [] };
    this.#awaited.set(group, awaited);
    return awaited.parents;
  }
}

function parseHeader(line: string, origin: Origin): Section | undefined {
  const [, group, kind = 'hosts'] = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/.exec(line) ?? [];
  if (group !== undefined && KINDS.includes(kind)) return { group, kind };
  if (group === undefined && !/^\[(?:.*\]|[^\]]*)$/.test(line)) return undefined;
  const hint = 'write [name], [name:vars] or [name:children], with no spaces';
  throw new RunbookError('syntax', `${line} is not a section header`, { origin, hint });
}

function parseChild(line: string, origin: Origin): string {
  const [, name] = /^([^:\]\s]+)\s*(?:#.*)?$/.exec(line) ?? [];
  if (name === undefined) throw new RunbookError('syntax', 'expected the name of one group', { origin });
  return name;
}

function readHost(line: string, origin: Origin, group: string, graph: Graph): void {
  const [name = '', ...assignments] = wordsOf(line, origin);
  if (name === '---' || /(?<!:):$/.test(name)) {
    const hint = 'if this inventory is YAML, give it a name that ends in .yml';
    throw new RunbookError('syntax', `\`${name}\` is not a host name`, { origin, hint });
  }
  const variables = assignments.map((word) => parseAssignment(word, origin));
  addHosts(graph, name, group, variables, origin);
}

function wordsOf(line: string, origin: Origin): string[] {
  try {
    return splitWords(line, true);
  } catch (error) {
    if (error instanceof RunbookError) error.origin = origin;
    throw error;
  }
}

/** A value that spells a Python literal is one; any other is text. */
function parseAssignment(text: string, origin: Origin): [string, SourceNode] {
  const [, name, written = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) {
    const hint = "on a host's line, put no spaces around `=`, and quote a value that has any";
    throw new RunbookError('syntax', 'expected `name=value`', { origin: origin.within(text, 0), hint });
  }
  const literal = parseLiteral(written.trim());
  return [name.trim(), nodeOf(literal === undefined ? written : literal, origin)];
}
