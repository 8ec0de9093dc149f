import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath, isDirectory, isFile, readBytes, readSource } from '../../src/data/files.ts';
import { LIMITS } from '../../src/data/limits.ts';
import { errorOf, folderWith } from './support.ts';

const folder = folderWith({ marked: '\ufeffé', wide: Buffer.from('\ufeffa', 'utf16le'), huge: '' });
truncateSync(join(folder, 'huge'), LIMITS.fileBytes + 1);

test('a BOM is dropped from text, and kept in bytes', () => {
  const name = join(folder, 'marked');
  expect(readSource(name)).toEqual({ name, text: 'é' });
  expect(readBytes(name)).toHaveLength(5);
});

test.each([
  ['missing', 'not-found', 'no such file'],
  ['.', 'not-found', 'is a folder'],
  ['wide', 'syntax', 'not UTF-8'],
  ['huge', 'limit', '32 MiB'],
])('reading %s is refused', (name, code, reason) => {
  expect(errorOf(() => readSource(join(folder, name)))).toMatchObject({
    code,
    message: expect.stringContaining(reason),
  });
});

test('a missing file gets the name of a similar one, which is never its own', () => {
  symlinkSync('nowhere', join(folder, 'broken-link'));
  const hints = ['maked', 'broken-link', 'absent/marked'].map(
    (name) => errorOf(() => readBytes(join(folder, name))).hint,
  );
  expect(hints).toEqual(['did you mean `marked`?', undefined, undefined]);
});

test('a device with no end meets the limit', () => expect(errorOf(() => readBytes('/dev/zero')).code).toBe('limit'));

test('asking what a path is never throws', () => {
  const kinds = ['.', 'marked', 'marked/below', 'a\0'].map((name) =>
    [isFile, isDirectory].map((is) => is(join(folder, name))),
  );
  expect(kinds).toEqual([
    [false, true],
    [true, false],
    [false, false],
    [false, false],
  ]);
});

test.each([
  ['~', '/home/me'],
  ['~/a/~', '/home/me/a/~'],
  ['~no-such-user/a', '~no-such-user/a'],
  ['$A/${A}x/$Ax/$constructor', '1/1x/$Ax/$constructor'],
])('%s expands', (text, expected) => expect(expandPath(text, { HOME: '/home/me/', A: '1' })).toBe(expected));
