// Measurements of runbook alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { BENCH, COMMAND, environmentFor, measure, medians, PLAYERS } from './measure.mjs';
import { inTurn } from './playbooks.mjs';

const LONG_LOOP_ITEMS = 50_000;
const SILENCE_SECONDS = 2;

/** These are over so soon that they need more runs than the rest. */
export async function startUp(cluster, repeats) {
  const commands = { runbook: [COMMAND, '--version'], node: ['-e', '0'] };
  const run = async (name) => (await measure(cluster, [process.execPath, ...commands[name]])).figures;
  const rounds = await inTurn(Object.keys(commands), { runbook: 5 * repeats, node: 5 * repeats }, run);
  return Object.fromEntries(rounds.map(([name, runs]) => [name, medians(runs)]));
}

export async function longLoop(cluster) {
  const command = [...PLAYERS.runbook, join(BENCH, 'long-loop.yml'), '-e', `count=${LONG_LOOP_ITEMS}`];
  const { figures, recap } = await measure(cluster, command);
  assert.equal(recap.ok, 1);
  return medians([{ size: LONG_LOOP_ITEMS, ...figures }]);
}

export async function waits(cluster, repeats) {
  const runs = [];
  while (runs.length < repeats) runs.push(await waitOnce(cluster));
  return medians(runs);
}

/** The latency runs from before the change is sent until the task's result has been read from runbook's output. */
async function waitOnce(cluster) {
  const maps = '/api/v1/namespaces/default/configmaps';
  const { metadata } = await cluster.call('POST', maps, { metadata: { generateName: 'signal-' } });
  const [program, ...args] = [...PLAYERS.runbook, join(BENCH, 'wait.yml'), '-e', `signal=${metadata.name}`];
  const options = { cwd: cluster.scratch, env: environmentFor(cluster), stdio: ['ignore', 'pipe', 'inherit'] };
  const child = spawn(program, [...args, '--output', 'json'], options);
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  await nextEvent(lines, 'progress');
  // The watch opens just after the first report.
  await sleep(300);
  const before = await cluster.requests();
  await sleep(SILENCE_SECONDS * 1000);
  const idleRequests = (await cluster.requests()) - before;

  const start = performance.now();
  const change = cluster.call('PATCH', `${maps}/${metadata.name}`, { data: { state: 'done' } });
  const { status } = await nextEvent(lines, 'result');
  const latency = (performance.now() - start) / 1000;
  await Promise.all([change, exited]);
  assert.equal(status, 'ok');
  return { latency, idleSeconds: SILENCE_SECONDS, idleRequests };
}

async function nextEvent(lines, type) {
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    const event = JSON.parse(line.value);
    if (event.type === type) return event;
  }
  throw new Error(`runbook ended without a ${type} event`);
}
