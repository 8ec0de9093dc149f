import fc from 'fast-check';
import { RunbookError } from '../../src/data/errors.ts';
import { toJson } from '../../src/data/plain.ts';
import { assign, parseAssignments, parseSetValue } from '../../src/modules/kubernetes/helm/assignments.ts';

const valuesOf = (text: string, convert?) => toJson(parseAssignments(text, convert).reduce(assign, new Map()));
const textOf = (limits = {}) => fc.string({ unit: fc.constantFrom(...'a1=,.[]{}\\" \n'), ...limits });

test('escaped text comes back as it was', () => {
  const escaped = (text) => text.replace(/\W/g, '\\$&');
  const property = fc.property(textOf({ minLength: 1 }), textOf(), (name, value) => {
    expect(valuesOf(`x.${escaped(name)}=${escaped(value)},y=`, String)).toEqual({ x: { [name]: value }, y: '' });
  });
  fc.assert(property, { seed: 1 });
});

test('any text gives values or a clear error', () => {
  const property = fc.property(textOf(), fc.constantFrom(parseSetValue, undefined), (text, convert) => {
    try {
      valuesOf(`a${text}`, convert);
    } catch (error) {
      expect(error).toBeInstanceOf(RunbookError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(['a', 'a=1,b', 'a={1', 'a[x]=1', 'a[99999]=1', 'a..b=1'])('%s is refused', (text) => {
  expect(() => valuesOf(text, parseSetValue)).toThrow(/^set_values: expected/);
});
