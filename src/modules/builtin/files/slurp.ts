import { defineModule, ModuleFailure } from '../../../engine/module.ts';
import { statOf } from '../../../system/files.ts';
import { schema } from '../../generated/slurp.ts';
import { locate } from '../../local.ts';
import { chunksOf, readWhole } from './content.ts';

export const slurp = defineModule({
  names: ['ansible.builtin.slurp'],
  schema,
  supportsCheckMode: true,
  async run({ src }, context) {
    const path = locate(src, context);
    const stats = statOf(path);
    if (!stats) throw new ModuleFailure(`File not found: ${src}`);
    if (stats.isDirectory()) throw new ModuleFailure(`Source is a directory and must be a file: ${src}`);
    return { content: (await readWhole(chunksOf({ path }), src)).toString('base64'), source: src, encoding: 'base64' };
  },
});
