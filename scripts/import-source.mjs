import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from './schemas.mjs';

/** The exports of these files of src/, which Node 20 cannot import as they are. `name` is for the bundle. */
export async function importSource(name, files) {
  const outfile = join(root, `node_modules/.cache/runbook/${name}.mjs`);
  const contents = files.map((file) => `export * from './src/${file}.ts';`).join('\n');
  const stdin = { contents, resolveDir: root };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return import(pathToFileURL(outfile));
}
