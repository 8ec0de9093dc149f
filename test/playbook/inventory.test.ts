import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readSource } from '../../src/data/files.ts';
import { isNode, literalValue } from '../../src/data/node.ts';
import { toJson } from '../../src/data/plain.ts';
import { loadInventory } from '../../src/playbook/inventory/index.ts';
import { errorOf, folderWith } from '../data/support.ts';

const FLEET = fileURLToPath(new URL('fixtures/fleet', import.meta.url));
/** What Ansible makes of the files beside it. */
const expected = JSON.parse(readSource(join(FLEET, 'expected.json')).text);

function load(cwd, sources, options = {}) {
  const warn = ({ message }) => {
    throw new Error(`unexpected warning: ${message}`);
  };
  return loadInventory(sources, { cwd, env: {}, readFile: readSource, warn, ...options });
}
const loadFile = (name, text, options?) => load(folderWith({ [name]: text }), [name], options);

function variablesOf(inventory, host, directory = join(FLEET, 'play')) {
  const entries = inventory.layers(host, directory).flatMap((layer) => [...layer]);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, toJson(isNode(value) ? literalValue(value) : value)]),
  );
}

describe.each([
  ['clean files', readSource],
  ['CRLF and trailing blanks', (name) => ({ name, text: readSource(name).text.replaceAll('\n', '  \r\n') })],
])('a folder of INI and YAML, in %s', (_, readFile) => {
  const fleet = load(FLEET, ['inventory'], { readFile });

  test('groups', () => expect([...fleet.groups()]).toEqual(Object.entries(expected.groups)));

  test.each(Object.entries(expected.patterns))('the pattern %s', (pattern, hosts) => {
    expect(fleet.match(pattern)).toEqual(hosts);
  });

  test.each(Object.entries(expected.hosts))('the host %s', (host, { groups, variables }) => {
    const { ansible_python_interpreter: _python, ...found } = variablesOf(fleet, host);
    expect([fleet.groupNames(host), found]).toEqual([groups, variables]);
  });
});

test('localhost is implicit until it is listed, and has one name', () => {
  const [none, listed] = [load(FLEET, []), load(FLEET, ['localhost, b:22,'])];
  expect([none.match('all'), none.match('localhost,127.0.0.1'), none.isImplicit('localhost')]).toEqual([
    [],
    ['localhost'],
    true,
  ]);
  expect([listed.match('all'), listed.match('::1'), listed.isImplicit('localhost')]).toEqual([
    ['localhost', 'b'],
    ['localhost'],
    false,
  ]);
  expect(variablesOf(listed, 'localhost').ansible_connection).toBeUndefined();
  expect([none.has('localhost'), none.has('b'), listed.has('b')]).toEqual([true, false, true]);
});

test('adding a host changes one copy only', () => {
  const fleet = load(FLEET, ['inventory']);
  const copy = fleet.clone();
  expect(variablesOf(copy, 'solo').count).toBe(3);
  copy.addHost('solo', ['eu', 'fresh'], new Map([['count', 4]]));
  copy.addHost('new', [], new Map());
  expect(variablesOf(copy, 'solo')).toMatchObject({ count: 4, region: 'eu-west' });
  expect([copy.groupNames('solo'), copy.groupNames('new')]).toEqual([['eu', 'fresh', 'prod'], ['ungrouped']]);
  expect([copy.sourceOf('solo'), copy.sourceOf('new')]).toEqual([join(FLEET, 'inventory/10-clusters.ini'), undefined]);
  expect([fleet.groupNames('solo'), fleet.has('new'), variablesOf(fleet, 'solo').count]).toEqual([
    ['ungrouped'],
    false,
    3,
  ]);
});

test("a host's name does not lead out of host_vars", () => {
  const folder = folderWith({ 'outside.yml': 'a: 1' });
  expect(variablesOf(load(folder, ['../outside,']), '../outside', folder)).toEqual({});
});

test.each([
  ['hosts', 'all:\n  hosts:\n    a:'],
  ['hosts', '{"all": {"hosts": {"a": null}}}'],
  ['hosts', 'a note="b: c"'],
  ['HOSTS.YML', 'all:\n  hosts:\n    a:'],
  ['hosts.yml', '[web]\na'],
])('the format of %s is told from %j', (name, text) => expect(loadFile(name, text).match('all')).toEqual(['a']));

test.each([
  [
    '`_meta`',
    `echo '{"web": {"hosts": ["a"], "vars": {"g": 1}}, "top": {"children": ["web"]}, "_meta": {"hostvars": {"a": {"h": "a"}}}}'`,
  ],
  [
    '--host',
    `[ "$1" = --list ] && echo '{"web": ["a"], "top": {"children": ["web"], "vars": {"g": 1}}}' || echo "{\\"h\\": \\"$2\\"}"`,
  ],
])('a script gives variables through %s', (_, body) => {
  const inventory = loadFile('script', `#!/bin/sh\n${body}`);
  expect([inventory.groupNames('a'), variablesOf(inventory, 'a', FLEET)]).toEqual([['top', 'web'], { g: 1, h: 'a' }]);
});

test.each([
  ['i.ini', '[web servers]', 1, /not a section header/],
  ['i.ini', '[web:var]', 1, /not a section header/],
  ['i.ini', '\na b = 1', 2, /name=value/],
  ['i.ini', '\na b="c', 2, /never closed/],
  ['i.ini', '[web]\n[wbe:vars]', 2, /`wbe` is not defined/],
  ['i.ini', '[a:children]\nb', 2, /`b` is not defined/],
  ['i.ini', '[a:children]\nb\n[b:children]\na', 4, /inside itself/],
  ['i.ini', 'all:\n  hosts:', 1, /not a host name/],
  ['i.ini', 'a[01:100]', 1, /one length/],
  ['i.ini', 'a[3:1]', 1, /ends before/],
  ['i.ini', 'a[1-3]', 1, /not of the form/],
  ['i.ini', 'a[1:9999]b[1:9999]', 1, /more than 100000 hosts/],
  ['i.ini', '[all:vars]\nansible_group_priority=high', 2, /whole number/],
  ['i.yml', 'all:\n  hosts:\n    - a', 3, /`hosts` of the group `all` must be a mapping/],
  ['i.yml', 'plugin: kubernetes.core.k8s', 1, /plugin `kubernetes.core.k8s` is not supported/],
  ['i.toml', '', undefined, /TOML/],
  ['script', '#!/bin/sh\necho denied >&2; exit 1', undefined, /status 1: denied/],
  ['script', '#!/bin/sh\necho oops', 1, /cannot read JSON/],
])('%s with %j is refused', (name, text, line, message) => {
  const error = errorOf(() => loadFile(name, text));
  expect(error.message).toMatch(message);
  expect(error.origin?.line).toBe(line);
});

test('what is passed over gets a warning', () => {
  const warnings = [];
  const warn = ({ message, hint }) => warnings.push(`${message}; ${hint}`);
  load(folderWith({ 'i.yml': 'all:\n  host:\n    a:' }), ['i.yml', 'missing'], { warn }).match('web', (message) =>
    warn({ message }),
  );
  expect(warnings).toEqual(
    [/did you mean `hosts`/, /missing does not exist/, /`web` matches no/].map((text) => expect.stringMatching(text)),
  );
});

test.each(['eu[9]', '~('])('the pattern %s is refused', (pattern) => {
  expect(errorOf(() => load(FLEET, ['inventory']).match(pattern)).message).toContain(pattern);
});
