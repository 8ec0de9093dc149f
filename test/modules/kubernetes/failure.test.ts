import fc from 'fast-check';
import { withoutEchoes } from '../../../src/modules/kubernetes/failure.ts';

const long = fc.record({ padding: fc.constant('x'.repeat(120)), content: fc.jsonValue(), text: fc.string() });

test('a long value goes and its cause stays, whatever quotes and brackets the value holds', () => {
  const spellings = [
    (value) => JSON.stringify(value),
    (value) => JSON.stringify([value]),
    (value) => JSON.stringify(JSON.stringify(value)),
    // Older servers print Go's types.
    (value) => `core.PodTemplateSpec${JSON.stringify(value)}`,
  ];
  const property = fc.property(long, fc.constantFrom(...spellings), (value, spell) => {
    const message = `[a: Invalid value: ${spell(value)}: is immutable, b: Invalid value: "c": is {bad}]`;
    expect(withoutEchoes(message)).toBe('[a: Invalid value: is immutable, b: Invalid value: "c": is {bad}]');
  });
  fc.assert(property, { seed: 20240611, numRuns: 200 });
});

test('a value that never ends is left as it is', () => {
  const message = `a: Invalid value: {"b": "${'c'.repeat(200)}`;
  expect(withoutEchoes(message)).toBe(message);
});
