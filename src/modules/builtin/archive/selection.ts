// Which members are unpacked, and under which names.
import { parseArgs } from 'node:util';
import { messageOf, RunbookError } from '../../../data/errors.ts';
import { ModuleFailure } from '../../../engine/module.ts';
import type { Args } from '../../generated/unarchive.ts';
import { wildcard } from '../files/wildcards.ts';
import type { Archive, Member } from './read.ts';

const EXTRA_OPTIONS = {
  'strip-components': { type: 'string' },
  strip: { type: 'string' },
  exclude: { type: 'string', multiple: true },
  wildcards: { type: 'boolean' },
  'no-same-owner': { type: 'boolean' },
  'junk-paths': { type: 'boolean', short: 'j' },
} as const;

function readExtraOptions(words: readonly string[]) {
  const refuse = (problem: string): never => {
    const hint = 'the supported ones are --strip-components, --exclude, --wildcards, --no-same-owner and -j';
    throw new RunbookError('unsupported', `extra_opts: ${problem}`, { hint });
  };
  const parse = () => {
    try {
      return parseArgs({ args: [...words], options: EXTRA_OPTIONS, allowPositionals: true });
    } catch (error) {
      return refuse(messageOf(error).replace(/\. .*/s, ''));
    }
  };
  const { values, positionals } = parse();
  const strip = values['strip-components'] ?? values.strip ?? '0';
  if (!/^\d+$/.test(strip)) refuse(`\`${strip}\` is not a number of components`);
  return {
    strip: Number(strip),
    exclude: values.exclude ?? [],
    include: positionals.filter(Boolean),
    keepsOwner: !values['no-same-owner'],
    flattens: values['junk-paths'] ?? false,
  };
}

const partsOf = (name: string): string[] => name.split('/').filter((part) => part !== '' && part !== '.');
const patternOf = (name: string): RegExp => wildcard(partsOf(name).join('/'));

export class Selection {
  readonly #extra: ReturnType<typeof readExtraOptions>;
  readonly #included: ReadonlyMap<string, RegExp>;
  readonly #excluded: readonly RegExp[];
  readonly #matched = new Set<string>();
  /** To tar, `run` also excludes `bin/run`. To unzip, it does not. */
  readonly #excludesAnywhere: boolean;

  constructor({ include = [], exclude = [], extra_opts }: Args, { handler }: Archive) {
    this.#extra = readExtraOptions(extra_opts);
    this.#included = new Map([...include, ...this.#extra.include].map((name) => [name, patternOf(name)]));
    this.#excluded = [...exclude, ...this.#extra.exclude].map(patternOf);
    this.#excludesAnywhere = handler !== 'ZipArchive';
  }

  get keepsOwner(): boolean {
    return this.#extra.keepsOwner;
  }

  /** The names to include that no member has had so far. */
  get missing(): string[] {
    return [...this.#included.keys()].filter((name) => !this.#matched.has(name));
  }

  has({ name, kind }: Member): boolean {
    const parts = partsOf(name);
    const startingAt = (start: number) =>
      parts.slice(start).map((_, end) => parts.slice(start, start + end + 1).join('/'));
    const fromTop = startingAt(0);
    const candidates = this.#excludesAnywhere ? parts.flatMap((_, start) => startingAt(start)) : fromTop;
    const including = [...this.#included].filter(([, regex]) => fromTop.some((path) => regex.test(path)));
    for (const [pattern] of including) this.#matched.add(pattern);
    if (this.#excluded.some((regex) => candidates.some((path) => regex.test(path)))) return false;
    return (this.#included.size === 0 || including.length > 0) && !(this.#extra.flattens && kind === 'directory');
  }

  /** The path below the destination; empty if nothing is left of the name. As for tar, a leading `/` is dropped. */
  placeOf(name: string): string {
    const parts = name.split('/').filter(Boolean);
    if (parts.includes('..')) throw new ModuleFailure(`the archive's member '${name}' leads outside the destination`);
    return partsOf(parts.slice(this.#extra.flattens ? -1 : this.#extra.strip).join('/')).join('/');
  }
}
