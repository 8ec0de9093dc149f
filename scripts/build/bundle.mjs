// What the command's bundles and the library's have in common.
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../schemas.mjs';

/**
 * We ask client-node for TLS options, OIDC expiry and exec streams. Its kubeconfig class imports much else, for methods
 * that we never call: the generated API, an HTTP client, proxy agents, a YAML parser and other ways to log in.
 */
const UNUSED_BY_US = /^(\.\/gen\/index\.js|node-fetch|hpagent|socks-proxy-agent|js-yaml|jsonpath-plus|openid-client)$/;

const leanClientNode = {
  name: 'lean-client-node',
  setup(bundler) {
    bundler.onResolve({ filter: UNUSED_BY_US }, ({ path, importer }) =>
      importer.includes(join('client-node', 'dist')) ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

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
