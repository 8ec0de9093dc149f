import { defineModule, ModuleFailure } from '../../../engine/module.ts';
import { statOf } from '../../../system/files.ts';
import { compilePattern, expandTemplate } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/lineinfile.ts';
import { locate } from '../../local.ts';
import { type Edit, editFile, insertAt, linesOf, terminated, unterminated } from './edit.ts';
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
      const { backup = '', ...edited } = await editFile(args, context, (text) => withLine(text, line, args));
      return { ...edited, backup };
    }
    if (!statOf(locate(args.path, context))) return { changed: false, msg: 'file not present' };
    const matches = patternTest(args) ?? ((each: string) => unterminated(each) === line);
    let found = 0;
    const { backup = '', ...edited } = await editFile(args, context, (text) => {
      const lines = linesOf(text);
      const kept = lines.filter((each) => !matches(each));
      found = lines.length - kept.length;
      return { text: kept.join(''), msg: `${found} line(s) removed` };
    });
    return { ...edited, found, backup };
  },
});

function patternTest({ regexp, search_string }: Args): ((line: string) => boolean) | undefined {
  if (search_string !== undefined) return (line) => line.includes(search_string);
  const regex = regexp === undefined ? undefined : compilePattern(regexp);
  return regex && ((line) => regex.test(line));
}

function withLine(text: string, line: string, args: Args): Edit {
  const lines = linesOf(text);
  const search = (test: (line: string) => boolean) =>
    args.firstmatch ? lines.findIndex(test) : lines.findLastIndex(test);
  const replaced = (at: number, by: string) => ({
    text: lines.with(at, terminated(by)).join(''),
    msg: 'line replaced',
  });
  const unchanged = { text, msg: '' };

  const matched = search(patternTest(args) ?? (() => false));
  if (args.backrefs) {
    const match = matched < 0 ? null : compilePattern(args.regexp ?? '').exec(lines[matched] ?? '');
    return match ? replaced(matched, expandTemplate(line, match)) : unchanged;
  }
  if (matched >= 0) return replaced(matched, line);
  const same = lines.findLastIndex((each) => unterminated(each) === line);
  if (same >= 0) return lines[same]?.endsWith('\n') ? unchanged : replaced(same, line);
  return { text: insertAt(lines, placeOfNewLine(args, search) ?? lines.length, `${line}\n`), msg: 'line added' };
}

/** Undefined for the end of the file. */
function placeOfNewLine({ insertafter, insertbefore }: Args, search: (test: (line: string) => boolean) => number) {
  const anchor = insertafter || insertbefore;
  if (anchor === 'BOF') return 0;
  if (!anchor || insertafter === 'EOF') return undefined;
  const regex = compilePattern(anchor);
  const at = search((line) => regex.test(line));
  return at < 0 ? undefined : at + (insertafter ? 1 : 0);
}
