import { schema } from '../../generated/slurp.ts';
import { defineSystemModule, Failure } from '../failure.ts';
import { chunksOf, readWhole } from './content.ts';
import { locate, statOf } from './paths.ts';

export const slurp = defineSystemModule({
  names: ['ansible.builtin.slurp'],
  schema,
  supportsCheckMode: true,
  async run({ src }, context) {
    const path = locate(src, context);
    const stats = statOf(path);
    if (!stats) throw new Failure(`File not found: ${src}`);
    if (stats.isDirectory()) throw new Failure(`Source is a directory and must be a file: ${src}`);
    return { content: (await readWhole(chunksOf({ path }), src)).toString('base64'), source: src, encoding: 'base64' };
  },
});
