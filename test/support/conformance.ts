// Compares runs with those recorded from ansible-playbook. See test/conformance/README.md.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { argumentsOf, CASE_ENVIRONMENT, linesOf, trace } from '../conformance/cases.js';
import { runbook } from './command.ts';
import { scratchFolder } from './play.ts';

export { casesOf } from '../conformance/cases.js';

export async function expectRecordedRun(path: string, kubeconfig?: string, env = {}) {
  const cwd = scratchFolder();
  cpSync(path, cwd, { recursive: true });
  const run = await runbook(['play', ...argumentsOf(path)], { cwd, env: { ...CASE_ENVIRONMENT, ...env }, kubeconfig });
  const [expected, actual] = [linesOf(join(path, 'expected')), trace(run)];
  const log = run.stdout + run.stderr;
  // The log is there to be read in the report of a mismatch.
  expect({ trace: actual, ...(actual.join() !== expected.join() && { log }) }).toEqual({ trace: expected });
  for (const phrase of linesOf(join(path, 'mentions'))) expect(log).toContain(phrase);
}
