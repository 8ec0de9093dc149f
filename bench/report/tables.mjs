// Results as Markdown.
import { ansibleTime, isEstimate, nameOf, seconds, speedUp, times, whole } from './figures.mjs';
import { partsIn, rowsIn } from './results.mjs';

/** Times faster than Ansible, on loopback. `parallel` is for the first run with `--parallel 16`. */
const TARGETS = {
  selector: { first: 20 },
  stack: { first: 40, second: 80 },
  loop: { first: 200, second: 200 },
  query: { first: 4, second: 10, parallel: 6 },
  engine: { first: 100 },
  awx: { first: 20, figure: 'cpu' },
};

/** The most that loop.yml may take on loopback, in times the floor. */
const FLOOR_TARGET = 1;
const GROWTH_TARGET = 12;

/** `floor` is a first run, of which runbook may take `atMost` times as long. `faster` is than the fastest peer. */
const FAR_TARGETS = [
  { workload: 'install', pass: 'second', runner: 'runbook', faster: 6 },
  { workload: 'install', pass: 'first', runner: 'parallel', faster: 3 },
  { workload: 'loop', pass: 'first', runner: 'runbook', floor: 'floor', atMost: 0.6 },
  { workload: 'loop', pass: 'second', runner: 'runbook', floor: 'parallelFloor', atMost: 1 },
  { workload: 'loop', pass: 'first', runner: 'parallel', floor: 'parallelFloor', atMost: 1.5 },
  { workload: 'rollouts', pass: 'first', runner: 'parallel', under: 5 },
];

const LABELS = {
  runbook: 'runbook',
  parallel: 'runbook --parallel 16',
  ansible: 'Ansible',
  kubectl: 'kubectl apply',
  serverSide: 'kubectl apply --server-side',
  helm: 'helm',
  floor: 'Floor, in order',
  parallelFloor: 'Floor, 16 at a time',
};
const PEERS = ['kubectl', 'serverSide', 'helm'];
const NOT_MEASURED = 'not measured';

const megabytes = (number) => `${whole(number)} MB`;
const milliseconds = (number) => `${whole(number * 1000)} ms`;
const about = (row) => (isEstimate(row) ? 'about ' : '');
const verdict = (isMet) => (isMet ? 'yes' : '**no**');

/** Columns after the first `labels` hold figures. Empty if there are no rows. */
function table(heads, rows, labels = 1) {
  if (rows.length === 0) return '';
  const rule = heads.map((_, at) => (at < labels ? '---' : '---:'));
  return [heads, rule, ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function farTimes(rows) {
  const runners = Object.keys(LABELS).filter((runner) => rows.some((row) => row[runner]));
  const timeOf = (row, runner) => {
    if (!row[runner]) return '';
    return runner === 'ansible' ? about(row) + seconds(ansibleTime(row, 'wall')) : seconds(row[runner].wall);
  };
  return table(
    ['Workload', ...runners.map((runner) => LABELS[runner])],
    rows.map((row) => [nameOf(row), ...runners.map((runner) => timeOf(row, runner))]),
  );
}

function againstFarTarget({ workload, pass, runner, faster, floor, atMost, under }, rows) {
  const rowOf = (wanted) => rows.find((row) => row.workload === workload && row.pass === wanted);
  const row = rowOf(pass);
  if (!row) return [];
  const { wall } = row[runner];
  const line = (target, result, met) => [[nameOf(row, runner), target, result, seconds(wall), met]];
  if (under) return line(`Under ${under} s`, '', verdict(wall < under));
  if (floor) {
    const other = rowOf('first')[floor].wall;
    const target = `At most ${atMost}× the ${LABELS[floor].toLowerCase()}`;
    return line(target, `${times(wall / other)} its ${seconds(other)}`, verdict(wall / other <= atMost));
  }
  const target = `${faster}× faster than the fastest of kubectl and helm`;
  // The one that is missing might have been the fastest.
  if (!PEERS.every((peer) => row[peer])) return line(target, '', NOT_MEASURED);
  const [fastest] = PEERS.toSorted((one, other) => row[one].wall - row[other].wall);
  const ratio = row[fastest].wall / wall;
  return line(
    target,
    `${times(ratio)}, against ${seconds(row[fastest].wall)} for ${LABELS[fastest]}`,
    verdict(ratio >= faster),
  );
}

function againstAnsible(row) {
  const { figure = 'wall', [row.pass]: inOrder, parallel } = TARGETS[row.workload];
  const line = (runner, target) => {
    const start = [
      nameOf(row, runner) + (figure === 'cpu' ? ', CPU time' : ''),
      about(row) + seconds(ansibleTime(row, figure)),
    ];
    if (!row[runner]) return [...start, '', '', `${target}×`, NOT_MEASURED];
    const ratio = speedUp(row, figure, runner);
    return [...start, seconds(row[runner][figure]), about(row) + times(ratio), `${target}×`, verdict(ratio >= target)];
  };
  return [line('runbook', inOrder), ...(parallel && row.pass === 'first' ? [line('parallel', parallel)] : [])];
}

function againstFloor(row) {
  const ratio = row.runbook.wall / row.floor.wall;
  return [
    nameOf(row),
    seconds(row.floor.wall),
    seconds(row.runbook.wall),
    times(ratio),
    `${FLOOR_TARGET}×`,
    verdict(ratio <= FLOOR_TARGET),
  ];
}

function details(row) {
  return Object.keys(LABELS)
    .filter((runner) => row[runner])
    .map((runner, index) => {
      const { size, runs, wall, cpu, opensslCpu, memory, requests } = row[runner];
      return [
        index === 0 ? nameOf(row) : '',
        LABELS[runner] + (size === row.runbook.size ? '' : `, ${size} objects`),
        String(runs),
        seconds(wall),
        seconds(cpu) + (opensslCpu ? ` (openssl ${seconds(opensslCpu)})` : ''),
        megabytes(memory),
        whole(requests),
      ];
    });
}

function growthOf(row) {
  const { usual, tenfold } = row;
  const ratio = tenfold.wall / usual.wall;
  return [
    nameOf(row, 'usual'),
    seconds(usual.wall),
    seconds(tenfold.wall),
    megabytes(tenfold.memory),
    times(ratio),
    `${GROWTH_TARGET}×`,
    verdict(ratio <= GROWTH_TARGET),
  ];
}

function limits(results) {
  const { 'start-up': startUp, wait, 'long-loop': longLoop } = results;
  const rows = rowsIn(results, 'loopback', 'awx');
  const memoryOf = (some, column) => Math.max(...some.map((row) => row[column].memory));
  const peak = (what, memory, limit) => [
    `Peak memory, ${what}`,
    megabytes(memory),
    megabytes(limit),
    verdict(memory < limit),
  ];
  const queries = rowsIn(results, 'growth query');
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
    rows.length > 0 && peak('the highest at the usual sizes', memoryOf(rows, 'runbook'), 120),
    queries.length > 0 && peak(nameOf(queries[0], 'tenfold'), memoryOf(queries, 'tenfold'), 400),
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

function machineOf({ date, system, processor, cores, gigabytes, load, node, kubernetes, ansible, kubectl, helm }) {
  const software = Object.entries({ Node: node, Kubernetes: kubernetes, 'ansible-core': ansible, kubectl, helm })
    .filter(([, version]) => version)
    .map((pair) => pair.join(' '));
  return `${date}: ${cores} cores of ${processor}, ${gigabytes} GB, ${system}, at a load average of ${load.toFixed(1)} before the start.
${software.join(', ')}.`;
}

/** Where a table's parts come from different runs, each machine says which parts are its own. */
function machinesOf(parts) {
  const names = new Map();
  for (const [name, part] of parts) {
    const machine = machineOf(part.machine);
    names.set(machine, [...(names.get(machine) ?? []), `\`${name}\``]);
  }
  return [...names].map(([machine, own]) => `Measured ${names.size > 1 ? `(${own.join(', ')}) ` : ''}on ${machine}`);
}

/** By the names of their markers in docs/performance.md. One with nothing measured is empty. */
export function sectionsOf(results) {
  const withMachines = (groups, text) => text && [text, ...machinesOf(partsIn(results, ...groups))].join('\n\n');
  const far = rowsIn(results, 'far');
  const near = rowsIn(results, 'loopback', 'awx');
  // A large size says nothing about growth unless the usual one was measured beside it.
  const growth = rowsIn(results, 'growth').filter((row) => row.usual);
  const compared = ['Workload', 'Ansible', 'runbook', 'Faster by', 'Target', 'Met'];
  const detailed = ['Workload', 'Runner', 'Runs', 'Wall time', 'CPU time', 'Peak memory', 'Requests'];
  return {
    far: withMachines(['far'], farTimes(far)),
    'far-targets': table(
      ['Workload', 'Target', 'Result', 'runbook', 'Met'],
      FAR_TARGETS.flatMap((target) => againstFarTarget(target, far)),
      3,
    ),
    ansible: withMachines(
      ['loopback', 'awx'],
      table(compared, near.filter((row) => row.ansible).flatMap(againstAnsible)),
    ),
    floor: withMachines(
      ['loopback loop'],
      table(
        ['Workload', 'Floor', 'runbook', 'Ratio', 'Target', 'Met'],
        near.filter((row) => row.floor).map(againstFloor),
      ),
    ),
    'hand-off': withMachines(
      ['hand-off'],
      table(compared, results['hand-off'] ? handOffRows(results['hand-off']) : []),
    ),
    growth: withMachines(
      growth.filter((row) => row.pass === 'first').map((row) => `growth ${row.workload}`),
      table(['Workload', 'Usual size', 'Ten times', 'Its peak memory', 'Growth', 'Limit', 'Met'], growth.map(growthOf)),
    ),
    limits: withMachines(
      ['start-up', 'wait', 'loopback', 'awx', 'growth query', 'long-loop'],
      table(['Measure', 'Result', 'Limit', 'Met'], limits(results)),
    ),
    'far-details': table(detailed, far.flatMap(details), 2),
    details: withMachines(['loopback', 'awx'], table(detailed, near.flatMap(details), 2)),
  };
}

/** The page, with each section between its markers. */
export function withSections(page, results) {
  return Object.entries(sectionsOf(results)).reduce((text, [name, section]) => {
    const between = new RegExp(`(?<=<!-- ${name} -->\n).*?(?=<!-- /${name} -->)`, 's');
    if (!between.test(text)) throw new Error(`docs/performance.md has no markers for \`${name}\``);
    return text.replace(between, () => `\n${section || 'No figures are published for this table.'}\n\n`);
  }, page);
}
