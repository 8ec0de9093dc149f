import { chmodSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { str } from '../../../data/python.ts';
import type { ModuleContext } from '../../../engine/module.ts';
import { defineModule } from '../../../engine/module.ts';
import { temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { type Args, schema } from '../../generated/template.ts';
import { openTemplate, syntaxOf } from '../template-file.ts';
import { checkCopyOptions, copyContent } from './copy.ts';
import { encodingNamed } from './encoding.ts';

export const template = defineModule({
  names: ['ansible.builtin.template'],
  schema,
  supportsCheckMode: true,
  check: checkCopyOptions,
  async run(args, context) {
    const { path, content } = await render(args, context);
    return copyContent(content, path, args, context);
  },
  /** It is rendered here, so that it sees the same filters and lookups wherever it goes. */
  async handOver(args, given, context, run) {
    const { path, content } = await render(args, context);
    return withTemporaryFolder(temporaryRoot(context.environment), (folder) => {
      // `copy` takes the name for a `dest` that is a folder, and the mode for `mode: preserve`.
      const src = join(folder, basename(path));
      writeFileSync(src, content);
      chmodSync(src, statSync(path).mode);
      const options = [...given].filter(([name]) => !RENDERING_OPTION.test(str(name)));
      return run('ansible.builtin.copy', new Map([...options, ['src', src]]));
    });
  },
});

const RENDERING_OPTION = /_(string|blocks)$|^(newline_sequence|output_encoding)$/;

async function render(args: Args, context: ModuleContext) {
  const encoding = encodingNamed(args.output_encoding);
  const file = openTemplate(args.src, context, { syntax: syntaxOf(args), destination: args.dest });
  return { path: file.path, content: encoding.encode(await file.renderText()) };
}
