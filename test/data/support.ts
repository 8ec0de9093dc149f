import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { RunbookError } from '../../src/data/errors.ts';
import { float, int } from '../../src/data/value.ts';

export const SEEDED = { seed: 1, numRuns: 500 };

/** The `RunbookError` that a step throws. */
export function errorOf(step) {
  try {
    step();
  } catch (error) {
    if (error instanceof RunbookError) return error;
    throw error;
  }
  throw new Error('expected an error');
}

const folders = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true });
});

/** A new folder, with a space in its name, that holds these files. Those that start with `#!` are executable. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'runbook data ')));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** Text made of these pieces. */
export const textOf = (pieces, maxLength = 10) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });

const text = fc.oneof(
  textOf([...' \n\t\r\'"\\-?:,[]{}#é😀\x85\u2028', 'word ', ': ', 'yes', '1', '0', '.', '~', '<<', '---'], 30),
  textOf(['word ', 'a', '\n'], 40),
  fc.string({ unit: 'binary', maxLength: 4 }),
);

export const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), fc.bigInt().map(int), fc.double().map(float)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
}));
