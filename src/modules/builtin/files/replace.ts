import { defineModule } from '../../../engine/module.ts';
import { compilePattern, substitute } from '../../../template/python/regex.ts';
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
    const { changed, msg, backup, diff } = await editFile(args, context, (text) => {
      const [start, end] = sectionOf(text, args) ?? [];
      if (start === undefined) {
        remark = 'Pattern for before/after params did not match the given file';
        return { text, msg: '' };
      }
      const section = substitute(regex, args.replace, text.slice(start, end));
      return { text: text.slice(0, start) + section.text + text.slice(end), msg: `${section.count} replacements made` };
    });
    return { rc: 0, changed, msg: msg || remark, backup_file: backup, diff: context.diffMode ? diff[0] : undefined };
  },
});

/** With `after`, it ends at the next match of `before`; with `before` alone, at the last. */
function sectionOf(text: string, { after = '', before = '' }: Args): readonly [number, number] | undefined {
  if (!after && !before) return [0, text.length];
  const pattern = `${after}(?P<section>.*${after && before ? '?' : ''})${before}`;
  const regex = compilePattern(pattern, { dotAll: true, anchor: after ? undefined : 'start' });
  return new RegExp(regex, `d${regex.flags}`).exec(text)?.indices?.groups?.section;
}
