import { RunbookError } from './errors.ts';
import { type Dict, isDict, isList, type List, type Value } from './value.ts';

const limits = {
  /** The size of a file that is read whole. */
  fileBytes: 32 * 1024 * 1024,
  /** Collections inside collections, in YAML, JSON and the values of templates. */
  yamlDepth: 200,
  /** Words, marks and gaps in one YAML document that is read with its places. Each costs some 200 bytes. */
  yamlTokens: 1_500_000,
  /** The values in one JSON text. */
  jsonValues: 1_000_000,
  /** The values that the aliases of one YAML text stand for, added up. Long text counts as several values. */
  aliasExpansion: 1_000_000,
  /** Includes and roles inside one another. */
  includeDepth: 100,
  /** Templates, macros and variables that call one another. */
  templateDepth: 100,
  /** The characters that one template gives. */
  templateOutput: 32 * 1024 * 1024,
  /** The longest list that a template makes, and the most pieces into which it takes a text apart. */
  templateItems: 1_000_000,
  /** One search with a regular expression. */
  regexSeconds: 5,
};

/** Bounds on what input may cost. Each is far above real use; passing one is an error with the code `limit`. */
export const LIMITS: Readonly<typeof limits> = limits;

let isFitted = false;

/** Lowers the limits on what is made or parsed in one go, so that it takes a fraction of this memory. */
export function fitLimitsTo(memoryBytes: number): void {
  const bytesEach = {
    templateOutput: 128,
    templateItems: 2048,
    yamlTokens: 1024,
    jsonValues: 2048,
    aliasExpansion: 2048,
  };
  for (const name of Object.keys(bytesEach) as (keyof typeof bytesEach)[])
    limits[name] = Math.min(limits[name], Math.floor(memoryBytes / bytesEach[name]));
  isFitted = true;
}

/** For the error of one of those limits. */
export const memoryHint = (): string | undefined => (isFitted ? 'it depends on --memory-limit' : undefined);

export const NESTED_TOO_DEEP = `a value is nested deeper than the limit of ${LIMITS.yamlDepth}`;

/** A member with this many values is measured only once, however often it is shared. */
const WORTH_REMEMBERING = 100;

/** Text is cheaper to print than values are, and all that a program may print must fit twice over. */
const CHARACTERS_AS_ONE = 8;

/** Undefined if a walk over the whole value is safe. Values share their parts, so a small one can be vast in print. */
export function whyUnprintable(value: Value): string | undefined {
  let known: Map<List | Dict, { inside: number; height: number }> | undefined;
  let count = 0;
  /** Gives the member's height. */
  const visit = (member: Value, depth: number): number => {
    count += typeof member === 'string' ? 1 + member.length / CHARACTERS_AS_ONE : 1;
    if (!isList(member) && !isDict(member)) return 0;
    const measured = known?.get(member);
    if (measured) count += measured.inside;
    if (measured || depth === LIMITS.yamlDepth) return measured?.height ?? 1;
    const before = count;
    let height = 1;
    for (const item of member.values()) height = Math.max(height, 1 + visit(item, depth + 1));
    if (count - before > WORTH_REMEMBERING)
      known = (known ?? new Map()).set(member, { inside: count - before, height });
    return height;
  };
  if (visit(value, 0) > LIMITS.yamlDepth) return NESTED_TOO_DEEP;
  return count > LIMITS.templateOutput
    ? `it is longer than the limit of ${LIMITS.templateOutput} characters`
    : undefined;
}

const BATCH = 4096;

/** Collects output up to the limit. Values share their parts, so a small one can print to any length. */
export class TextBuilder {
  #text = '';
  /** Joined in batches: millions of `+=` would cost many times the text's own memory. */
  #pending: string[] = [];
  #length = 0;

  add(piece: string): void {
    this.#length += piece.length;
    if (this.#length > LIMITS.templateOutput) {
      throw new RunbookError('limit', `the output is longer than the limit of ${LIMITS.templateOutput} characters`, {
        hint: memoryHint(),
      });
    }
    if (this.#pending.push(piece) < BATCH) return;
    this.#text = this.toString();
    this.#pending = [];
  }

  toString(): string {
    return this.#text + this.#pending.join('');
  }
}
