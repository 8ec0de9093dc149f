import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOnPath } from '../support/command.ts';
import { casesOf, expectRecordedRun } from '../support/conformance.ts';

for (const { name, path } of casesOf('kubernetes')) {
  const playbook = readFileSync(join(path, 'play.yml'), 'utf8');
  const lacksProgram = ['helm', 'kustomize'].some((program) => playbook.includes(program) && !isOnPath(program));
  (lacksProgram ? test.skip : test).each(['1', '16'])(`${name}, with --parallel %s`, (RUNBOOK_PARALLEL) =>
    expectRecordedRun(path, undefined, { RUNBOOK_PARALLEL }),
  );
}
