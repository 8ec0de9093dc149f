import { defineModule, ModuleFailure } from '../../../engine/module.ts';
import { statOf } from '../../../system/files.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/lineinfile.ts';
import { locate } from '../../local.ts';
import { type Edit, editFile, insertAt, linesOf, lineTest, terminated, unterminated } from './edit.ts';
import { encodingProblems } from './encoding.ts';
import { checkWriteOptions } from './write.ts';

export const lineinfile = defineModule({
  names: ['ansible.builtin.lineinfile'],
  schema,
  supportsCheckMode: true,
  check: (args) => [...checkWriteOptions(args), ...encodingProblems(args)],
  async run(args, context) {
    const { line, regexp, search_string } = args;
    if (regexp === '' || search_string === '') context.warn('an empty `regexp` or `search_string` matches every line');
    if (args.state === 'present') {
      if (args.backrefs && regexp === undefined) throw new ModuleFailure('regexp is required with backrefs=true');
      if (line === undefined) throw new ModuleFailure('line is required with state=present');
      const { backup = '', ...edited } = await editFile(args, context, (text) =>
        withLine(text, line, args, context.signal),
      );
      return { ...edited, backup };
    }
    if (!statOf(locate(args.path, context))) return { changed: false, msg: 'file not present' };
    let found = 0;
    const { backup = '', ...edited } = await editFile(args, context, async (text) => {
      const lines = linesOf(text);
      const matches =
        (await patternTest(args, lines, context.signal)) ?? ((each: string) => unterminated(each) === line);
      const kept = lines.filter((each) => !matches(each));
      found = lines.length - kept.length;
      return { text: kept.join(''), msg: `${found} line(s) removed` };
    });
    return { ...edited, found, backup };
  },
});

function patternTest({ regexp, search_string }: Args, lines: readonly string[], signal: AbortSignal) {
  if (search_string !== undefined) return (line: string) => line.includes(search_string);
  return regexp === undefined ? undefined : lineTest(regexp, lines, signal);
}

async function withLine(text: string, line: string, args: Args, signal: AbortSignal): Promise<Edit> {
  const lines = linesOf(text);
  const search = (test: (line: string) => boolean) =>
    args.firstmatch ? lines.findIndex(test) : lines.findLastIndex(test);
  const replaced = (at: number, by: string) => ({
    text: lines.with(at, terminated(by)).join(''),
    msg: 'line replaced',
  });
  const unchanged = { text, msg: '' };

  const matched = search((await patternTest(args, lines, signal)) ?? (() => false));
  if (args.backrefs) {
    const match = matched < 0 ? null : await compilePattern(args.regexp ?? '').search(lines[matched] ?? '', signal);
    return match ? replaced(matched, match.expand(line)) : unchanged;
  }
  if (matched >= 0) return replaced(matched, line);
  const same = lines.findLastIndex((each) => unterminated(each) === line);
  if (same >= 0) return lines[same]?.endsWith('\n') ? unchanged : replaced(same, line);
  const at = await placeOfNewLine(args, async (anchor) => search(await lineTest(anchor, lines, signal)));
  return { text: insertAt(lines, at ?? lines.length, `${line}\n`), msg: 'line added' };
}

/** Undefined for the end of the file. */
async function placeOfNewLine({ insertafter, insertbefore }: Args, search: (anchor: string) => Promise<number>) {
  const anchor = insertafter || insertbefore;
  if (anchor === 'BOF') return 0;
  if (!anchor || insertafter === 'EOF') return undefined;
  const at = await search(anchor);
  return at < 0 ? undefined : at + (insertafter ? 1 : 0);
}
