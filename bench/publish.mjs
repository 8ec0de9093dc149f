// Writes the tables in docs/performance.md, and its chart, from bench/results.json.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartOf } from './report/chart.mjs';
import { sectionsOf } from './report/tables.mjs';

const at = (path) => join(import.meta.dirname, '..', path);
const results = JSON.parse(readFileSync(at('bench/results.json'), 'utf8'));

let page = readFileSync(at('docs/performance.md'), 'utf8');
for (const [name, section] of Object.entries(sectionsOf(results))) {
  const between = new RegExp(`(?<=<!-- ${name} -->\n).*?(?=<!-- /${name} -->)`, 's');
  if (!section)
    throw new Error(`bench/results.json has nothing for the table \`${name}\`: it must be from a whole run`);
  if (!between.test(page)) throw new Error(`docs/performance.md has no markers for \`${name}\``);
  page = page.replace(between, () => `\n${section}\n\n`);
}
writeFileSync(at('docs/performance.md'), page);
writeFileSync(at('docs/performance.svg'), chartOf(results));
