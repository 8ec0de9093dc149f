import fc from 'fast-check';
import { RunbookError } from '../../src/data/errors.ts';
import { repr } from '../../src/data/python.ts';
import { inspectCondition, inspectTemplate } from '../../src/template/inspect.ts';
import { scalar, setUp } from './host.ts';

const settings = { seed: 20, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) };
const vars =
  '{n: 3, s: a😀b, l: [1, "{{ n }}"], d: {a: "{{ s }}", b: [], bad: "{{ nope }}"}, self_made: "{{ self_made }}"}';

const words = (text) => fc.constantFrom(...text.split(' '));

const soup = fc
  .array(
    fc.oneof(
      words('{{ }} {% %} {# #} {{- -}} {%- -%} +%} ( ) [ ] { } , : . | = == ~ + - * ** / % \' " \\ \n \r\n #jinja2:'),
      words('if else elif endif for in endfor set endset macro endmacro call endcall raw endraw block endblock'),
      words("with endwith filter endfilter include extends import from as not is and or n s l d 1 0x 1e9 'a' default"),
      fc.string({ unit: 'binary', maxLength: 3 }),
    ),
    { maxLength: 30 },
  )
  .chain((parts) => fc.constantFrom(parts.join(' '), parts.join(''), `{{ ${parts.join(' ')} }}`));

const atoms = words(
  "n s l d d.bad nope self_made omit none true 0 -1 2.5 1e999 99999999999999999999 '' 'a' '%s' '{}' [] {} () now() x",
);
const operators = words('+ - * / // % ** ~ == < in and or');
const methods = words(
  'split rsplit strip find count center zfill replace format join translate maketrans expandtabs startswith partition ' +
    'append extend insert pop remove sort index update setdefault get items popitem fromkeys __lshift__ strftime fromtimestamp',
);

const { template } = fc.letrec((tie) => {
  const shaped = (shape, ...parts) => fc.tuple(...parts).map((values) => shape(...values));
  const [e, t] = [tie('expression'), tie('template')];
  const args = fc.array(e, { maxLength: 3 });
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      atoms,
      shaped((a, operator, b) => `(${a} ${operator} ${b})`, e, operators, e),
      shaped((a, name, given) => `(${a}).${name}(${given})`, e, methods, args),
      shaped((name, given) => `${name}(${given})`, words('range dict namespace cycler joiner undef now lookup'), args),
      shaped((a, b) => `(${a})[${b}]`, e, e),
      shaped((a, b, c) => `(${a})[${b}::${c}]`, e, e, e),
      shaped((a, b) => `[-${a}, {${b}: ${a} if ${b}}]`, e, e),
    ),
    template: fc.oneof(
      { maxDepth: 2 },
      shaped((a) => `{{ ${a} }}`, e),
      shaped((a, body) => `{% set x = ${a} %}${body}.`, e, t),
      shaped((a, body) => `{% for x in ${a} %}${body}{% endfor %}`, e, t),
      shaped((a, body) => `{% macro m(x) %}${body}{% endmacro %}{{ m(${a}) }}`, e, t),
    ),
  };
});

async function expectValueOrLocatedError(step) {
  try {
    await step();
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    expect(error.origin.offset).toBeLessThanOrEqual(error.origin.source.text.length);
  }
}

test.each([
  ['any text', soup],
  ['any well-formed template', template],
])('%s gives a value or a located error', async (_, texts) => {
  const property = fc.asyncProperty(texts, fc.boolean(), async (text, native) => {
    const { render, templar } = setUp({ vars, native });
    await expectValueOrLocatedError(() => render(text));
    await expectValueOrLocatedError(() => templar.isTrue(scalar(text)));
    for (const { error } of [inspectTemplate(text), inspectTemplate(text, {}), inspectCondition(text)]) {
      expect(error?.offset ?? 0).toBeLessThanOrEqual(text.length);
    }
  });
  await fc.assert(property, settings);
});

test('a well-formed template has no syntax error', () => {
  fc.assert(
    fc.property(template, (text) => inspectTemplate(text).error === undefined),
    settings,
  );
});

test('a printed value reads back as itself, in a template file and as a text-valued result', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.constantFrom(null, true, false, 0.5, -1e-7, 2n ** 70n), fc.integer(), fc.string({ unit: 'binary' })),
      fc.array(tie('value')),
      fc.array(fc.tuple(fc.string(), tie('value'))).map((entries) => new Map(entries)),
    ),
  }));
  const property = fc.property(value, (item) => {
    const printed = repr([item]);
    const file = { name: 'printed.j2', text: `{{ ${printed} }}` };
    expect(setUp().templar.renderFile(file, { searchPath: [] })).toEqual([item]);
    expect(setUp({ native: false, data: { printed } }).render('{{ printed }}')).toEqual([item]);
  });
  fc.assert(property, { ...settings, numRuns: settings.numRuns / 5 });
});
