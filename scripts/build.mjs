// Bundles the command and the library into dist/, or into the folder given. Parts that are loaded on demand stay apart.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { root } from './schemas.mjs';

const outdir = resolve(process.argv[2] ?? join(root, 'dist'));
const isInPlace = outdir === join(root, 'dist');

await import('./generate.mjs');
if (existsSync(join(root, 'scripts/generate-kinds.mjs'))) await import('./generate-kinds.mjs');

const ENTRIES = {
  cli: 'src/cli/main.ts',
  index: 'src/index.ts',
  resources: 'src/resources/index.ts',
  sandbox: 'src/sandbox/index.ts',
  supervisor: 'src/sandbox/supervisor.ts',
};

/** client-node's kubeconfig class imports its whole generated API, and an HTTP client, for methods that we never call. */
const withoutGeneratedClient = {
  name: 'without-generated-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ path, importer }) =>
      importer.endsWith(join('client-node', 'dist', 'config.js')) ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export const createConfiguration = null, ServerConfiguration = null, Headers = null;',
    }));
  },
};

rmSync(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(Object.entries(ENTRIES).filter(([, path]) => existsSync(join(root, path)))),
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'linked',
  logLevel: 'warning',
  // Bundled CommonJS packages still call `require` for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [withoutGeneratedClient],
});

if (isInPlace)
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '--noCheck'], {
    cwd: root,
    stdio: 'inherit',
  });
else copyFileSync(join(root, 'package.json'), join(outdir, '../package.json'));
