// A bar for each workload: how many times faster than Ansible, on a scale of powers of ten.
import { ansibleTime, isEstimate, nameOf, seconds, speedUp, times, whole } from './figures.mjs';
import { rowsIn } from './results.mjs';

const [WIDTH, TOP, ROW, LEFT, RIGHT] = [920, 84, 30, 330, 720];

// The chart brings its own background, so it is readable whatever the page's.
const COLORS = { paper: '#f6f8fa', ink: '#1f2328', faint: '#59636e', line: '#d1d9e0', bar: '#0969da' };

const label = (x, y, words, { anchor = 'start', fill = COLORS.ink, size = 13, weight = 'normal' } = {}) =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${fill}" font-size="${size}" font-weight="${weight}">${words}</text>`;

function barsOf(row) {
  const figure = row.workload === 'awx' ? 'cpu' : 'wall';
  return ['runbook', 'parallel']
    .filter((runner) => row.ansible && row[runner])
    .map((runner) => ({
      name: nameOf(row, runner) + (figure === 'cpu' ? ', CPU time' : ''),
      ratio: speedUp(row, figure, runner),
      about: isEstimate(row) ? '~' : '',
      ansible: ansibleTime(row, figure),
      runbook: row[runner][figure],
    }));
}

function under(heading, rows) {
  const bars = rows.flatMap(barsOf);
  return bars.length > 0 ? [{ heading }, ...bars] : [];
}

export function chartOf(results) {
  const bars = [
    ...under('A cluster 40 ms away', rowsIn(results, 'far')),
    ...under('A cluster on loopback', rowsIn(results, 'loopback', 'awx')),
  ];
  const decades = Math.max(1, Math.ceil(Math.log10(Math.max(1, ...bars.map(({ ratio = 1 }) => ratio)))));
  const xOf = (ratio) => Math.round(LEFT + ((RIGHT - 50 - LEFT) * Math.max(0, Math.log10(ratio))) / decades);
  const bottom = TOP + bars.length * ROW;
  const faint = { anchor: 'end', fill: COLORS.faint };

  const grid = Array.from({ length: decades + 1 }, (_, power) => 10 ** power).flatMap((ratio) => [
    `<rect x="${xOf(ratio)}" y="${TOP}" width="1" height="${bottom - TOP}" fill="${COLORS.line}"/>`,
    label(xOf(ratio), bottom + 18, `${whole(ratio)}×`, { ...faint, anchor: 'middle' }),
  ]);
  const drawn = bars.flatMap(({ heading, name, ratio, about, ansible, runbook }, index) => {
    const y = TOP + index * ROW;
    if (heading) return [label(24, y + 20, heading, { weight: 'bold' })];
    return [
      label(LEFT - 12, y + 20, name, { anchor: 'end' }),
      `<rect x="${LEFT}" y="${y + 6}" width="${xOf(ratio) - LEFT}" height="18" rx="2" fill="${COLORS.bar}"/>`,
      label(xOf(ratio) + 8, y + 20, about + times(ratio), { weight: 'bold' }),
      label(WIDTH - 110, y + 20, about + seconds(ansible), faint),
      label(WIDTH - 24, y + 20, seconds(runbook), { anchor: 'end' }),
    ];
  });
  const title = 'How many times faster runbook is than ansible-playbook';
  const setting = 'The same playbooks and API server. Ansible runs with pipelining. Logarithmic scale.';
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 36}" viewBox="0 0 ${WIDTH} ${bottom + 36}" role="img" font-family="Helvetica, Arial, sans-serif">
<title>${title}</title>
<rect width="${WIDTH}" height="${bottom + 36}" rx="8" fill="${COLORS.paper}"/>
${[
  label(24, 32, title, { size: 17, weight: 'bold' }),
  label(24, 52, setting, { fill: COLORS.faint }),
  label(WIDTH - 110, TOP - 4, 'Ansible', { ...faint, weight: 'bold' }),
  label(WIDTH - 24, TOP - 4, 'runbook', { anchor: 'end', weight: 'bold' }),
  ...grid,
  ...drawn,
].join('\n')}
</svg>
`;
}
