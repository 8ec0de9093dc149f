import { defineModule } from '../../../engine/module.ts';
import { statOf } from '../../../system/files.ts';
import { compilePattern, type Match } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/blockinfile.ts';
import { locate } from '../../local.ts';
import { editFile, insertAt, linesOf, lineTest, terminated, unterminated } from './edit.ts';
import { encodingProblems } from './encoding.ts';
import { checkWriteOptions } from './write.ts';

export const blockinfile = defineModule({
  names: ['ansible.builtin.blockinfile'],
  schema,
  supportsCheckMode: true,
  check: (args) => [...checkWriteOptions(args), ...encodingProblems(args)],
  async run(args, context) {
    const exists = statOf(locate(args.path, context)) !== undefined;
    if (!exists && args.create && args.state === 'absent')
      return { changed: false, msg: `File ${args.path} not present` };
    const block = args.state === 'present' ? args.block : '';
    const msg = exists ? `Block ${block ? 'inserted' : 'removed'}` : 'File created';
    const { backup, ...edited } = await editFile(args, context, async (text) => ({
      text: await withBlock(text, block, args, context.signal),
      msg,
    }));
    return { ...edited, backup_file: backup };
  },
});

async function withBlock(text: string, block: string, args: Args, signal: AbortSignal): Promise<string> {
  const lines = linesOf(text);
  const [begin, end] = [args.marker_begin, args.marker_end].map((mark) => args.marker.split('{mark}').join(mark));
  const found = [begin, end].map((marker) => lines.findLastIndex((line) => unterminated(line) === marker));
  const [first, last] = [Math.min(...found), Math.max(...found)];
  if (first >= 0) lines.splice(first, last - first + 1);
  if (!block) return lines.join('');
  const at = first >= 0 ? first : await placeOfNewBlock(text, lines, args, signal);
  const gap = (wanted: boolean, neighbour: string | undefined) =>
    wanted && neighbour && neighbour !== '\n' ? '\n' : '';
  const [above, below] = [gap(args.prepend_newline, lines[at - 1]), gap(args.append_newline, lines[at])];
  return insertAt(lines, at, `${above}${begin}\n${terminated(block)}${end}\n${below}`);
}

async function placeOfNewBlock(text: string, lines: readonly string[], args: Args, signal: AbortSignal) {
  const { insertafter, insertbefore } = args;
  if (insertbefore === 'BOF') return 0;
  const anchor = insertafter ?? insertbefore;
  if (anchor === undefined || insertafter === 'EOF') return lines.length;
  const isAfter = insertafter !== undefined;
  // A pattern that asks for multi-line matching is searched for in the whole text.
  const at = /^\(\?[a-z]*m/.test(anchor)
    ? lineOfMatch(await compilePattern(anchor).search(text, signal), text, isAfter)
    : lines.findLastIndex(await lineTest(anchor, lines, signal));
  return at < 0 ? lines.length : at + Number(isAfter);
}

const lineOfMatch = (match: Match | undefined, text: string, atItsEnd: boolean): number =>
  match ? text.slice(0, match.span()[atItsEnd ? 1 : 0]).split('\n').length - 1 : -1;
