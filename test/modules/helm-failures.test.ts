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

test.each([['echo no >&2; exit 3', /^Failure when executing Helm command. Exited 3.\nstdout: \nstderr: no\n$/]])(
  'a helm that does `%s` fails the task',
  async (script, message) => {
    const task = { helm_repository: { name: 'charts', state: 'absent', binary_path: helmThatDoes(script) } };
    expect((await runEach([task])).results[0].msg).toMatch(message);
  },
);
