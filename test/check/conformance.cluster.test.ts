import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { check } from '../../src/check/check.ts';
import { targetsAt } from '../../src/check/targets.ts';
import { loadConfig } from '../../src/playbook/config.ts';
import { parseExtraVars } from '../../src/playbook/key-values.ts';
import { withRunner } from '../../src/runner/runner.ts';
import { casesOf } from '../support/conformance.ts';
import { testEnvironment } from '../support/play.ts';

/** The cases that are about a fault, with the lines that have one. */
const FAULTY = {
  'k8s-errors': [30, 47, 51],
  'k8s-src-and-template': [52],
  'exit-missing-handler': [4],
  'exit-missing-import': [3],
  'exit-missing-include': [5],
  'exit-missing-role': [7],
  'exit-missing-tasks-from': [4],
  'includes-written-earlier': [12],
  'exit-undefined-import': [1],
  'missing-vars-file': [3],
  'python-filter-plugin': [15],
  'config-duplicate-key-error': [5],
  'failures-before-the-module': [13, 14, 18, 1],
  'include-vars-missing-file-result': [4],
  'template-missing-source-is-final': [4],
  'unknown-module-in-include-is-not-rescued': [4],
  // These unknown options pass only for as long as their templates give `omit`.
  'omitted-option-and-bare-dash': [5, 7],
};

// Without an inventory no run opens, so there is nothing to check.
const cases = ['kubernetes', 'language', 'pods']
  .flatMap(casesOf)
  .filter(({ name }) => name !== 'inventory-missing-is-an-error');

test.each(cases)('no false alarm in $name', async ({ name, path: cwd }) => {
  const read = (file: string) => readFileSync(join(cwd, file), 'utf8');
  const words = existsSync(join(cwd, 'args')) ? read('args').split('\n') : [];
  const valuesOf = (flag: string) => words.filter((_, at) => words[at - 1] === flag);
  const env = testEnvironment(cwd);
  const options = {
    cwd,
    env,
    config: loadConfig({ cwd, env }),
    cluster: {},
    inventorySources: words.includes('-i') ? valuesOf('-i') : undefined,
    vaultSecrets: valuesOf('--vault-password-file').map((file) => ({ password: read(file).trim() })),
  };
  const { diagnostics } = await withRunner(options, (runner) =>
    check(runner, targetsAt('play.yml', cwd), {
      extraVars: parseExtraVars(valuesOf('-e'), runner.project.files, cwd),
      connection: valuesOf('-c')[0],
      checksManifests: basename(dirname(cwd)) !== 'language',
    }),
  );
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ problem }) => ({ line: problem.origin?.line, message: problem.message }))).toMatchObject(
    (FAULTY[name] ?? []).map((line) => ({ line })),
  );
});
