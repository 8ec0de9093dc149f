import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineModule } from '../../../engine/module.ts';
import { randomName, temporaryRoot } from '../../../system/files.ts';
import { schema } from '../../generated/tempfile.ts';
import { describeFile } from './attributes.ts';

export const tempfile = defineModule({
  names: ['ansible.builtin.tempfile'],
  schema,
  run({ state, path: folder, prefix, suffix }, context) {
    const path = resolve(
      context.directory,
      folder ?? temporaryRoot(context.environment),
      prefix + randomName() + suffix,
    );
    if (state === 'directory') mkdirSync(path, 0o700);
    else writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    return { changed: true, path, ...describeFile(path) };
  },
});
