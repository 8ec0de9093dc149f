// A host as an inventory writes it: `web[01:20].example.com:2222`.
import { RunbookError } from '../../data/errors.ts';
import type { Origin } from '../../data/origin.ts';
import type { Binding } from '../../template/contracts.ts';
import type { Graph } from './graph.ts';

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
