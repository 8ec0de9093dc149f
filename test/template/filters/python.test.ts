import fc from 'fast-check';
import { RunbookError } from '../../../src/data/errors.ts';
import { equals } from '../../../src/data/python.ts';
import { float } from '../../../src/data/value.ts';
import { bytesToText, textToBytes } from '../../../src/template/python/bytes.ts';
import { fingerprint } from '../../../src/template/python/collections.ts';
import { braceFormat, percentFormat } from '../../../src/template/python/format.ts';
import { compilePattern, escapePattern } from '../../../src/template/python/regex.ts';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 500 });
const madeOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((chosen) => chosen.join(''));

function failsCleanlyIfAtAll(step) {
  try {
    step();
  } catch (error) {
    expect(error).toBeInstanceOf(RunbookError);
  }
}

test('any bytes survive being text', () => {
  const chunk = fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.string({ unit: 'binary', maxLength: 2 }).map(Buffer.from));
  holds(
    fc.array(chunk).map((chunks) => Buffer.concat(chunks)),
    (bytes) => textToBytes(bytesToText(bytes)).equals(bytes),
  );
});

test('escaped text matches itself, also in verbose mode', () => {
  holds(fc.string({ unit: 'binary-ascii' }), fc.constantFrom('', '(?x)'), (text, flags) =>
    compilePattern(flags + escapePattern(text), { anchor: 'both' }).test(text),
  );
});

test('a pattern finds what JavaScript finds, with the same groups', async () => {
  const pieces = ['a', 'b', '.', '😀', 'a*', 'b?', '(a)', '(b)?', '(?P<n>a|)', '(?:a|b)+', '(?=(.))', '(a)\\1', '|'];
  const property = fc.asyncProperty(madeOf(...pieces), madeOf('a', 'b', '😀'), async (pattern, text) => {
    fc.pre(pattern.split('?P').length <= 2);
    const compiled = compilePattern(pattern);
    const found = Array.from(await compiled.findAll(text), (each) => [each.span()[0], each.group(), ...each.groups()]);
    const native = text.matchAll(new RegExp(compiled.regex, 'gu'));
    expect(found).toEqual(Array.from(native, (each) => [each.index, ...each.map((group) => group ?? null)]));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any pattern compiles, or is refused with a message', () => {
  holds(madeOf(...'()[]{}\\^$.|?*+-,1aPwb<>=!:#ix', '(?'), (pattern) =>
    failsCleanlyIfAtAll(() => compilePattern(pattern)),
  );
});

test('any format string gives text, or is refused with a message', () => {
  const value = fc.constantFrom('a', 1, -1.5, null, 2n ** 70n, Number.NaN, float(0), [1]);
  holds(madeOf(...'%%{{}}:.*-+#019,<=!sdfgxcr'), value, (format, given) => {
    failsCleanlyIfAtAll(() => percentFormat(format, [given]));
    failsCleanlyIfAtAll(() => braceFormat(format, [given], new Map()));
  });
});

test('seventeen digits bring any float back', () => {
  holds(fc.double({ noNaN: true, noDefaultInfinity: true }), (x) => Number(percentFormat('%.17g', [float(x)])) === x);
});

test('fingerprints agree with equality', () => {
  const scalar = fc.constantFrom(null, true, false, 0, 1, float(1), 1.5, '1', 'None', '', '","');
  const value = fc.oneof(
    scalar,
    fc.array(scalar, { maxLength: 2 }),
    fc.array(fc.tuple(fc.constantFrom('a', 'b'), scalar), { maxLength: 2 }).map((pairs) => new Map(pairs)),
  );
  holds(value, value, (left, right) => (fingerprint(left) === fingerprint(right)) === equals(left, right));
});
