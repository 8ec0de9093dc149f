import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, runbook } from '../support/command.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

const cwd = scratchFolder({
  'hello.yml': '- {hosts: localhost, gather_facts: false, tasks: [{debug: {msg: hello}}]}',
  'plugin.yml': '- {hosts: localhost, gather_facts: false, tasks: [{refuse: {}}]}',
  'library/refuse.mjs': `import { RunbookError } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
export default { run() { throw new RunbookError('argument', 'no', { hint: 'say please' }); } };`,
  'spy.cjs': `const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(...args) { super(...args); console.log('rejected:', this.cachedDataRejected); }
};`,
});

function sayHello(dist, ...flags) {
  const args = [...flags, '--require=./spy.cjs', join(dist, 'cli.js'), 'play', 'hello.yml'];
  return execFileSync(process.execPath, args, { cwd, env: testEnvironment(cwd), encoding: 'utf8' });
}

test('the Node that built the command takes its bytecode', () => {
  expect(sayHello(join(ROOT, 'dist'))).toMatch(/rejected: false.*"msg": "hello"/s);
});

test('under other V8 flags, the command runs from its source', () => {
  expect(sayHello(join(ROOT, 'dist'), '--no-opt')).toMatch(/rejected: true.*"msg": "hello"/s);
});

test('with bytecode that was cut short, the command runs from its source', () => {
  const dist = join(scratchFolder({ 'package.json': '{"type": "module"}' }), 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true, filter: (path) => !path.endsWith('types') });
  const cache = readdirSync(dist).find((name) => name.endsWith('.cache'));
  writeFileSync(join(dist, cache), 'short');
  expect(sayHello(dist)).toMatch(/rejected: true.*"msg": "hello"/s);
});

test("a plugin's error from the library keeps its words and hint under the command", async () => {
  const { status, stdout } = await runbook(['play', 'plugin.yml'], { cwd });
  expect({ status, stdout }).toEqual({ status: 2, stdout: expect.stringContaining('"msg": "no (say please)"') });
});
