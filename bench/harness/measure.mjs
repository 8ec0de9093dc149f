// Runs a program under GNU time, which gets CPU time and peak memory from the kernel, children included.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const BENCH = join(import.meta.dirname, '..');
export const COMMAND = join(BENCH, '../bin/runbook.js');
export const PLAYERS = { runbook: [process.execPath, COMMAND, 'play'], ansible: ['ansible-playbook'] };

/** The first line that a program prints about its version, if it is on PATH. */
export const versionOf = (program, args = ['--version']) =>
  spawnSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }).stdout?.split('\n')[0];

export const GNU_TIME = ['time', 'gtime'].find((program) => versionOf(program)?.includes('GNU'));

/** Nothing of the user's that would choose a cluster or change a start-up, such as NODE_EXTRA_CA_CERTS. */
export const environmentFor = ({ scratch, kubeconfig }) => ({
  PATH: process.env.PATH,
  LANG: 'C.UTF-8',
  HOME: process.env.HOME,
  TMPDIR: scratch,
  KUBECONFIG: kubeconfig,
  KUBECACHEDIR: join(scratch, 'kube-cache'),
  ANSIBLE_PIPELINING: 'true',
  ANSIBLE_COLLECTIONS_PATH: process.env.ANSIBLE_COLLECTIONS_PATH,
});

/** The controllers go on working after a run, and would be charged to the next. Gives up after `seconds`. */
async function untilIdle(seconds) {
  const busy = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  for (let tries = 0; tries < 5 * seconds; tries += 1) {
    const before = busy();
    await sleep(200);
    if (busy() - before <= 30) return;
  }
}

/** Times are in seconds, and memory in megabytes. `recap` is like `{ok: 4, changed: 2, ...}`. */
export async function measure(cluster, command, env = {}) {
  const [logFile, usageFile] = ['log', 'usage'].map((name) => join(cluster.scratch, name));
  const log = openSync(logFile, 'w');
  const options = { cwd: cluster.scratch, env: { ...environmentFor(cluster), ...env }, stdio: ['ignore', log, log] };
  const requestsBefore = await cluster.requests();
  // A far run feeds the controllers slowly, so they have little left to do.
  await untilIdle(cluster.isFar ? 1 : 3);
  const child = spawn(GNU_TIME, ['-o', usageFile, '-f', '%U %S %M', ...command], options);
  const start = performance.now();
  const [status] = await once(child, 'exit');
  const wall = (performance.now() - start) / 1000;
  closeSync(log);

  const output = readFileSync(logFile, 'utf8');
  if (status !== 0) throw new Error(`${command.join(' ')} exited with status ${status}:\n${output.slice(-2000)}`);
  const [user, system, kilobytes] = readFileSync(usageFile, 'utf8').split(' ').map(Number);
  const requests = (await cluster.requests()) - requestsBefore;
  const recap = recapIn(output.slice(output.lastIndexOf('PLAY RECAP')));
  return { figures: { wall, cpu: user + system, memory: kilobytes / 1024, requests }, recap };
}

export const recapIn = (text) =>
  Object.fromEntries(Array.from(text.matchAll(/(\w+)=(\d+)/g), ([, outcome, count]) => [outcome, Number(count)]));

function median(numbers) {
  const sorted = numbers.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The median of each figure. */
export function medians(runs) {
  const entries = Object.keys(runs[0]).map((name) => [name, +median(runs.map((run) => run[name])).toPrecision(5)]);
  return { ...Object.fromEntries(entries), runs: runs.length };
}
