import { defineModule } from '../../../engine/module.ts';
import { schema } from '../../generated/template.ts';
import { openTemplate, syntaxOf } from '../template-file.ts';
import { checkPlaceArgs, placeFile } from './copy.ts';
import { encodingNamed } from './encoding.ts';

export const template = defineModule({
  names: ['ansible.builtin.template'],
  schema,
  supportsCheckMode: true,
  check: checkPlaceArgs,
  async run(args, context) {
    const encoding = encodingNamed(args.output_encoding);
    const file = openTemplate(args.src, context, { syntax: syntaxOf(args), destination: args.dest });
    return placeFile(encoding.encode(await file.renderText()), file.path, args, context);
  },
});
