import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { failure, setUp } from './host.ts';

const FILES = {
  base: "{% set b = 'B' %}[{% block a %}base{{ c }}{% endblock %}|{% block z %}z{% endblock %}]\n",
  middle: "{% extends 'base' %}{% block a %}mid({{ super() }}){% endblock %}\n",
  library: "{% macro m(x) %}<{{ x }}{{ word | default('-') }}{{ k }}>{% endmacro %}{% set k = 1 %}{% set _p = 2 %}",
  part: "{{ x | default('-') }}{{ word | default('-') }}{% set y = 1 %}\n",
  headed: '#jinja2:trim_blocks:False\n{% if true %}\na{% endif %}',
  windows: '\ufeffa\r\n{% if true %}\r\nb\r\n{% endif %}\r\n',
  endless: "{% include 'endless' %}",
  faulty: 'one\n{% macro m() %}{{ 1 / 0 }}{% endmacro %}',
};

let folder;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'templates-'));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
});
afterAll(() => rmSync(folder, { recursive: true }));

const renderFile = (text, options = {}, native = true) =>
  setUp({ vars: 'word: text', native }).templar.renderFile(
    { name: 'main.j2', text },
    { searchPath: [folder], ...options },
  );

test.each([
  [
    "before{% extends 'middle' %}{% set c = 'C' %}{{ unused }}{% block a %}{{ b }}({{ super() }}){{ self.z() }}{% endblock %}\n",
    'before[B(mid(baseC))z|z]\n',
  ],
  ["{% import 'library' as l %}{{ l.m(1) }}{{ l.k }}{{ l._p is defined }}", '<1-1>1False'],
  ["{% from 'library' import m as n, k, nope with context %}{{ n(1) }}{{ k }}{{ nope is defined }}", '<1text1>1False'],
  ["{% for x in [1, 2] %}{% include 'part' %}\n{% endfor %}{{ y is defined }}", '1text2textFalse'],
  ["{% include 'part' without context %}{% include ['absent', 'part'] %}", '---text'],
  ["{% include 'headed' %}", '#jinja2:trim_blocks:False\na'],
  ["{% include 'windows' %}", 'a\nb\n'],
  ["#jinja2:variable_start_string:'<<'\n{% include 'part' %}<< word }}", `${FILES.part.split('{%')[0]}text`],
])('%s', (text, expected) => {
  expect(renderFile(text)).toBe(expected);
});

test('the caller can set the syntax', () => {
  const syntax = { variableStart: '[[', variableEnd: ']]', newline: '\r\n', blockStart: undefined };
  expect(renderFile('{{ a }}\n[[ word ]]\n', { syntax })).toBe('{{ a }}\r\ntext\r\n');
});

test('text-valued results convert what spells data, unless told not to', () => {
  const text = '{"a": "{{ word }}"}\n';
  expect(renderFile(text, {}, false)).toEqual(new Map([['a', 'text']]));
  expect(renderFile(text, { convertData: false }, false)).toBe('{"a": "text"}\n');
});

test('a file that renders nothing is null, or empty as text', () => {
  const file = { name: 'empty.j2', text: '{% if false %}a{% endif %}' };
  expect(renderFile(file.text)).toBeNull();
  expect(renderFile(file.text, {}, false)).toBe('');
  expect(setUp().templar.renderFileText(file, { searchPath: [] })).toBe('');
});

test.each([
  ["{% include 'absent' %}", 'not-found', 'main.j2:1:12'],
  ["{% include 'x/../part' %}", 'not-found', 'main.j2:1:12'],
  ["{% include 'endless' %}", 'limit', 'endless:1:12'],
  ["{% from 'faulty' import m %}{{ m() }}", 'template', 'faulty:2:21'],
])('%s fails', async (text, code, place) => {
  const error = await failure(() => renderFile(text));
  expect([error.code, String(error.origin).replace(`${folder}/`, '')]).toEqual([code, place]);
});
