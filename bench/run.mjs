// The benchmark. docs/performance.md explains the method.
import { existsSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, machine, totalmem, type } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { compareAwx } from './harness/awx.mjs';
import { compareHandOff } from './harness/hand-off.mjs';
import { BENCH, GNU_TIME, versionOf } from './harness/measure.mjs';
import { comparePlaybook } from './harness/playbooks.mjs';
import { longLoop, startUp, waits } from './harness/probes.mjs';
import { WORKLOADS } from './harness/workloads.mjs';
import { sectionsOf } from './report/tables.mjs';

const PROBES = { 'start-up': startUp, wait: waits, 'long-loop': longLoop };
const NAMES = [...Object.keys(WORKLOADS), 'awx', 'hand-off', ...Object.keys(PROBES), 'growth'];

const HELP = `Usage: npm run bench -- [options] [NAME...]

Names, by default all: ${NAMES.join(', ')}.
growth plays the named playbooks, or else all, at ten times the size.

  --repeats N          Runs of runbook and of the floor (3)
  --ansible-repeats N  Runs of ansible-playbook, if it is on PATH (1)
  --no-ansible         Leave Ansible out
  --scale N            Multiply each playbook's size (1)
  --awx-checkout DIR   A clone of awx-operator at the commit in case.json. Without it, awx is left out
  --awx-case DIR       The custom resource and the expected result (bench/awx)
  --out FILE           Save the results as JSON, for bench/publish.mjs`;

const OPTIONS = {
  repeats: { type: 'string', default: '3' },
  'ansible-repeats': { type: 'string', default: '1' },
  'no-ansible': { type: 'boolean' },
  scale: { type: 'string', default: '1' },
  'awx-checkout': { type: 'string' },
  'awx-case': { type: 'string', default: join(BENCH, 'awx') },
  out: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

function readPlan(flags, named) {
  const whole = (name) => {
    if (!/^[1-9]\d*$/.test(flags[name])) throw new Error(`--${name} takes a whole number above zero`);
    return Number(flags[name]);
  };
  const unknown = named.find((name) => !NAMES.includes(name));
  if (unknown) throw new Error(`there is no benchmark \`${unknown}\`: choose from ${NAMES.join(', ')}`);
  const checkout = flags['awx-checkout'];
  if (named.includes('awx') && !checkout) throw new Error('awx needs --awx-checkout');
  if (checkout && !existsSync(join(checkout, 'roles'))) throw new Error(`${checkout} is no clone of awx-operator`);
  if (!GNU_TIME) throw new Error('GNU time must be on PATH, as `time` or `gtime`');
  if (!existsSync(join(BENCH, '../dist'))) throw new Error('run `npm run build` first');

  const wants = (name) => named.length === 0 || named.includes(name);
  const playbooks = Object.keys(WORKLOADS).filter(wants);
  const ansible = flags['no-ansible'] ? undefined : versionOf('ansible-playbook');
  if (named.includes('hand-off') && !ansible) throw new Error('hand-off needs ansible-playbook on PATH');
  return {
    wants,
    ansible,
    playbooks: playbooks.length === 0 && wants('growth') ? Object.keys(WORKLOADS) : playbooks,
    scale: whole('scale'),
    repeats: { runbook: whole('repeats'), floor: whole('repeats'), ansible: ansible ? whole('ansible-repeats') : 0 },
    awx: checkout && wants('awx') && { checkout: resolve(checkout), folder: resolve(flags['awx-case']) },
  };
}

async function describeMachine(cluster, { ansible }) {
  return {
    date: new Date().toISOString().slice(0, 10),
    system: `${type()} ${machine()}`,
    processor: cpus()[0].model,
    cores: availableParallelism(),
    gigabytes: Math.round(totalmem() / 2 ** 30),
    node: process.version,
    kubernetes: (await cluster.call('GET', '/version')).gitVersion,
    ansible: ansible?.match(/\d+(\.\d+)+/)[0],
  };
}

async function measureAll(cluster, plan) {
  const { wants, playbooks, repeats, scale, awx } = plan;
  const results = { rows: [], probes: {}, growth: [] };
  for (const [name, probe] of Object.entries(PROBES)) {
    if (wants(name)) results.probes[name] = await probe(cluster, repeats.runbook);
  }
  for (const name of playbooks) results.rows.push(...(await comparePlaybook(cluster, name, repeats, scale)));
  if (wants('hand-off') && plan.ansible) results.handOff = await compareHandOff(cluster, repeats);
  if (awx) results.rows.push(...(await compareAwx(cluster, awx, repeats)));
  // Last, since it leaves the cluster with tens of thousands of objects.
  for (const name of wants('growth') ? playbooks : []) {
    results.growth.push(...(await comparePlaybook(cluster, name, { runbook: 1 }, 10 * scale)));
  }
  return results;
}

async function main() {
  const { values: flags, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (flags.help) return console.log(HELP);
  const plan = readPlan(flags, positionals);
  const [load] = loadavg();
  const cluster = await (await import('./harness/cluster.mjs')).startCluster();
  try {
    const results = {
      machine: { ...(await describeMachine(cluster, plan)), load },
      ...(await measureAll(cluster, plan)),
    };
    // It can be measured apart from the rest, so it names its own machine.
    if (results.handOff) results.handOff.machine = results.machine;
    if (flags.out) writeFileSync(flags.out, `${JSON.stringify(results, null, 2)}\n`);
    console.log(`\n${Object.values(sectionsOf(results)).filter(Boolean).join('\n\n')}`);
  } finally {
    await cluster.stop();
  }
}

await main().catch((error) => {
  console.error(error.code === 'ERR_ASSERTION' ? error : `bench: ${error.message}`);
  process.exitCode = 1;
});
