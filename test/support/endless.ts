// Work that never ends when `host` is mistyped or `size` is large, and is quick otherwise.

export const SOUND = { host: 'shop', size: 1 };
export const ENDLESS = { host: `${'a'.repeat(39)}_`, size: 100_000 };

export const ENDLESS_PLUGINS = {
  'filter_plugins/spin.mjs': 'export function spin(size) { while (size > 1); return size; }',
  'lookup_plugins/spin.mjs': 'export default async ([size]) => { while (size > 1) await 0; return [size]; };',
  'library/spin.mjs':
    'export default { schema: { properties: { size: {} } }, run({ size }) { while (size > 1); return {}; } };',
  'library/hang.mjs':
    'export default { schema: { properties: { size: {} } }, run: ({ size }) => size > 1 ? new Promise(() => {}) : {} };',
};

const fact = (template) => ({ set_fact: { x: template } });

export const ENDLESS_TASKS = {
  'loops that print nothing': fact('{% for i in range(size) %}{% for j in range(size) %}{% endfor %}{% endfor %}'),
  'the filter of a loop': fact('{% for i in range(size) if range(size) | sum < 0 %}{% endfor %}'),
  'a macro that calls itself twice': fact(
    '{% macro m(n) %}{% if n > 1 %}{{ m(n // 1.3) }}{{ m(n // 1.3) }}{% endif %}{% endmacro %}{{ m(size) }}',
  ),
  'a filter that applies another': fact("{{ range(size) | select('in', range(size) | list) | list | length }}"),
  'a password hash': fact("{{ 'x' | password_hash('sha512', rounds=size * 9000) }}"),
  'a regular expression in a module': { assert: { that: "host is match('^([a-z0-9]+-?)+$')" } },
  'a regular expression without groups': fact("{{ ('x' * size) | regex_search('x*x*x*y') }}"),
  'a condition': { ping: {}, when: "range(size) | select('in', range(size) | list) | list" },
  'a filter plugin': fact('{{ size | spin }}'),
  'a lookup plugin': fact("{{ lookup('spin', size) }}"),
  'a module plugin': { spin: { size: '{{ size }}' } },
  'a module plugin that ignores its signal': { hang: { size: '{{ size }}' } },
};
