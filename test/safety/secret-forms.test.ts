// Secrets that reach the output changed, or without any module having had them; and text that only looks like one.
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { leaksIn, planted, sealed, VAULT_PASSWORD } from './planted.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const playOf = (tasks, more = {}) =>
  JSON.stringify([{ hosts: 'localhost', gather_facts: false, ignore_errors: true, ...more, tasks }], null, 1);
const show = (expression) => ({ debug: { msg: `{{ ${expression} }}` } });

async function run(files, flags = [], command = 'play') {
  const cwd = scratchFolder({ ...files, password: VAULT_PASSWORD });
  const { stdout, stderr } = await runbook([command, 'play.yml', '--vault-password-file', 'password', ...flags], {
    cwd,
  });
  return stdout + stderr;
}

const withVault = (values, tasks) => ({
  'vault.yml': sealed(JSON.stringify(values, null, 1)),
  'play.yml': playOf(tasks, { vars_files: ['vault.yml'], vars: { host: 'db' } }),
});

/** The second run proves that there was something to hide. */
async function expectMasked(files, flags = ['--diff', '-vvv'], command = 'play') {
  const [masked, shown] = await Promise.all([
    run(files, flags, command),
    run(files, [...flags, '--show-secrets'], command),
  ]);
  expect(leaksIn(shown)).not.toEqual([]);
  expect(leaksIn(masked)).toEqual([]);
  return masked;
}

test('what filters make of a secret is masked', async () => {
  const filters = [
    ...['quote', 'quote | quote', 'to_json | quote', 'escape', 'forceescape | to_json', 'regex_escape', 'urlize'],
    ...["regex_escape('posix_basic')", 'upper', 'lower', 'title', 'capitalize', 'tojson', 'to_yaml', 'urlencode'],
    ...['to_yaml(width=10)', "to_yaml(width=10, default_style='\"')", 'to_yaml(width=10, default_style="\'")'],
    ...['to_nice_yaml | indent(4)', 'wordwrap(20)', 'to_yaml(width=10) | b64encode', 'split', 'pprint'],
    "b64encode(encoding='utf-16-le')",
  ];
  const tasks = filters.map((filter) => ({ ...show(`word | ${filter}`), ignore_errors: false }));
  const output = await run(withVault({ word: planted('word') }, tasks), ['-o', 'json']);
  const messages = output.match(/^\{"type":"result".*/gm).map((line) => String(JSON.parse(line).result.msg));
  expect(messages.map((text, at) => [filters[at], /\*{8}/.test(text) && !/planted/i.test(text)])).toEqual(
    filters.map((filter) => [filter, true]),
  );
});

test('a quoted secret is masked in the command that failed', () =>
  expectMasked(withVault({ word: "it's-PLANTED-7" }, [{ shell: 'false --password {{ word | quote }}' }])));

test("a field of a registry's login is masked", () => {
  const login = { auths: { 'example.com': { password: planted('field'), auth: base64('me:PLANTEDauth') } } };
  const secret = { kind: 'Secret', data: { '.dockerconfigjson': base64(JSON.stringify(login)) } };
  const entry = "(secret.data['.dockerconfigjson'] | b64decode | from_json).auths['example.com']";
  const tasks = [
    { set_fact: { secret: "{{ lookup('file', 'secret.json') | from_json }}" }, no_log: true },
    show(`${entry}.password`),
    show(`(${entry}.auth | b64decode).split(':')[1]`),
  ];
  return expectMasked({ 'secret.json': JSON.stringify(secret), 'play.yml': playOf(tasks) });
});

test.each([
  ['a URL', 'postgres://app:PLANTEDurl@{{ host }}/app'],
  ['short pieces', 'PLA{{ "" }}NT{{ "ED" }}{{ host }}'],
  ['a list', "{{ ['PLAN' ~ 'TED' ~ host] }}"],
])('a vaulted template is masked once it is rendered: %s', (_, value) =>
  expectMasked(withVault({ value }, [{ command: 'false {{ value }}' }, show('value')])),
);

test('so is a vaulted template file', () =>
  expectMasked({
    'config.j2': sealed('connect with PLANTED{{ 1 + 1 }} to all\n'),
    'play.yml': playOf([{ template: { src: 'config.j2', dest: './config' } }]),
  }));

describe("a Secret's manifest", () => {
  const manifestOf = (word) =>
    `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ordinary\ndata:\n  a: ${base64(`PLANTED${word}`)}\nstringData:\n  b: PLANTED${word}2\n`;
  const object = { kind: 'Secret', metadata: { name: 'ordinary' }, data: { a: base64('PLANTEDjson') } };
  const files = {
    'secret.yml': manifestOf('new'),
    'old.yml': manifestOf('old'),
    'secret.j2': manifestOf('{{ 1 }}'),
    'list.json': JSON.stringify({ kind: 'List', items: [object] }, null, 2),
    'log.txt': `Error: cannot apply: ${JSON.stringify(object)}: too bad`,
  };

  test.each([
    ['the diff of a template', { template: { src: 'secret.j2', dest: './old.yml' } }],
    ["a program's YAML", { command: 'cat secret.yml' }],
    ["a program's JSON", { command: 'cat list.json' }],
    ["a program's error", { shell: 'cat log.txt >&2; false' }],
    ['the output of diff', { command: 'diff -U9 old.yml secret.yml' }],
    ['a slurped file', { slurp: { src: 'secret.yml' } }, show("'ordinary'")],
    ['lines', show("query('lines', 'cat secret.yml')")],
    ['a loop', { ping: {}, when: false, loop: [{ definition: object }] }],
    ['a message', { fail: { msg: 'bad: {{ objects }}' }, vars: { objects: [object] } }],
    [
      'a later task',
      { command: 'cat secret.yml', register: 'got', no_log: true },
      show("'ordinary ' ~ (got.stdout | from_yaml).data.a | b64decode"),
    ],
  ])('is masked in %s', async (_, ...tasks) => {
    expect(await expectMasked({ ...files, 'play.yml': playOf(tasks) })).toContain('ordinary');
  });

  const BROKEN = [
    '  b: "PLANTED',
    '  b: PLANTED: x',
    '  b: *PLANTED',
    '  b: [PLANTED',
    '  a: x\n b: PLANTED',
    '\tb: PLANTED',
  ];
  test.each(BROKEN)('is not quoted where it does not parse: %j', async (line) => {
    const broken = `kind: Secret\nstringData:\n  first: PLANTEDfirst\n${line}\n`;
    const tasks = [
      show("lookup('file', 'broken.yml') | from_yaml"),
      { include_vars: 'broken.yml' },
      { k8s: { src: 'broken.yml' } },
    ];
    const playbook = `- hosts: localhost\n  tasks:\n  - k8s:\n      definition:\n${broken.replace(/^(?=.)/gm, '        ')}`;
    const outputs = await Promise.all([
      run({ 'broken.yml': broken, 'play.yml': playOf(tasks) }, ['-v']),
      run({ 'broken.yml': broken, 'play.yml': playOf([]) }, ['-e', '@broken.yml']),
      run({ 'play.yml': playbook }),
      run({ 'play.yml': playbook }, [], 'check'),
    ]);
    for (const output of outputs) expect([leaksIn(output), output]).toEqual([[], expect.stringMatching('error')]);
  });
});

test("the old side of a file's diff is masked, and its other settings are not", async () => {
  const tasks = [
    { copy: { dest: './a.ini', content: 'port = 8081\nlogin = {{ word }}\n' } },
    { lineinfile: { path: './b.ini', regexp: '^login', line: 'login = {{ word }}' } },
    { copy: { dest: './key', content: '{{ word }}' } },
  ];
  const files = {
    'a.ini': 'port = 8080\nlogin = PLANTEDa\n',
    'b.ini': 'login = PLANTEDb\n',
    key: 'PLANTED c\nPLANTED d',
  };
  const output = await expectMasked({ ...withVault({ word: 'the-new-word' }, tasks), ...files });
  expect(output).toContain('-port = 8080\n-login = ********\n+port = 8081\n+login = ******** (changed)\n');
});

test.each([
  ['under a credential key', { ping: {} }, { name: 'ordinary', password: 'PLANTED' }],
  [
    'that a Secret would get',
    { k8s: { kind: 'Secret', name: 'a', definition: { data: { a: '{{ item.b | b64encode }}' } } } },
    { name: 'ordinary', b: 'PLANTED' },
  ],
  [
    'that a password option would get',
    { uri: { url: 'x', password: "{{ item['b'] }}" } },
    { name: 'ordinary', b: 'PLANTED' },
  ],
])("a skipped item's value %s is masked", async (_, task, item) => {
  expect(await expectMasked({ 'play.yml': playOf([{ ...task, when: false, loop: [item] }]) })).toContain('ordinary');
});

test("a vault's floats, dates, numeric keys and values with spaces are masked", async () => {
  const tasks = [
    { debug: { msg: ['{{ rate }}', '{{ born }}', '{{ {pin: 1} }}', "{{ lookup('file', 'a.ini').split(' = ')[1] }}"] } },
  ];
  const output = await run({
    'vault.yml': sealed('rate: 12.34567\nborn: 1987-06-05\npin: 7654321'),
    'a.ini': sealed('[a]\nmotto = so say we all'),
    'play.yml': playOf(tasks, { vars_files: ['vault.yml'] }),
  });
  expect(output.match(/"\*{8}"/g)).toHaveLength(4);
});

test('no_log covers the warnings of a task, and the lines that they quote', async () => {
  const output = await run({
    'play.yml': `- hosts: localhost
  gather_facts: false
  no_log: true
  tasks:
    - debug: {msg: "{{ lookup('file', 'PLANTED', errors='warn') }}"}
    - {debug: {msg: "{{ lookup('file', 'ordinary', errors='warn') }}"}, no_log: false}
    - {command: 'true', environment: [PLANTED]}
    - {command: echo PLANTED, notify: "{{ 'nobody' }}"}`,
  });
  expect(leaksIn(output)).toEqual([]);
  expect(output).toMatch(/the task gave a warning.*ordinary.*must be a mapping.*no handler is named/s);
});

describe('ordinary words', () => {
  const resultsOf = async (files) =>
    (await run(files, ['-o', 'json'])).match(/^\{"type":"result".*/gm).map((line) => JSON.parse(line));

  test('are masked only as the values of a vault', async () => {
    const tasks = [{ debug: { msg: 'deploying postgres:16 to production' } }, show('env'), { debug: { var: 'db' } }];
    const results = await resultsOf(withVault({ env: 'production', db: { user: 'postgres' } }, tasks));
    expect(results.map(({ result }) => result.msg ?? result.db)).toEqual([
      'deploying postgres:16 to production',
      '********',
      { user: '********' },
    ]);
  });

  test("leave runbook's keys and module names alone, even as passwords", async () => {
    const passwords = ['changed', 'stdout', 'command', 'ansible', 'before'];
    const tasks = [
      { command: 'echo changed', register: 'echoed' },
      show('echoed'),
      { debug: { msg: 'ansible.builtin.command is a command' } },
      { debug: { var: '{{ passwords[2] }}' } },
      { copy: { dest: './a', content: 'a' }, diff: true },
    ];
    const [command, registered, named, mistake, copy] = await resultsOf(withVault({ passwords }, tasks));
    expect(command.result).toMatchObject({ changed: true, stdout: '********' });
    expect(registered.result.msg).toMatchObject({ changed: true, stdout: '********' });
    expect(named.result.msg).toBe('ansible.builtin.command is a ********');
    expect(Object.keys(mistake.result)).toEqual(['********', 'failed', 'changed']);
    expect(copy.diff).toMatchObject([{ before: '', after: 'a' }]);
  });
});

test.each([
  ['once, however often `debug` is masked', 1, [show('token'), show('token')], []],
  ['in the tree', 1, [{ debug: { var: 'token' } }], ['-o', 'tree']],
  ['not for stars that the author wrote', 0, [{ debug: { msg: '********' }, loop: ['{{ token }}'] }], []],
  ['not for other modules', 0, [{ command: 'echo {{ token }}' }], ['-v']],
  ['not when it is given', 0, [show('token')], ['--show-secrets']],
])('--show-secrets is named %s', async (_, times, tasks, flags) => {
  const output = await run(withVault({ token: 'PLANTEDtoken' }, tasks), flags);
  expect(output.split('--show-secrets').length - 1).toBe(times);
});
