import { defineModule } from '../../../engine/module.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/replace.ts';
import { editFile } from './edit.ts';
import { encodingProblems } from './encoding.ts';
import { checkWriteOptions } from './write.ts';

export const replace = defineModule({
  names: ['ansible.builtin.replace'],
  schema,
  supportsCheckMode: true,
  check: (args) => [...checkWriteOptions(args), ...encodingProblems(args)],
  async run(args, context) {
    const regex = compilePattern(args.regexp, { multiline: true });
    let remark = '';
    const { changed, msg, backup, diff } = await editFile(args, context, async (text) => {
      const [start, end] = (await sectionOf(text, args, context.signal)) ?? [];
      if (start === undefined) {
        remark = 'Pattern for before/after params did not match the given file';
        return { text, msg: '' };
      }
      const section = await regex.substitute(args.replace, text.slice(start, end), context.signal);
      return { text: text.slice(0, start) + section.text + text.slice(end), msg: `${section.count} replacements made` };
    });
    return { rc: 0, changed, msg: msg || remark, backup_file: backup, diff: context.diffMode ? diff[0] : undefined };
  },
});

/** With `after`, it ends at the next match of `before`; with `before` alone, at the last. */
async function sectionOf(text: string, { after = '', before = '' }: Args, signal: AbortSignal) {
  if (!after && !before) return [0, text.length];
  const pattern = `${after}(?P<section>.*${after && before ? '?' : ''})${before}`;
  const regex = compilePattern(pattern, { dotAll: true, anchor: after ? undefined : 'start' });
  return (await regex.search(text, signal))?.span('section');
}
