// Records the conformance cases again, from the ansible-playbook on PATH. See test/conformance/README.md.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import {
  argumentsOf,
  CASE_ENVIRONMENT,
  casesOf,
  linesOf,
  templateCasesOf,
  templatePlaybook,
  templateResults,
  trace,
} from '../test/conformance/cases.js';
import { startSshd } from '../test/conformance/sshd.js';

const USAGE = 'usage: npm run record -- [--kubeconfig FILE] [--verbose] [NAME_PREFIX...]';

const CASES = [
  ...['templating', 'language', 'kubernetes', 'pods', 'handoff', 'ssh'].flatMap((area) =>
    casesOf(area).map(({ name, path }) => ({ name: `${area}/${name}`, path })),
  ),
  { name: 'non-native', path: fileURLToPath(new URL('../test/template/non-native.jsonl', import.meta.url)) },
];

const needsCluster = ({ name }) => /^(?:kubernetes|pods)\//.test(name);
const needsSshd = ({ name }) => name.startsWith('ssh/');
const needsOldAnsible = ({ name }) => name === 'non-native' || name.startsWith('language/pre-2.19-');

/** The user's own settings would change the results, and could name another cluster. */
const isUserSetting = (name) => /^(?:ANSIBLE_(?!COLLECTIONS_PATH)|K8S_AUTH_|HELM_KUBE|KUBERNETES_)/.test(name);

function ansiblePlaybook(args, options, fill = () => {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'runbook-record-'));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isUserSetting(name))),
    ...CASE_ENVIRONMENT,
    ...options.sshd?.env,
    KUBECONFIG: resolve(options.kubeconfig ?? join(cwd, 'no-cluster')),
    NO_COLOR: '1',
  };
  try {
    // This hides ~/.ansible.cfg. A case that has its own file replaces it.
    writeFileSync(join(cwd, 'ansible.cfg'), '');
    fill(cwd);
    const stdio = ['ignore', 'pipe', 'pipe'];
    const run = spawnSync('ansible-playbook', args, { cwd, env, stdio, encoding: 'utf8', maxBuffer: 2 ** 28 });
    if (run.status === null) throw new Error(`cannot run ansible-playbook: ${run.error?.message ?? run.signal}`);
    if (options.verbose) console.log(run.stdout + run.stderr);
    return run;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Gives whether the file changed. */
function save(path, lines) {
  const text = lines.map((line) => `${line}\n`).join('');
  const changed = !existsSync(path) || readFileSync(path, 'utf8') !== text;
  writeFileSync(path, text);
  return changed;
}

function recordTemplates(path, options) {
  const cases = templateCasesOf(path);
  const run = ansiblePlaybook(['play.yml'], options, (cwd) => {
    for (const [name, text] of Object.entries(templatePlaybook(cases))) writeFileSync(join(cwd, name), text);
  });
  const tasks = templateResults(run);
  const lines = cases.map((item, index) => JSON.stringify({ ...item, expected: tasks[index].result }));
  return save(path, lines);
}

function recordPlaybook(path, options) {
  const run = ansiblePlaybook(argumentsOf(path), options, (cwd) => cpSync(path, cwd, { recursive: true }));
  const missing = linesOf(join(path, 'mentions')).find((phrase) => !(run.stdout + run.stderr).includes(phrase));
  if (missing) throw new Error(`the output does not mention "${missing}"`);
  return save(join(path, 'expected'), trace(run));
}

function select(prefixes, options) {
  const unknown = prefixes.find((prefix) => !CASES.some(({ name }) => name.startsWith(prefix)));
  if (unknown) throw new Error(`no case's name starts with ${unknown}\n${USAGE}`);
  if (prefixes.length === 0) return CASES.filter((item) => !needsCluster(item) && !needsSshd(item));
  const cases = CASES.filter(({ name }) => prefixes.some((prefix) => name.startsWith(prefix)));
  if (cases.some(needsCluster) && !options.kubeconfig) {
    throw new Error('these cases write to a cluster: name a throwaway one with --kubeconfig');
  }
  return cases;
}

async function main() {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: { kubeconfig: { type: 'string' }, verbose: { type: 'boolean' } },
  });
  const cases = select(positionals, options);
  const { stdout, stderr } = ansiblePlaybook(['--version'], options);
  const [version, major, minor] = /core (\d+)\.(\d+)[\w.]*/.exec(stdout) ?? [];
  if (!version) throw new Error(`ansible-playbook --version names no version\n${stdout}${stderr}`);
  console.log(`Recording from ansible-${version}`);
  const isOld = major === '2' && Number(minor) < 19;
  if (cases.some(needsSshd)) options.sshd = await startSshd();
  for (const item of cases) {
    if (needsOldAnsible(item) !== isOld) {
      console.log(`skipped  ${item.name}: needs ansible-core ${isOld ? '2.19 or later' : '2.18 or earlier'}`);
      continue;
    }
    try {
      const record = item.path.endsWith('.jsonl') ? recordTemplates : recordPlaybook;
      console.log(`${record(item.path, options) ? 'changed' : 'same   '}  ${item.name}`);
    } catch (error) {
      console.log(`failed   ${item.name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  options.sshd?.stop();
}

try {
  await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
