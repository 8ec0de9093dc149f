import { failure, setUp, yaml } from './host.ts';

const vars = `
replicas: 3
labels: {app: web}
broken: "x-{{ replicass }}"
circular: "{{ circular }}"
`;

test.each([
  ['{{ replicass }}', 'undefined', "'replicass' is undefined", 4, 'did you mean `replicas`?'],
  ['{{ labels.ap | upper }}', 'undefined', "object of type 'dict' has no attribute 'ap'", 11, 'did you mean `app`?'],
  ['{{ [1][3] }}', 'undefined', "object of type 'list' has no attribute 3", 8, undefined],
  ['{{ 1 | defualt }}', 'unsupported', "No filter named 'defualt'.", 8, 'did you mean `default`?'],
  ['{{ 1 is defind }}', 'unsupported', "No test named 'defind'.", 9, 'did you mean `defined`?'],
  ['{{ 1 | defined }}', 'unsupported', "No filter named 'defined'.", 8, '`is defined`'],
  ["{{ 1 + 2 + '3' }}", 'template', "for +: 'int' and 'str'", 10, '`| int`'],
  ['a {{ 1 / 0 }}', 'template', 'division by zero', 8, undefined],
  ['{{ 1 | length }}', 'template', "The filter 'length' failed", 8, undefined],
  ['{{ labels.items }}', 'template', 'not a value', 4, "['items']"],
  ["{{ undef('set the region') }}", 'undefined', 'set the region', 4, undefined],
  ['{{ 1 + }}', 'template-syntax', "expected an expression, got '}}'", 8, undefined],
  ['a {{ replicas', 'template-syntax', "expected '}}'", 3, undefined],
  ['{{ 1 + {{ replicas }} }}', 'template-syntax', "expected ':'", 20, 'braces do not nest'],
  ['{% if 1 %}{% endfi %}', 'template-syntax', "unknown tag 'endfi'", 14, 'did you mean `endif`?'],
  ['a{% for x in [] %}', 'template-syntax', "missing 'endfor'", 5, undefined],
  ["#jinja2:line_statement_prefix:'%'\n", 'template-syntax', 'line_statement_prefix', 9, undefined],
])('%s', async (text, code, message, column, hint) => {
  const error = await failure(() => setUp({ vars }).render(text));
  expect(error).toMatchObject({
    code,
    message: expect.stringContaining(message),
    hint: hint && expect.stringContaining(hint),
  });
  expect(error.origin.column).toBe(column);
});

test.each([
  ['broken', 'vars.yml:4:15'],
  ['circular', 'vars.yml:5:12'],
])('an error in the variable %s points at its definition', async (name, place) => {
  const error = await failure(() => setUp({ vars }).render(`{{ ${name} | upper }}`));
  expect(String(error.origin)).toBe(place);
});

test('an error points into a block scalar, also after a lookup that waits', async () => {
  const node = yaml("script: |\n  {{ lookup('later', 1) }}\n  echo {{ 1 // 0 }}\n");
  expect(String((await failure(() => setUp().templar.render(node))).origin)).toBe('vars.yml:3:13');
});

test('equal texts share a compiled form, but not a place', async () => {
  const { templar } = setUp();
  const errors = await Promise.all(
    yaml('- "{{ x }}"\n- "{{ x }}"').items.map((item) => failure(() => templar.render(item))),
  );
  expect(errors.map(({ origin }) => origin.line)).toEqual([1, 2]);
});

test.each([
  "{{ 'a' * 10 ** 10 }}",
  '{{ [1] * 10 ** 10 }}',
  '{{ range(10 ** 10) }}',
  '{{ [[1] * 10 ** 5] * 10 ** 5 }}',
  '{% set ns = namespace(l=[]) %}{% for n in range(99) %}{% set ns.l = [ns.l, ns.l] %}{% endfor %}',
  '{{ 9 ** 999999999 }}',
  "{{ 'a'.ljust(10 ** 10) }}",
  "{{ ('a' * 10 ** 5).replace('a', 'a' * 10 ** 5) }}",
  "{% for n in range(1000) %}{{ 'a' * 10 ** 6 }}{% endfor %}",
  "{% set ns = namespace(s='a') %}{% for n in range(99) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}",
  '{% set l = [1] %}{% for n in range(99) %}{{ l.extend(l) }}{% endfor %}',
  '{% set l = [] %}{{ l.append(l) }}{{ l }}',
  '{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}',
  "{% macro m() %}{{ lookup('later', 1) }}{{ m() }}{% endmacro %}{{ m() | default }}",
  '{% for n in [1] recursive %}{{ loop([1]) }}{% endfor %}',
])('%s passes a limit', async (text) => {
  expect(await failure(() => setUp().render(text))).toMatchObject({ code: 'limit' });
});

test.each([
  `{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`,
  `{{ 1${' + 1'.repeat(50_000)} }}`,
  '{% if 1 %}'.repeat(5000),
])('absurd nesting is a syntax error (%#)', async (text) => {
  expect(await failure(() => setUp().render(text))).toMatchObject({ code: 'template-syntax' });
});

test('nothing of JavaScript can be reached', () => {
  const { render } = setUp({ vars });
  const owners = ["''", '[]', '{}', '(1)', 'labels', 'now()', 'range', "''.upper", 'namespace()', 'omit', 'cycler(1)'];
  const names = ['constructor', '__proto__', 'prototype', 'toString', 'length', 'invoke', 'attributes', 'fields'];
  const probes = owners.flatMap((owner) => names.flatMap((name) => [`${owner}.${name}`, `${owner}['${name}']`]));
  const all = [...probes, 'process', 'globalThis', 'constructor', '__proto__'];
  expect(all.filter((probe) => render(`{{ ${probe} is defined }}`))).toEqual([]);
});
