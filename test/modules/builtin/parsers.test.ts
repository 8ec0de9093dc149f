import { execFileSync } from 'node:child_process';
import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { applyMode, modeProblems } from '../../../src/modules/builtin/files/mode.ts';
import { csvRows } from '../../../src/modules/builtin/lookups/tables.ts';
import { wildcard } from '../../../src/system/wildcards.ts';
import { scratchFolder } from '../../support/play.ts';

const textOf = (alphabet: string, limits = {}) => fc.string({ unit: fc.constantFrom(...alphabet), ...limits });

test('symbolic modes give what chmod gives', () => {
  const path = join(scratchFolder({ file: '' }), 'file');
  const action = fc.tuple(
    fc.constantFrom(...'+-='),
    fc.oneof(textOf('rwx', { maxLength: 3 }), fc.constantFrom(...'ugo')),
  );
  const clause = fc.tuple(
    textOf('ugoa', { minLength: 1, maxLength: 2 }),
    fc.array(action, { minLength: 1, maxLength: 2 }),
  );
  const property = fc.property(fc.nat(0o777), fc.array(clause, { minLength: 1, maxLength: 3 }), (before, clauses) => {
    const mode = clauses.map((each) => each.flat(2).join('')).join();
    chmodSync(path, before);
    execFileSync('chmod', [mode, path]);
    expect([modeProblems(mode), applyMode(mode, before, false)]).toEqual([[], statSync(path).mode & 0o7777]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['*.yml', 'a.b.yml', true],
  ['a?c', 'a😀c', true],
  ['[!a-c]', 'b', false],
  ['[]-]', ']', true],
  ['[!]]', 'x', true],
  ['[^a]', '^', true],
  ['[z-a]', 'm', false],
  ['a[', 'a[', true],
  ['[]', '[]', true],
  ['{a,b}', 'a', false],
  ['(a|b)+\\', '(a|b)+\\', true],
])('the wildcard %s against %s is %s', (pattern, name, matches) => {
  expect(wildcard(pattern).test(name)).toBe(matches);
});

test('any text is a wildcard, and matches itself once its special characters are bracketed', () => {
  const property = fc.property(textOf('[]!^-*?\\a.é'), (text) => {
    wildcard(text);
    return wildcard(text.replace(/[*?[]/g, '[$&]')).test(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('CSV reads back what was quoted', () => {
  const rows = fc.array(fc.array(textOf('a,;"\n ]'), { minLength: 2 }));
  const property = fc.property(rows, fc.constantFrom(...',;]'), (table, delimiter) => {
    const quoted = (field) => (/[,;"\n\]]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
    expect(csvRows(table.map((row) => row.map(quoted).join(delimiter)).join('\n'), delimiter)).toEqual(table);
  });
  fc.assert(property, { seed: 1 });
});
