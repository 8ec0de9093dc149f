import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { loadJson } from '../../src/data/json.ts';
import { repr } from '../../src/data/python.ts';
import { loadYamlDocuments } from '../../src/data/yaml/read.ts';
import { dumpYaml } from '../../src/data/yaml/write.ts';
import { anyValue, errorOf, SEEDED } from './support.ts';

const written = JSON.parse(readFileSync(new URL('fixtures/written-by-ansible.json', import.meta.url), 'utf8'));

test.each(written)('%s with %j is written as Ansible writes it', (json, options, expected) => {
  expect(dumpYaml(loadJson(json), options)).toBe(expected);
});

test('dates, and keys that are not text, keep their types', () => {
  const text = 'b: 2024-01-02\n1: 2024-01-02 03:04:05+01:00\nnull: true\n';
  expect(dumpYaml(loadYamlDocuments(text)[0], { flowStyle: false })).toBe(text);
});

test('what is written reads back the same', () => {
  const options = fc.record({
    indent: fc.integer({ min: 2, max: 6 }),
    width: fc.constantFrom(20, 80),
    flowStyle: fc.constantFrom(true, false, null),
    allowUnicode: fc.boolean(),
    explicitStart: fc.boolean(),
    sortKeys: fc.constant(false),
  });
  // For libyaml, U+2028 is a line break. The reader follows YAML 1.2 there.
  const value = anyValue.filter((sample) => !repr(sample).includes('\\u2028'));
  const roundTrip = (sample, chosen) => {
    expect(repr(loadYamlDocuments(dumpYaml(sample, chosen)))).toBe(repr([sample]));
  };
  fc.assert(fc.property(value, options, roundTrip), SEEDED);
});

test('output has a limit', () => {
  expect(errorOf(() => dumpYaml(Array(100).fill('x'.repeat(1_000_000)))).code).toBe('limit');
});
