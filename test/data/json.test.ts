import fc from 'fast-check';
import { dumpJson, loadJson, parseJson, stringifyJson } from '../../src/data/json.ts';
import { repr } from '../../src/data/python.ts';
import { anyValue, errorOf, SEEDED } from './support.ts';

test("loading keeps Python's distinctions", () => {
  const value = loadJson('{"b": 1.0, "2": 1e3, "__proto__": 12345678901234567890, "n": [-0, NaN, -Infinity]}');
  expect(repr(value)).toBe("{'b': 1.0, '2': 1000.0, '__proto__': 12345678901234567890, 'n': [0, nan, -inf]}");
});

test.each([
  ['', 1, /expected a value/],
  ['[1,]', 4, /expected a value/],
  ["{'a': 1}", 2, /double quotes/],
  ['{"a" 1}', 6, /`:`/],
  ['[1 2]', 4, /`,` or `]`/],
  ['["a\\', 2, /never closed/],
  ['["\\q"]', 2, /bad escape/],
  ['01', 2, /more text/],
])('%j is refused at column %i', (text, column, message) => {
  for (const read of [loadJson, parseJson]) {
    const error = errorOf(() => read(text));
    expect(error.message).toMatch(message);
    expect(error.origin.column).toBe(column);
  }
});

test.each([
  [{}, '{"b": [1.0, {}], "a": "\\u00e9"}'],
  [{ sortKeys: true, ensureAscii: false, separators: [',', ':'] }, '{"a":"é","b":[1.0,{}]}'],
  [{ indent: 1 }, '{\n "b": [\n  1.0,\n  {}\n ],\n "a": "\\u00e9"\n}'],
  [{ indent: 0 }, '{\n"b": [\n1.0,\n{}\n],\n"a": "\\u00e9"\n}'],
])('dumping with %j', (options, expected) => {
  expect(dumpJson(loadJson('{"b": [1.0, {}], "a": "é"}'), options)).toBe(expected);
});

test('keys that are not text are spelled as JSON spells them', () => {
  expect(
    dumpJson(
      new Map([
        [1, 1],
        [true, 2],
        [null, 3],
      ]),
    ),
  ).toBe('{"1": 1, "true": 2, "null": 3}');
});

test('output has a limit', () => {
  expect(errorOf(() => dumpJson(Array(100).fill('x'.repeat(1_000_000)))).code).toBe('limit');
});

test('what is dumped loads back the same', () => {
  fc.assert(
    fc.property(anyValue, (value) => repr(loadJson(dumpJson(value))) === repr(value)),
    SEEDED,
  );
});

test('the wire keeps large integers exact', () => {
  const text = '{"big":[9007199254740993,-9007199254740993],"safe":9007199254740991,"text":":12345678901234567"}';
  expect(parseJson(text)).toEqual({
    big: [9007199254740993n, -9007199254740993n],
    safe: 2 ** 53 - 1,
    text: ':12345678901234567',
  });
  expect(stringifyJson({ ...parseJson(text), absent: undefined })).toBe(text);
});
