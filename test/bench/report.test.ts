import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chartOf } from '../../bench/report/chart.mjs';
import { readResults, saveParts } from '../../bench/report/results.mjs';
import { sectionsOf, withSections } from '../../bench/report/tables.mjs';
import { ROOT } from '../support/command.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const results = JSON.parse(read('bench/results.json'));

const { machine } = results['hand-off'];
const run = (size, wall) => ({ size, wall, cpu: wall, memory: 50, requests: size, runs: 1 });
const walls = (size, times) => Object.fromEntries(Object.entries(times).map(([name, wall]) => [name, run(size, wall)]));
const part = (workload, first, second?) => ({
  machine,
  rows: [{ workload, pass: 'first', ...first }, ...(second ? [{ workload, pass: 'second', ...second }] : [])],
});

test('the page and its chart show the saved results', () => {
  const page = read('docs/performance.md');
  for (const section of Object.values(sectionsOf(results))) expect(page).toContain(section);
  expect(withSections(page, results)).toBe(page);
  expect(read('docs/performance.svg')).toBe(chartOf(results));
});

test('a time from fewer objects is scaled and called an estimate, and a missed target is marked', () => {
  const row = { runbook: run(199, 0.8), floor: run(199, 0.5), ansible: run(9, 10) };
  const { ansible, floor } = sectionsOf({ 'loopback loop': part('loop', row) });
  expect(ansible).toMatch(/about 200 s \| +0\.80 s \| +about 250× \| +200× \| +yes/);
  expect(floor).toMatch(/1\.60× \| +1× \| +\*\*no\*\*/);
});

describe('the targets of the far cluster', () => {
  const targets = (name, ...rows) =>
    sectionsOf({ [`far ${name}`]: part(name, rows[0], rows[1]) })
      ['far-targets'].split('\n')
      .slice(2);

  test('install.yml is held against the fastest peer of the same pass', () => {
    const first = walls(1, { runbook: 5, parallel: 2, kubectl: 14, serverSide: 7, helm: 5 });
    const second = walls(1, { runbook: 1, kubectl: 11, serverSide: 7, helm: 13 });
    expect(targets('install', first, second)).toEqual([
      expect.stringMatching(/second run .* 7\.0×, against 7\.00 s for kubectl apply --server-side .* yes/),
      expect.stringMatching(/--parallel 16 .* 2\.50×, against 5\.00 s for helm .* \*\*no\*\*/),
    ]);
  });

  test('there is no verdict while a peer is missing', () => {
    const first = walls(1, { runbook: 5, parallel: 1, kubectl: 14, serverSide: 7 });
    expect(targets('install', first)).toEqual([expect.stringContaining('not measured')]);
  });

  test('both runs of loop.yml are held against first runs of the floor', () => {
    const first = walls(200, { runbook: 10, parallel: 1.6, floor: 20, parallelFloor: 1 });
    expect(targets('loop', first, walls(200, { runbook: 0.9, floor: 9 }))).toEqual([
      expect.stringMatching(/0\.50× its 20\.0 s .* yes/),
      expect.stringMatching(/second run .* 0\.90× its 1\.00 s .* yes/),
      expect.stringMatching(/--parallel 16 .* 1\.60× its 1\.00 s .* \*\*no\*\*/),
    ]);
  });

  test.each([
    [4.9, 'yes'],
    [5, '**no**'],
  ])('rollouts.yml in %d s: %s', (parallel, met) => {
    expect(targets('rollouts', walls(10, { runbook: 30, parallel }))).toEqual([expect.stringContaining(met)]);
  });
});

test('growth is shown only against a usual size that was measured beside it', () => {
  const tenfold = run(2000, 13);
  const loopback = { 'loopback loop': part('loop', { runbook: run(200, 2) }) };
  expect(sectionsOf({ ...loopback, 'growth loop': part('loop', { tenfold }) }).growth).toBe('');
  const { growth } = sectionsOf({ ...loopback, 'growth loop': part('loop', { usual: run(200, 1), tenfold }) });
  expect(growth).toMatch(/13× \| 12× \| \*\*no\*\*/);
});

test('a table from two machines says which part is from which', () => {
  const other = { ...part('stack', { runbook: run(1, 3) }), machine: { ...machine, processor: 'Other' } };
  const { far } = sectionsOf({
    'far install': part('install', walls(1, { runbook: 5, parallel: 1 })),
    'far stack': other,
  });
  expect(far).toMatch(/\(`far stack`\) .* cores of Other/);
  expect(far).toMatch(/\(`far install`\) .* cores of (?!Other)/);
});

describe('saving', () => {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  test('replaces the measured parts and keeps the others', () => {
    const file = join(folder, 'results.json');
    const stack = part('stack', { runbook: run(1, 3) });
    saveParts(file, results);
    saveParts(file, { 'loopback stack': stack });
    expect(readResults(file)).toEqual({ ...results, 'loopback stack': stack });
  });

  test('leaves a file of something else alone', () => {
    const file = join(folder, 'package.json');
    writeFileSync(file, '{"name": "shop"}');
    expect(() => saveParts(file, results)).toThrow('holds no results of this benchmark');
    expect(readFileSync(file, 'utf8')).toBe('{"name": "shop"}');
  });
});
