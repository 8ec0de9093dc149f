// Plays a workload under each runner in turn, so that a change in the machine's speed falls on all alike.
import assert from 'node:assert/strict';
import { measure, medians } from './measure.mjs';
import { RUNNERS } from './runners.mjs';
import { WORKLOADS } from './workloads.mjs';

/**
 * Gives a row a pass, with a column for each of `entries`: `{runner, repeats, scale, count, firstOnly}`.
 * `count` takes the place of the workload's own, and `firstOnly` leaves the second run out.
 */
export async function comparePlaybook(cluster, name, entries) {
  const repeats = Object.fromEntries(Object.entries(entries).map(([column, entry]) => [column, entry.repeats]));
  const rounds = await inTurn(Object.keys(entries), repeats, (column) =>
    playPasses(cluster, name, column, entries[column]),
  );
  return WORKLOADS[name].passes.map((pass, index) => {
    const columns = rounds
      .filter(([, runs]) => runs[0][index])
      .map(([column, runs]) => [column, medians(runs.map((figures) => figures[index]))]);
    return { workload: name, pass, ...Object.fromEntries(columns) };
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

async function playPasses(cluster, name, column, entry) {
  const workload = WORKLOADS[name];
  const { prepare, hasRecap } = RUNNERS[entry.runner];
  const usual = entry.count ?? workload.count;
  const [count, copies] = usual ? [usual * entry.scale, 1] : [undefined, entry.scale];
  const namespaces = Array.from({ length: copies }, () => cluster.freshNamespace());
  const command = await prepare(cluster, { name, namespaces, count });

  const { ok, changed } = workload.recap(count);
  const all = [];
  for (const pass of entry.firstOnly ? ['first'] : workload.passes) {
    const { figures, recap } = await measure(cluster, command);
    if (hasRecap) {
      const expected = { ok: ok * copies, changed: pass === 'first' ? changed * copies : 0 };
      assert.deepEqual({ ok: recap.ok, changed: recap.changed }, expected);
    }
    for (const namespace of namespaces) await workload.verify?.(cluster, namespace, count);
    console.error(`${name}, ${pass} run, ${column}: ${figures.wall.toFixed(2)} s`);
    all.push({ size: count ?? copies, ...figures });
  }
  return all;
}
