// What only a process of its own can show: signals, the default connection, and ending by itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { createNamespace, deleteNamespace, getObject, testKubeconfig, uniqueName } from '../support/cluster.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
let namespace;
beforeAll(async () => {
  namespace = await createNamespace();
});
afterAll(() => deleteNamespace(namespace));

/** Runs a program in which `map` is a ConfigMap with no client. It is interrupted when it prints `ready`. */
async function run(body: string) {
  const name = uniqueName();
  const contents = `
    import { ConfigMap, ResourceGroup } from './src/resources/index.ts';
    const map = new ConfigMap({ name: '${name}', namespace: '${namespace}' });
    const idle = () => new Promise((resolve) => setTimeout(resolve, 60_000, console.log('ready')));
    ${body}`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    write: false,
  });
  const child = spawn(process.execPath, ['--input-type=module'], {
    cwd: root,
    env: { KUBECONFIG: testKubeconfig() },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.stdin.end(outputFiles[0].text);
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
    if (String(chunk).includes('ready')) child.kill('SIGINT');
  });
  const [code, signal] = await once(child, 'close');
  return { ending: signal ?? code, output, isLeft: Boolean(await getObject('v1', 'ConfigMap', name, namespace)) };
}

test.each([
  ['the default connection lets the process end', 'await map.deploy({ wait: true });', { ending: 0, isLeft: true }],
  ['SIGINT tears down `use`, then ends the process', 'await map.use(idle);', { ending: 'SIGINT', isLeft: false }],
  [
    'SIGINT tears down `await using`',
    'await using it = await map.deploy(); await idle();',
    { ending: 'SIGINT', isLeft: false },
  ],
  [
    'SIGINT while a scope is being set up still removes what that creates',
    `const create = map.create.bind(map);
     map.create = async (...args) => {
       await Promise.race([idle(), new Promise((resolve) => process.once('SIGINT', resolve))]);
       return create(...args);
     };
     await new ResourceGroup([map]).use(() => console.log('went on')).catch(() => process.exit(7));`,
    { ending: 7, isLeft: false, output: 'ready\n' },
  ],
  ['SIGINT leaves what no scope holds', 'await map.deploy(); await idle();', { ending: 'SIGINT', isLeft: true }],
  [
    "the program's own SIGINT handler stays, and decides what happens next",
    `const interrupted = new Promise((resolve) => process.once('SIGINT', resolve));
     await map.use(() => Promise.race([interrupted, idle()]));
     console.log('listeners', process.listenerCount('SIGINT'));
     process.exit(7);`,
    { ending: 7, isLeft: false, output: 'ready\nlisteners 0\n' },
  ],
])('%s', async (_, body, expected) => {
  expect(await run(body)).toMatchObject(expected);
});
