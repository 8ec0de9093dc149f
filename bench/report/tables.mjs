// Results as Markdown.
import { ansibleTime, isEstimate, nameOf, seconds, speedUp, times, whole } from './figures.mjs';

/** Times faster than Ansible, or for `loop`, times the floor. */
const TARGETS = {
  selector: { first: 20 },
  stack: { first: 40, second: 80 },
  loop: { first: 200, second: 200, floor: 1.3 },
  query: { first: 4, second: 10 },
  engine: { first: 100 },
  awx: { first: 20, figure: 'cpu' },
};

const megabytes = (number) => `${whole(number)} MB`;
const milliseconds = (number) => `${whole(number * 1000)} ms`;
const verdict = (isMet) => (isMet ? 'yes' : '**no**');

/** Columns after the first `labels` hold figures. Empty if there are no rows. */
function table(heads, rows, labels = 1) {
  if (rows.length === 0) return '';
  const rule = heads.map((_, at) => (at < labels ? '---' : '---:'));
  return [heads, rule, ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function againstAnsible(row) {
  const { figure = 'wall', [row.pass]: target } = TARGETS[row.workload];
  const ratio = speedUp(row, figure);
  const about = isEstimate(row) ? 'about ' : '';
  return [
    nameOf(row) + (figure === 'cpu' ? ', CPU time' : ''),
    about + seconds(ansibleTime(row, figure)),
    seconds(row.runbook[figure]),
    about + times(ratio),
    `${target}×`,
    verdict(ratio >= target),
  ];
}

function againstFloor(row) {
  const [ratio, target] = [row.runbook.wall / row.floor.wall, TARGETS[row.workload].floor];
  return [
    nameOf(row),
    seconds(row.floor.wall),
    seconds(row.runbook.wall),
    times(ratio),
    `${target}×`,
    verdict(ratio <= target),
  ];
}

function details(row) {
  return ['runbook', 'floor', 'ansible']
    .filter((runner) => row[runner])
    .map((runner, index) => {
      const { size, runs, wall, cpu, opensslCpu, memory, requests } = row[runner];
      return [
        index === 0 ? nameOf(row) : '',
        size === row.runbook.size ? runner : `${runner}, ${size} objects`,
        String(runs),
        seconds(wall),
        seconds(cpu) + (opensslCpu ? ` (openssl ${seconds(opensslCpu)})` : ''),
        megabytes(memory),
        whole(requests),
      ];
    });
}

function growthOf(large, rows) {
  const usual = rows.find(({ workload, pass }) => workload === large.workload && pass === large.pass);
  const { wall, memory } = large.runbook;
  return [
    nameOf(usual),
    seconds(usual.runbook.wall),
    seconds(wall),
    times(wall / usual.runbook.wall),
    megabytes(memory),
  ];
}

function limits({ rows, growth, probes: { 'start-up': startUp, wait, 'long-loop': longLoop } }) {
  const memoryOf = (some) => Math.max(...some.map(({ runbook }) => runbook.memory));
  const peak = (what, memory, limit) => [
    `Peak memory, ${what}`,
    megabytes(memory),
    megabytes(limit),
    verdict(memory < limit),
  ];
  const queries = growth.filter(({ workload }) => workload === 'query');
  const start = startUp && startUp.runbook.wall / startUp.node.wall;
  return [
    startUp && [
      `\`runbook --version\`, against ${milliseconds(startUp.node.wall)} for \`node -e 0\``,
      `${milliseconds(startUp.runbook.wall)}, ${times(start)}`,
      '2×',
      verdict(start <= 2),
    ],
    wait && [
      'From a change to the end of its wait',
      milliseconds(wait.latency),
      '50 ms',
      verdict(wait.latency <= 0.05),
    ],
    wait && [
      `Requests in ${wait.idleSeconds} s of waiting`,
      whole(wait.idleRequests),
      '0',
      verdict(wait.idleRequests === 0),
    ],
    rows.length > 0 && peak('the highest at the usual sizes', memoryOf(rows), 120),
    queries.length > 0 && peak(nameOf(queries[0]), memoryOf(queries), 400),
    longLoop && peak(`a loop of ${whole(longLoop.size)} results of 10 KB, not registered`, longLoop.memory, 120),
  ].filter(Boolean);
}

function handOffRows({ modules, stack, start, filterCall }) {
  const compared = (what, { runbook, ansible }, target) => {
    const ratio = ansible.wall / runbook.wall;
    return [what, seconds(ansible.wall), seconds(runbook.wall), times(ratio), `${target}×`, verdict(ratio >= target)];
  };
  return [
    compared('A loop of 50 calls of `getent`', modules, 1),
    compared('stack.yml, and one call of `getent`', stack, 10),
    ['A run with one call of a filter', '', seconds(start), '', '', ''],
    ['Each further call', '', `${(filterCall * 1000).toFixed(2)} ms`, '', '2 ms', verdict(filterCall < 0.002)],
  ];
}

function machineOf({ date, system, processor, cores, gigabytes, load, node, kubernetes, ansible }) {
  const software = [`Node ${node}`, `Kubernetes ${kubernetes}`, ...(ansible ? [`ansible-core ${ansible}`] : [])];
  return `Measured on ${date}: ${cores} cores of ${processor}, ${gigabytes} GB, ${system}, at a load average of ${load.toFixed(1)} before the start.
${software.join(', ')}.`;
}

/** By the names of their markers in docs/performance.md. */
export function sectionsOf(results) {
  const { rows, growth, handOff } = results;
  const having = (runner) => rows.filter((row) => row[runner]);
  return {
    machine: machineOf(results.machine),
    details: table(
      ['Workload', 'Runner', 'Runs', 'Wall time', 'CPU time', 'Peak memory', 'Requests'],
      rows.flatMap(details),
      2,
    ),
    ansible: table(
      ['Workload', 'Ansible', 'runbook', 'Faster by', 'Target', 'Met'],
      having('ansible').map(againstAnsible),
    ),
    floor: table(['Workload', 'Floor', 'runbook', 'Ratio', 'Target', 'Met'], having('floor').map(againstFloor)),
    'hand-off':
      handOff &&
      `${machineOf(handOff.machine)}

${table(['Workload', 'Ansible', 'runbook', 'Faster by', 'Target', 'Met'], handOffRows(handOff))}`,
    growth: table(
      ['Workload', 'Usual size', 'Ten times', 'Growth', 'Peak memory'],
      growth.map((large) => growthOf(large, rows)),
    ),
    limits: table(['Measure', 'Result', 'Limit', 'Met'], limits(results)),
  };
}
