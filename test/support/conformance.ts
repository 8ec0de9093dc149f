// Compares runs with those recorded from ansible-playbook. See test/conformance/README.md.
import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runbook } from './command.ts';
import { scratchFolder } from './play.ts';

const CASES = join(ROOT, 'test/conformance');
const env = { CONFORMANCE_VALUE: 'from the environment' };

export const casesOf = (area: string) =>
  readdirSync(join(CASES, area))
    .sort()
    .map((name) => ({ name, path: join(CASES, area, name) }));

const linesOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []);

const TRACED = [
  /^(?:PLAY|TASK|RUNNING HANDLER) \[.*\](?= \**$)/,
  /^(?:ok|changed|skipping|failed|fatal): \[[\w.-]+/,
  /^\S+ +: ok=.*\d/,
];

/** What a run did: its headers, each result's status, the recap and the exit status. */
function trace({ stdout, status }) {
  const lines = stdout.split('\n').flatMap((line) => TRACED.flatMap((shape) => line.match(shape) ?? []));
  return [...lines.map((line) => line.replace(/ +/g, ' ').replace(/^(\w+): \[/, '  $1 ')), `exit ${status}`];
}

function playCase(
  path: string,
  { args = [], kubeconfig = undefined, ns = `case-${randomBytes(5).toString('hex')}` } = {},
) {
  const cwd = scratchFolder();
  cpSync(path, cwd, { recursive: true });
  return runbook(['play', 'play.yml', '-e', `ns=${ns}`, ...linesOf(join(path, 'args')), ...args], {
    cwd,
    env,
    kubeconfig,
  });
}

export async function expectRecordedRun(path: string, kubeconfig?: string) {
  const run = await playCase(path, { kubeconfig });
  const [expected, actual] = [linesOf(join(path, 'expected')), trace(run)];
  const log = run.stdout + run.stderr;
  // The log is there to be read in the report of a mismatch.
  expect({ trace: actual, ...(actual.join() !== expected.join() && { log }) }).toEqual({ trace: expected });
  for (const phrase of linesOf(join(path, 'mentions'))) expect(log).toContain(phrase);
}

export const templateCasesOf = (path: string) => linesOf(path).map((line, index) => ({ ...JSON.parse(line), index }));

/** Each case's value as JSON text, or `error`. One run renders them all. */
export async function renderCases(cases) {
  const tasks = cases.map(({ template, vars, file, index }) => ({
    debug: { msg: `@${index}@{{ case_value | to_json | b64encode }}@` },
    vars: { ...vars, case_value: file ? `{{ lookup('template', '${index}.j2') }}` : template },
    ignore_errors: true,
  }));
  const cwd = scratchFolder({
    'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }], null, 1),
    ...Object.fromEntries(cases.filter(({ file }) => file).map(({ template, index }) => [`${index}.j2`, template])),
  });
  const run = await runbook(['play', 'play.yml'], { cwd, env });
  if (run.status !== 0) throw new Error(`exit ${run.status}\n${run.stderr}`);
  const printed = new Map(Array.from(run.stdout.matchAll(/@(\d+)@([\w+/=]+)@/g), ([, at, text]) => [Number(at), text]));
  return cases.map(({ index }) =>
    printed.has(index) ? Buffer.from(printed.get(index), 'base64').toString() : 'error',
  );
}
