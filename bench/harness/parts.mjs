// The parts of the benchmark. Each is measured and saved apart from the others, with its own machine.
import { compareAwx } from './awx.mjs';
import { compareHandOff } from './hand-off.mjs';
import { comparePlaybook } from './playbooks.mjs';
import { longLoop, startUp, waits } from './probes.mjs';
import { RUNNERS } from './runners.mjs';
import { WORKLOADS } from './workloads.mjs';

const ROUND_TRIP = 40;
const PEERS = ['kubectl', 'serverSide', 'helm'];

/** The time that the far cluster takes is mostly the other programs', so what no target needs is left to `--full`. */
const FAR = {
  install: { runners: ['runbook', 'parallel', ...PEERS, 'ansible'] },
  loop: { runners: ['runbook', 'parallel', 'floor', 'parallelFloor'], inFull: [...PEERS, 'ansible'] },
  rollouts: { runners: ['runbook', 'parallel', 'ansible'], briefAnsibleCount: 3 },
  stack: { runners: ['runbook'], inFull: ['ansible'] },
};
const SECOND_RUN_IN_FULL = ['parallel', 'floor', 'ansible'];

const LOOPBACK = {
  selector: ['runbook', 'ansible'],
  stack: ['runbook', 'ansible'],
  engine: ['runbook', 'ansible'],
  loop: ['runbook', 'floor', 'ansible'],
  query: ['runbook', 'parallel', 'ansible'],
};

/** In the order of a run. Growth is last, since it leaves the cluster with tens of thousands of objects. */
const GROUPS = {
  'start-up': { measure: (cluster, { repeats }) => startUp(cluster, repeats) },
  wait: { measure: (cluster, { repeats }) => waits(cluster, repeats) },
  'long-loop': { measure: longLoop },
  far: { workloads: Object.keys(FAR), measure: far },
  loopback: { workloads: Object.keys(LOOPBACK), measure: loopback },
  'hand-off': { measure: (cluster, plan) => compareHandOff(cluster, playerRepeats(plan)) },
  awx: { measure: async (cluster, plan) => ({ rows: await compareAwx(cluster, plan.awx, playerRepeats(plan)) }) },
  growth: { workloads: Object.keys(LOOPBACK), measure: growth },
};

/** `name` is the part's key in the results, such as `far install` or `hand-off`. */
export const PARTS = Object.entries(GROUPS).flatMap(([group, { workloads, measure }]) =>
  workloads
    ? workloads.map((workload) => ({ name: `${group} ${workload}`, group, workload, measure }))
    : [{ name: group, group, measure }],
);

/** The parts that the command line's names choose. Workloads alone mean the far cluster and loopback. */
export function partsNamed(names) {
  const known = [...Object.keys(GROUPS), ...Object.keys(WORKLOADS)];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`there is no benchmark \`${unknown}\`: choose from ${known.join(', ')}`);
  if (names.length === 0) return PARTS;

  const workloads = names.filter((name) => name in WORKLOADS);
  const groups = names.filter((name) => name in GROUPS);
  if (workloads.length > 0 && !groups.some((group) => GROUPS[group].workloads)) groups.push('far', 'loopback');
  const parts = PARTS.filter(
    ({ group, workload }) =>
      groups.includes(group) && (!workload || workloads.length === 0 || workloads.includes(workload)),
  );
  const idle = names.find((name) => !parts.some(({ group, workload }) => name === group || name === workload));
  if (idle) throw new Error(`\`${idle}\` goes with none of the other names: --help lists the parts`);
  return parts;
}

function repeatsOf(runner, { repeats, ansibleRepeats, versions }) {
  const { needs } = RUNNERS[runner];
  if (needs && !versions[needs]) return 0;
  return runner === 'ansible' ? ansibleRepeats : repeats;
}

const playerRepeats = (plan) => ({ runbook: repeatsOf('runbook', plan), ansible: repeatsOf('ansible', plan) });

const entryFor = (runner, plan, workload) => ({
  runner,
  repeats: repeatsOf(runner, plan),
  scale: plan.scale,
  count: runner === 'ansible' ? WORKLOADS[workload].ansibleCount : undefined,
});

async function far(cluster, plan, workload) {
  const { runners, inFull = [], briefAnsibleCount } = FAR[workload];
  const entries = {};
  for (const runner of plan.full ? [...runners, ...inFull] : runners) {
    // The floor with a width only creates, so it has no second run.
    const firstOnly = runner === 'parallelFloor' || (!plan.full && SECOND_RUN_IN_FULL.includes(runner));
    entries[runner] = { ...entryFor(runner, plan, workload), firstOnly };
  }
  if (briefAnsibleCount && !plan.full) entries.ansible.count = briefAnsibleCount;
  return { rows: await cluster.atDistance(ROUND_TRIP, () => comparePlaybook(cluster, workload, entries)) };
}

async function loopback(cluster, plan, workload) {
  const entries = LOOPBACK[workload].map((runner) => [runner, entryFor(runner, plan, workload)]);
  return { rows: await comparePlaybook(cluster, workload, Object.fromEntries(entries)) };
}

/** The two sizes take turns, so both meet the same machine and the same cluster. */
async function growth(cluster, plan, workload) {
  const usual = entryFor('runbook', plan, workload);
  return { rows: await comparePlaybook(cluster, workload, { usual, tenfold: { ...usual, scale: 10 * usual.scale } }) };
}
