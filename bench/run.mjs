// The benchmark. docs/performance.md explains the method.
import { existsSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, machine, totalmem, type } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { BENCH, GNU_TIME, versionOf } from './harness/measure.mjs';
import { PARTS, partsNamed } from './harness/parts.mjs';
import { saveParts } from './report/results.mjs';
import { sectionsOf } from './report/tables.mjs';

const workloadsOf = (name) => PARTS.flatMap(({ group, workload }) => (group === name ? [workload] : [])).join(', ');

const HELP = `Usage: npm run bench -- [options] [NAME...]

Names, by default all:
  far        A cluster at a round trip of 40 ms: ${workloadsOf('far')}
  loopback   A cluster with no network: ${workloadsOf('loopback')}
  growth     The workloads of loopback, each beside ten times its size
  awx, hand-off, start-up, wait, long-loop

Add workloads to measure only those, as in \`far install loop\`. Workloads alone mean far and loopback.

  --repeats N          Runs of runbook, the floor, kubectl and helm (3)
  --ansible-repeats N  Runs of ansible-playbook, if it is on PATH (1)
  --no-ansible         Leave Ansible out
  --full               On the far cluster, add the slow runs that no target needs
  --scale N            Multiply each playbook's size, for loopback and growth (1)
  --awx-checkout DIR   A clone of awx-operator at the commit in case.json. Without it, awx is left out
  --awx-case DIR       The custom resource and the expected result (bench/awx)
  --out FILE           Save the results as JSON, for bench/publish.mjs. Parts that were not measured stay`;

const OPTIONS = {
  repeats: { type: 'string', default: '3' },
  'ansible-repeats': { type: 'string', default: '1' },
  'no-ansible': { type: 'boolean' },
  full: { type: 'boolean' },
  scale: { type: 'string', default: '1' },
  'awx-checkout': { type: 'string' },
  'awx-case': { type: 'string', default: join(BENCH, 'awx') },
  out: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

function findProgram(program, args) {
  const version = versionOf(program, args)?.match(/\d+(\.\d+)+/)?.[0];
  if (!version) console.error(`${program} is not on PATH, so it is left out`);
  return version;
}

function readPlan(flags, named) {
  const whole = (name) => {
    if (!/^[1-9]\d*$/.test(flags[name])) throw new Error(`--${name} takes a whole number above zero`);
    return Number(flags[name]);
  };
  const counts = { scale: whole('scale'), repeats: whole('repeats'), ansibleRepeats: whole('ansible-repeats') };
  const parts = partsNamed(named);
  const isFar = parts.some(({ group }) => group === 'far');
  if (isFar && counts.scale > 1)
    throw new Error('the far cluster has fixed sizes: with --scale, name loopback or growth');
  const checkout = flags['awx-checkout'];
  if (named.includes('awx') && !checkout) throw new Error('awx needs --awx-checkout');
  if (checkout && !existsSync(join(checkout, 'roles'))) throw new Error(`${checkout} is no clone of awx-operator`);
  if (!GNU_TIME) throw new Error('GNU time must be on PATH, as `time` or `gtime`');
  if (!existsSync(join(BENCH, '../dist'))) throw new Error('run `npm run build` first');

  const versions = {
    ansible: flags['no-ansible'] ? undefined : findProgram('ansible-playbook'),
    kubectl: isFar ? findProgram('kubectl', ['version', '--client']) : undefined,
    helm: isFar ? findProgram('helm', ['version', '--short']) : undefined,
  };
  if (named.includes('hand-off') && !versions.ansible) throw new Error('hand-off needs ansible-playbook on PATH');
  const canRun = ({ group }) => (group !== 'awx' || checkout) && (group !== 'hand-off' || versions.ansible);
  return {
    ...counts,
    versions,
    parts: parts.filter(canRun),
    full: flags.full,
    awx: checkout && { checkout: resolve(checkout), folder: resolve(flags['awx-case']) },
  };
}

async function describeMachine(cluster, { versions }, load) {
  return {
    date: new Date().toISOString().slice(0, 10),
    system: `${type()} ${machine()}`,
    processor: cpus()[0].model,
    cores: availableParallelism(),
    gigabytes: Math.round(totalmem() / 2 ** 30),
    node: process.version,
    kubernetes: (await cluster.call('GET', '/version')).gitVersion,
    ...versions,
    load,
  };
}

async function main() {
  const { values: flags, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (flags.help) return console.log(HELP);
  const plan = readPlan(flags, positionals);
  // A file that cannot take the results should fail now, and not after minutes of measuring.
  if (flags.out) saveParts(flags.out, {});
  const [load] = loadavg();
  const cluster = await (await import('./harness/cluster.mjs')).startCluster();
  try {
    const machine = await describeMachine(cluster, plan, load);
    const results = {};
    for (const { name, workload, measure } of plan.parts) {
      results[name] = { machine, ...(await measure(cluster, plan, workload)) };
      if (flags.out) saveParts(flags.out, { [name]: results[name] });
    }
    console.log(`\n${Object.values(sectionsOf(results)).filter(Boolean).join('\n\n')}`);
  } finally {
    await cluster.stop();
  }
}

await main().catch((error) => {
  console.error(error.code === 'ERR_ASSERTION' ? error : `bench: ${error.message}`);
  process.exitCode = 1;
});
