// Host patterns, such as `web:db:&staging:!web[0]`.
import { isIPv6 } from 'node:net';
import { RunbookError } from '../../data/errors.ts';
import { wildcard } from '../../system/wildcards.ts';
import type { Graph } from './graph.ts';

interface PatternContext {
  readonly graph: Graph;
  /** The host that a name such as `localhost` stands for when the inventory does not list it. */
  readonly localhost: (name: string) => string | undefined;
  readonly warn: ((message: string) => void) | undefined;
}

/** Wherever they are written, plain terms come first, then intersections, then exclusions. */
export function matchPattern(pattern: string, context: PatternContext): string[] {
  const terms = splitTerms(pattern);
  const plain = terms.filter((term) => !/^[&!]/.test(term));
  let hosts = [...new Set((plain.length > 0 ? plain : ['all']).flatMap((term) => matchPlain(term, context)))];
  for (const term of terms.filter((other) => /^[&!]/.test(other))) {
    const named = new Set(matchSubscripted(term.slice(1), context));
    hosts = hosts.filter((host) => named.has(host) === term.startsWith('&'));
  }
  return terms.length > 0 ? hosts : [];
}

function splitTerms(pattern: string): string[] {
  const byComma = pattern.includes(',') || (pattern.includes(':') && isIPv6(pattern));
  const terms = byComma ? pattern.split(',') : (pattern.match(/(?:[^\s:[\]]|\[[^\]]*\])+/g) ?? []);
  return terms.map((term) => term.trim()).filter(Boolean);
}

const matchPlain = (term: string, context: PatternContext): string[] =>
  context.graph.hosts.has(term) ? [term] : matchSubscripted(term, context);

/** `web[0]`, `web[-1]`, `web[1:]`, and `web[0:2]`, which includes both ends. */
function matchSubscripted(term: string, context: PatternContext): string[] {
  const [, name, index, start, end] = /^([^~].*)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$/.exec(term) ?? [];
  const hosts = matchName(name ?? term, context);
  if (name === undefined || hosts.length === 0) return hosts;
  if (index === undefined) return hosts.slice(Number(start), end ? Number(end) + 1 : undefined);
  const host = hosts.at(Number(index));
  if (host !== undefined) return [host];
  throw new RunbookError(
    'usage',
    `the host pattern \`${term}\` matches nothing: \`${name}\` has ${hosts.length} hosts`,
  );
}

function matchName(name: string, { graph, localhost, warn }: PatternContext): string[] {
  const expression = compile(name);
  const groups = [...graph.groups.keys()].filter((group) => expression.test(group));
  const alsoHosts = groups.length === 0 || /^~|[.?*[]/.test(name);
  const named = alsoHosts ? [...graph.hosts.keys()].filter((host) => expression.test(host)) : [];
  const hosts = [...groups.flatMap((group) => graph.hostsIn(group)), ...named];
  if (hosts.length > 0) return hosts;
  const local = localhost(name);
  if (local !== undefined) return [local];
  if (groups.length === 0) warn?.(`the host pattern \`${name}\` matches no host or group`);
  return [];
}

/** A regular expression after `~`, or else a shell wildcard. */
function compile(name: string): RegExp {
  try {
    if (!name.startsWith('~')) return wildcard(name);
    const [, flags, body] = /^~(?:\(\?(i)\))?(.*)/s.exec(name) ?? [];
    return new RegExp(`^(?:${body})`, flags);
  } catch (cause) {
    throw new RunbookError('usage', `the host pattern \`${name}\` is not a valid expression`, { cause });
  }
}
