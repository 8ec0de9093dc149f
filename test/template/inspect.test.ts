import { builtinNames, hasBuiltin, inspectCondition, inspectTemplate } from '../../src/template/inspect.ts';
import { isTemplate } from '../../src/template/templar.ts';

test.each([
  ['{{ 1 | f }}', true],
  ['{{ true or 1 | f }}', true],
  ['{% if 1 | f %}{% endif %}', true],
  ['{{ 1 if 1 is f }}', true],
  ['{% for x in [] %}{{ 1 | f }}{% endfor %}', true],
  ['{% if false %}{% for x in [] %}{{ 1 | f }}{% endfor %}{% endif %}', true],
  ['{% if false %}{{ 1 | f }}{% endif %}', false],
  ['{% if true %}{% elif 1 | f %}{% endif %}', false],
  ['{% if true or 1 | f %}{% endif %}', false],
  ['{{ 1 | f if false }}', false],
  ['{% for x in [] %}{% if x %}{{ 1 | f }}{% endif %}{% endfor %}', false],
  ["{{ lookup('f') }}", true],
  ["{{ true or q('f') }}", false],
  ["{% for x in [] %}{{ query('f') }}{% endfor %}", false],
])('in %s, certain is %s', (text, certain) => {
  expect(inspectTemplate(text).uses).toMatchObject([{ name: 'f', certain }]);
});

test('a lookup is listed if its name is a literal, and so is its term', () => {
  const text = "{{ [lookup('template', 'a.j2'), lookup('file', '{{ b }}'), lookup(name, 'c')] }}";
  expect(inspectTemplate(text).uses).toEqual([
    { kind: 'lookup', name: 'template', term: 'a.j2', offset: 11, certain: true },
    { kind: 'lookup', name: 'file', offset: 39, certain: true },
  ]);
});

test('a condition may have braces, and offsets count its leading blanks', () => {
  expect(inspectCondition('  a is x.y.z').uses).toEqual([{ kind: 'test', name: 'x.y.z', offset: 7, certain: true }]);
  expect(inspectCondition('{{ a | f }} == 1')).toMatchObject({ uses: [{ name: 'f' }] });
  expect(inspectCondition(' a = 1').error).toMatchObject({ offset: 3 });
});

test('a file is read with its own delimiters', () => {
  expect(inspectTemplate('{{ .Values }} << a | f >>', { variableStart: '<<', variableEnd: '>>' })).toEqual({
    optionalNames: new Set(),
    names: [{ type: 'name', name: 'a', at: 17 }],
    uses: [{ kind: 'filter', name: 'f', offset: 21, certain: true }],
  });
});

test('builtins are known by their qualified names too', () => {
  const names = ['default', 'ansible.builtin.default', 'community.general.json_query', 'my.own.default', 'defined'];
  expect(names.map((name) => hasBuiltin('filter', name))).toEqual([true, true, true, false, false]);
  expect(builtinNames('test')).toContain('defined');
});

test('text is a template if it has an opening delimiter or a header', () => {
  expect(['{{', 'a{%', '{#', '#jinja2:', '{ {', '}}'].filter(isTemplate)).toHaveLength(4);
});
