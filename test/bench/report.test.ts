import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartOf } from '../../bench/report/chart.mjs';
import { sectionsOf } from '../../bench/report/tables.mjs';
import { ROOT } from '../support/command.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const results = JSON.parse(read('bench/results.json'));

test('the page and its chart show the saved results', () => {
  for (const section of Object.values(sectionsOf(results))) expect(read('docs/performance.md')).toContain(section);
  expect(read('docs/performance.svg')).toBe(chartOf(results));
});

test('a time from fewer objects is scaled and called an estimate, and a missed target is marked', () => {
  const run = (size, wall) => ({ size, wall, cpu: wall, memory: 50, requests: size, runs: 1 });
  const row = { workload: 'loop', pass: 'first', runbook: run(199, 0.8), floor: run(199, 0.5), ansible: run(9, 10) };
  const { ansible, floor } = sectionsOf({ ...results, rows: [row], growth: [] });
  expect(ansible).toMatch(/about 200 s \| +0\.80 s \| +about 250× \| +200× \| +yes/);
  expect(floor).toMatch(/1\.60× \| +1\.3× \| +\*\*no\*\*/);
});
