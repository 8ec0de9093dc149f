// What it costs to hand work to Ansible, beside Ansible doing all of it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { BENCH, measure, medians, PLAYERS } from './measure.mjs';
import { inTurn } from './playbooks.mjs';
import { WORKLOADS } from './workloads.mjs';

const FILTER_CALLS = 2000;

async function play(cluster, runner, name, variables, ok) {
  const command = [...PLAYERS[runner], join(BENCH, 'hand-off', name), '-e', JSON.stringify(variables)];
  const { figures, recap } = await measure(cluster, command);
  assert.equal(recap.ok, ok);
  return figures;
}

async function compare(repeats, run) {
  const rounds = await inTurn(Object.keys(repeats), repeats, run);
  return Object.fromEntries(rounds.map(([name, runs]) => [name, medians(runs)]));
}

export async function compareHandOff(cluster, { runbook, ansible }) {
  const modules = await compare({ runbook, ansible: runbook }, (runner) => play(cluster, runner, 'modules.yml', {}, 1));
  const stack = await compare({ runbook, ansible }, async (runner) => {
    const ns = cluster.freshNamespace();
    const figures = await play(cluster, runner, 'stack.yml', { ns }, WORKLOADS.stack.recap().ok + 1);
    await WORKLOADS.stack.verify(cluster, ns);
    return figures;
  });
  // The run with one call pays for the start, so the difference is the calls alone.
  const counts = { one: 1, many: 1 + FILTER_CALLS };
  const { one, many } = await compare({ one: runbook, many: runbook }, (size) =>
    play(cluster, 'runbook', 'filters.yml', { count: counts[size] }, 1),
  );
  return { modules, stack, start: one.wall, filterCall: (many.wall - one.wall) / FILTER_CALLS };
}
