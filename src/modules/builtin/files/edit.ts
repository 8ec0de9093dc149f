// What `lineinfile`, `blockinfile` and `replace` share: read the text, decide on a new one, and write it.
import { dirname } from 'node:path';
import type { LooseObject } from '../../../data/plain.ts';
import type { ServiceKey } from '../../../engine/module.ts';
import { type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { lstatOf, realPath, statOf } from '../../../system/files.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { locate } from '../../local.ts';
import { type AttributeArgs, makeFolders, setAttributes, wantedAttributes } from './attributes.ts';
import { chunksOf, readWhole } from './content.ts';
import { BOM, encodingNamed } from './encoding.ts';
import { replaceFile, type WriteOptions } from './write.ts';

interface EditArgs extends AttributeArgs, WriteOptions {
  readonly path: string;
  readonly encoding: string;
  readonly create?: boolean;
}

export interface Edit {
  readonly text: string;
  /** What to report if the text differs. */
  readonly msg: string;
}

interface EditResult {
  readonly changed: boolean;
  readonly msg: string;
  readonly backup: string | undefined;
  readonly diff: readonly [content: LooseObject, attributes: LooseObject];
}

/** Searches all the lines at once, and gives a test for whether one of them has a match. */
export async function lineTest(pattern: string, lines: readonly string[], signal: AbortSignal) {
  const matching = new Set(await compilePattern(pattern).filter(lines, signal));
  return (line: string) => matching.has(line);
}

type Decide = (text: string) => Promise<Edit>;

/** The latest edit of each file. Hosts run side by side, and would otherwise lose each other's lines. */
const latestEdits: ServiceKey<Map<string, Promise<unknown>>> = { create: () => new Map() };

/** `decide` sees no byte order mark and no CRLF, and the file keeps those that it had. */
export function editFile(args: EditArgs, context: ModuleContext, decide: Decide): Promise<EditResult> {
  const path = realPath(locate(args.path, context));
  const latest = context.service(latestEdits);
  const start = () => edit(path, args, context, decide);
  const edited = latest.get(path)?.then(start, start) ?? start();
  latest.set(path, edited);
  return edited;
}

async function edit(path: string, args: EditArgs, context: ModuleContext, decide: Decide) {
  const stats = statOf(path);
  if (stats?.isDirectory()) throw new ModuleFailure(`Path ${args.path} is a directory !`, { rc: 256 });
  if (!stats && !args.create) throw new ModuleFailure(`Path ${args.path} does not exist !`, { rc: 257 });
  const wanted = wantedAttributes(args, context);
  const { decode, encode } = encodingNamed(args.encoding);
  const saved = stats ? decode(await readWhole(chunksOf({ path }), args.path)) : '';
  const { text: before, restore } = normalize(saved);
  const { text: after, msg } = await decide(before);
  const change = stats && setAttributes(path, wanted, context.checkMode || after !== before);
  let backup: string | undefined;
  if (after !== before && !context.checkMode) {
    makeFolders(dirname(path), {}, false);
    const name = lstatOf(locate(args.path, context))?.isSymbolicLink() ? path : args.path;
    backup = await replaceFile(name, encode(restore(after)), wanted, args, context);
  }
  const headers = (part: string) => ({
    before_header: `${args.path} (${part})`,
    after_header: `${args.path} (${part})`,
  });
  const texts = context.diffMode ? { before, after } : { before: '', after: '' };
  return {
    changed: after !== before || change !== undefined,
    msg: [after !== before && msg, change && 'ownership, perms or SE linux context changed']
      .filter(Boolean)
      .join(' and '),
    backup,
    diff: [
      { ...texts, ...headers('content') },
      { ...change, ...headers('file attributes') },
    ] as const,
  };
}

/** A file with mixed line endings is taken as it is. */
function normalize(saved: string): { text: string; restore(text: string): string } {
  const mark = saved.startsWith(BOM) ? BOM : '';
  const body = saved.slice(mark.length);
  if (!body.includes('\r\n') || /(?<!\r)\n/.test(body)) return { text: body, restore: (text) => mark + text };
  return { text: body.replaceAll('\r\n', '\n'), restore: (text) => mark + text.replace(/\r?\n/g, '\r\n') };
}

/** Each line with its newline. */
export const linesOf = (text: string): string[] => (text ? text.split(/(?<=\n)/) : []);

export const terminated = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`);

export const unterminated = (line: string): string => line.replace(/\r?\n$/, '');

/** The text with `addition` ahead of line `at`. */
export function insertAt(lines: readonly string[], at: number, addition: string): string {
  const above = lines.slice(0, at).join('');
  return (above && terminated(above)) + addition + lines.slice(at).join('');
}
