import { defineModule } from '../../../engine/module.ts';
import { schema } from '../../generated/template.ts';
import { openTemplate, syntaxOf } from '../template-file.ts';
import { checkCopyOptions, copyContent } from './copy.ts';
import { encodingNamed } from './encoding.ts';

export const template = defineModule({
  names: ['ansible.builtin.template'],
  schema,
  supportsCheckMode: true,
  check: checkCopyOptions,
  async run(args, context) {
    const encoding = encodingNamed(args.output_encoding);
    const file = openTemplate(args.src, context, { syntax: syntaxOf(args), destination: args.dest });
    return copyContent(encoding.encode(await file.renderText()), file.path, args, context);
  },
});
