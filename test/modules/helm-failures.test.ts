// What helm's modules make of a helm that fails or talks nonsense. A script stands in for it.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/play.ts';
import { runEach } from './builtin/support.ts';

function helmThatDoes(script: string): string {
  const path = join(scratchFolder({ helm: `#!/bin/sh\n${script}\n` }), 'helm');
  chmodSync(path, 0o755);
  return path;
}

test.each([
  ['echo no >&2; exit 3', /^Failure when executing Helm command. Exited 3.\nstdout: \nstderr: no\n$/],
  ['echo Welcome', /^cannot read the JSON that `.*helm repo list .*` printed: /],
  ['true', /^cannot read the JSON that /],
  ['echo {}', /printed: it has the wrong shape$/],
])('a helm that does `%s` fails the task', async (script, message) => {
  const task = { helm_repository: { name: 'charts', state: 'absent', binary_path: helmThatDoes(script) } };
  expect((await runEach([task])).results[0].msg).toMatch(message);
});

test('values files that helm does not print fail the task', async () => {
  const task = { helm_template: { chart_ref: 'chart', values_files: ['a.yml'], binary_path: helmThatDoes('true') } };
  expect((await runEach([task])).results[0].msg).toMatch(/^cannot read `values_files`/);
});
