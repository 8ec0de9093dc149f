// How rows are named and numbers are written, in the tables and the chart alike.
const NAMES = {
  selector: () => 'selector.yml',
  stack: () => 'stack.yml',
  loop: (size) => `loop.yml, ${whole(size)} objects`,
  install: () => 'install.yml, 84 objects',
  rollouts: (size) => `rollouts.yml, ${whole(size)} Deployments`,
  query: (size) => `query.yml, ${whole(size)} objects`,
  engine: (size) => `engine.yml, ${whole(4 * size)} tasks`,
  awx: () => 'awx-operator',
};

export const whole = (number) => Math.round(number).toLocaleString('en-US');
export const rounded = (number) => (number >= 100 ? whole(number) : number.toPrecision(number < 1 ? 2 : 3));
export const seconds = (number) => `${rounded(number)} s`;
export const times = (ratio) => `${ratio >= 10 ? whole(ratio) : ratio.toFixed(ratio < 3 ? 2 : 1)}×`;

export const nameOf = (row, runner = 'runbook') =>
  NAMES[row.workload]((row[runner] ?? row.runbook).size) +
  (row.pass === 'second' ? ', second run' : '') +
  (runner === 'parallel' ? ', --parallel 16' : '');

export const isEstimate = ({ runbook, ansible }) => ansible.size !== runbook.size;

/** Where Ansible had fewer objects, its time is scaled by module calls: one an object, and one for the namespace. */
export const ansibleTime = ({ runbook, ansible }, figure) =>
  (ansible[figure] * (runbook.size + 1)) / (ansible.size + 1);

export const speedUp = (row, figure, runner = 'runbook') => ansibleTime(row, figure) / row[runner][figure];
