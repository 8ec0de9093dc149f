// How a case is run and what is kept of the run. The tests and `npm run record` share this. See README.md.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CASES = fileURLToPath(new URL('.', import.meta.url));

export const CASE_ENVIRONMENT = { CONFORMANCE_VALUE: 'from the environment' };

export const casesOf = (area) =>
  readdirSync(join(CASES, area))
    .sort()
    .map((name) => ({ name, path: join(CASES, area, name) }));

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []);

/** The arguments of ansible-playbook, and of `runbook play`, in a copy of the case's folder. */
export const argumentsOf = (path) => [
  'play.yml',
  ...['-e', `ns=case-${randomBytes(5).toString('hex')}`],
  ...linesOf(join(path, 'args')),
];

const TRACED = [
  /^(?:PLAY|TASK|RUNNING HANDLER) \[.*\](?= \**$)/,
  /^(?:ok|changed|skipping|failed|fatal): \[[\w.-]+/,
  /^\S+ +: ok=.*\d/,
];

/** What a run did: its headers, each result's status, the recap and the exit status. */
export function trace({ stdout, status }) {
  const lines = stdout.split('\n').flatMap((line) => TRACED.flatMap((shape) => line.match(shape) ?? []));
  return [...lines.map((line) => line.replace(/ +/g, ' ').replace(/^(\w+): \[/, '  $1 ')), `exit ${status}`];
}

export const templateCasesOf = (path) => linesOf(path).map((line) => JSON.parse(line));

/** The files of a playbook that renders each template in a task of its own. */
export function templatePlaybook(cases) {
  const tasks = cases.map(({ template, vars, file }, index) => ({
    name: `case ${index}`,
    debug: { msg: '@{{ case_value | to_json | b64encode }}@' },
    vars: { ...vars, case_value: file ? `{{ lookup('template', '${index}.j2') }}` : template },
    ignore_errors: true,
  }));
  return {
    'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }], null, 1),
    ...Object.fromEntries(cases.flatMap(({ template, file }, index) => (file ? [[`${index}.j2`, template]] : []))),
  };
}

/** For each task of that playbook, what it printed, and its `result`: the value as JSON text, or `error`. */
export function templateResults({ status, stdout, stderr }) {
  if (status !== 0) throw new Error(`the playbook ended with status ${status}\n${stdout.slice(-2000)}${stderr}`);
  const [, ...outputs] = stdout.split(/^TASK \[case \d+\].*/m);
  return outputs.map((output) => {
    if (/^fatal: /m.test(output)) return { output, result: 'error' };
    const [, encoded] = /@([\w+/=]+)@/.exec(output) ?? [];
    if (encoded === undefined) throw new Error(`a task neither failed nor gave a value\n${output}`);
    return { output, result: Buffer.from(encoded, 'base64').toString() };
  });
}
