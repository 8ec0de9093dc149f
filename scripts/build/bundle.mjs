// What the command's bundles and the library's have in common.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../schemas.mjs';

/**
 * client-node's `KubeConfig` imports these for methods that we never call: the generated API, an HTTP client, a proxy
 * agent, a YAML parser and other ways to log in. Each would be loaded before a run's first request, and delay it.
 */
const UNUSED_BY_US = /^(\.\/gen\/index\.js|node-fetch|socks-proxy-agent|js-yaml|jsonpath-plus|openid-client)$/;

const leanClientNode = {
  name: 'lean-client-node',
  setup(bundler) {
    bundler.onResolve({ filter: UNUSED_BY_US }, ({ path, importer }) =>
      importer.includes(join('client-node', 'dist')) ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

/**
 * For a file that imports a module and exports a function that gives it: the module is set up at the first call.
 * Its callers cannot wait for `import()`, and within a bundle `require` is as lazy.
 */
export const onDemand = (filter) => ({
  name: 'on-demand',
  setup(bundler) {
    bundler.onLoad({ filter }, ({ path }) => {
      const [, module, name] = /^import \* as \w+ from ('.+');\s+export const (\w+) =/m.exec(
        readFileSync(path, 'utf8'),
      );
      return { contents: `export const ${name} = () => require(${module});` };
    });
  },
});

export const bundle = ({ plugins = [], ...options }) =>
  build({
    absWorkingDir: root,
    bundle: true,
    platform: 'node',
    target: 'node20.20',
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'linked',
    logLevel: 'warning',
    plugins: [leanClientNode, ...plugins],
    ...options,
  });
