import { Origin } from '../../src/data/origin.ts';
import { toValue } from '../../src/data/plain.ts';
import { createReporter } from '../../src/report/index.ts';

const source = { name: '/project/site.yml', text: '- hosts: all\n  tasks:\n    - fail: msg=hunter2\n' };
export const origin = new Origin(source, source.text.indexOf('fail'));

export const taskInfo = (name, more = {}) => ({ id: 1, name, action: name, origin, handler: false, depth: 0, ...more });

const outcome = (task, status, values, more) => ({
  task,
  host: 'h1',
  status,
  result: toValue(values),
  show: false,
  changes: [],
  problem: status === 'failed' ? { code: 'failed', message: values.msg ?? '', origin } : undefined,
  ...more,
});

export const result = (task, status, values = {}, more = {}) => ({
  type: 'result',
  ignored: false,
  looped: false,
  silent: false,
  ...outcome(task, status, values, more),
});

export const item = (task, status, label, values = {}, more = {}) => ({
  type: 'item',
  label: toValue(label),
  index: 0,
  total: 1,
  ...outcome(task, status, values, more),
});

const ZEROS = { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 };

export const recap = (hosts) => ({
  type: 'recap',
  hosts: new Map(Object.entries(hosts).map(([host, counts]) => [host, { ...ZEROS, ...counts }])),
});

export async function open(format, { terminal, ...options } = {}) {
  const written = { stdout: '', stderr: '' };
  const output = (name) => ({ write: (text) => (written[name] += text), ...terminal });
  const reporter = await createReporter(format, {
    stdout: output('stdout'),
    stderr: output('stderr'),
    color: false,
    verbosity: 0,
    displayOkHosts: true,
    displaySkippedHosts: true,
    cwd: '/project',
    ...options,
  });
  return { reporter, written };
}

export async function report(format, events, options = {}) {
  const { reporter, written } = await open(format, options);
  for (const event of events) reporter.onEvent(event);
  await reporter.close();
  return written;
}
