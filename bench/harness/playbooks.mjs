// Plays a workload under each runner in turn, so that a change in the machine's mood falls on all alike.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BENCH, measure, medians, PLAYERS } from './measure.mjs';
import { WORKLOADS } from './workloads.mjs';

/** `repeats` says how often each runner goes, such as `{runbook: 5, floor: 5, ansible: 1}`. Gives a row a pass. */
export async function comparePlaybook(cluster, name, repeats, scale) {
  const { passes, hasFloor } = WORKLOADS[name];
  const runners = Object.keys(repeats).filter((runner) => runner !== 'floor' || hasFloor);
  const rounds = await inTurn(runners, repeats, (runner) => playPasses(cluster, name, runner, scale));
  return passes.map((pass, index) => {
    const byRunner = rounds.map(([runner, runs]) => [runner, medians(runs.map((figures) => figures[index]))]);
    return { workload: name, pass, ...Object.fromEntries(byRunner) };
  });
}

/** Pairs of a runner and all that `run` gave for it. */
export async function inTurn(runners, repeats, run) {
  const results = new Map(runners.map((runner) => [runner, []]));
  for (let round = 0; round < Math.max(...Object.values(repeats)); round += 1) {
    for (const [runner, runs] of results) if (round < repeats[runner]) runs.push(await run(runner));
  }
  return [...results].filter(([, runs]) => runs.length > 0);
}

async function playPasses(cluster, name, runner, scale) {
  const workload = WORKLOADS[name];
  const usual = (runner === 'ansible' && workload.ansibleCount) || workload.count;
  const [count, copies] = usual ? [usual * scale, 1] : [undefined, scale];
  const namespaces = Array.from({ length: copies }, () => cluster.freshNamespace());
  const command =
    runner === 'floor'
      ? [process.execPath, join(BENCH, 'floor.mjs'), namespaces[0], String(count)]
      : [...PLAYERS[runner], ...argumentsFor(cluster, name, namespaces, count)];

  const { ok, changed } = workload.recap(count);
  const all = [];
  for (const pass of workload.passes) {
    const { figures, recap } = await measure(cluster, command);
    if (runner !== 'floor') {
      const expected = { ok: ok * copies, changed: pass === 'first' ? changed * copies : 0 };
      assert.deepEqual({ ok: recap.ok, changed: recap.changed }, expected);
    }
    for (const namespace of namespaces) await workload.verify?.(cluster, namespace, count);
    console.error(`${name}, ${pass} run, ${runner}: ${figures.wall.toFixed(2)} s`);
    all.push({ size: count ?? copies, ...figures });
  }
  return all;
}

function argumentsFor({ scratch }, name, namespaces, count) {
  const playbook = join(BENCH, `${name}.yml`);
  if (namespaces.length === 1) return [playbook, '-e', JSON.stringify({ ns: namespaces[0], count })];
  const copies = join(scratch, 'copies.yml');
  writeFileSync(copies, JSON.stringify(namespaces.map((ns) => ({ import_playbook: playbook, vars: { ns } }))));
  return [copies];
}
