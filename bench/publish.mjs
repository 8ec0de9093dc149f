// Writes the tables in docs/performance.md, and its chart, from bench/results.json.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartOf } from './report/chart.mjs';
import { readResults } from './report/results.mjs';
import { withSections } from './report/tables.mjs';

const at = (path) => join(import.meta.dirname, '..', path);
const results = readResults(at('bench/results.json'));

writeFileSync(at('docs/performance.md'), withSections(readFileSync(at('docs/performance.md'), 'utf8'), results));
writeFileSync(at('docs/performance.svg'), chartOf(results));
