// The command is CommonJS, since Node 20 keeps bytecode for nothing else. `cli.cjs` answers `--version` and `--help`,
// and `commands.cjs` holds the rest. In it, a part that the source loads on demand is set up only on demand.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../schemas.mjs';
import { bundle, onDemand } from './bundle.mjs';
import { precompile } from './code-cache.cjs';

/** Large and seldom wanted, so their bytecode would only slow the start. */
const RARE_PACKAGES = ['ajv', 'jsonpath-plus', 'listr2', 'prom-client', 'socks-proxy-agent', 'tar', 'ws', 'yauzl'];

const COMMONJS = {
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.url': 'importMetaUrl' },
  banner: { js: `'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;` },
};

const keptApart = {
  name: 'kept-apart',
  setup(bundler) {
    const filter = new RegExp(`^(${RARE_PACKAGES.join('|')})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path: `./packages/${path}.cjs`, external: true }));
  },
};

const commandsFromCache = {
  name: 'commands-from-cache',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/commands\.ts$/ }, ({ path }) => ({ path, namespace: 'cached' }));
    bundler.onLoad({ filter: /./, namespace: 'cached' }, () => ({
      contents: `module.exports = require('./code-cache.cjs').load(require('node:path').join(__dirname, 'commands.cjs'));`,
      resolveDir: join(root, 'scripts/build'),
    }));
  },
};

export async function buildCommand(outdir) {
  const packages = Object.fromEntries(RARE_PACKAGES.map((name) => [`packages/${name}`, name]));
  await Promise.all([
    bundle({
      ...COMMONJS,
      outdir,
      entryPoints: { cli: 'src/cli/main.ts', ...packages },
      plugins: [commandsFromCache],
      supported: { 'dynamic-import': false },
    }),
    bundle({
      ...COMMONJS,
      outdir,
      entryPoints: { commands: 'src/cli/commands.ts' },
      plugins: [keptApart, onDemand(/resources.kinds.all\.ts$/)],
      // Code that comes from a cache cannot call `import()`.
      supported: { 'dynamic-import': false },
      logOverride: { 'unsupported-dynamic-import': 'error' },
    }),
  ]);
  precompile(join(outdir, 'commands.cjs'));
  writeFileSync(join(outdir, 'cli.js'), "import './cli.cjs';\n");
}
