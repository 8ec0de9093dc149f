// Bundles the command and the library into dist/, or into the folder given.
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundle, onDemand } from './build/bundle.mjs';
import { buildCommand } from './build/command.mjs';
import { root } from './schemas.mjs';

const outdir = resolve(process.argv[2] ?? join(root, 'dist'));
const isInPlace = outdir === join(root, 'dist');

await import('./generate.mjs');

/** The entries share their chunks, and so each class. Parts that are loaded on demand stay apart. */
const buildLibrary = () =>
  bundle({
    entryPoints: {
      index: 'src/index.ts',
      resources: 'src/resources/index.ts',
      sandbox: 'src/sandbox/index.ts',
      supervisor: 'src/sandbox/supervisor.ts',
    },
    outdir,
    splitting: true,
    plugins: [onDemand(/resources.yaml-reader\.ts$/)],
    format: 'esm',
    // Bundled CommonJS packages still call `require` for Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });

/** Each stands alone, so that a thread loads little. The command and the library share them. */
const buildThreads = () =>
  bundle({
    entryPoints: ['src/template/python/search-thread.ts', 'src/engine/plugins/plugin-thread.ts'],
    entryNames: '[name]',
    outdir,
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  });

rmSync(outdir, { recursive: true, force: true });
await Promise.all([buildLibrary(), buildCommand(outdir), buildThreads()]);

if (isInPlace)
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '--noCheck'], {
    cwd: root,
    stdio: 'inherit',
  });
else
  for (const name of ['package.json', 'python'])
    cpSync(join(root, name), join(outdir, '..', name), { recursive: true });
