// Work that would never end can be stopped.
import { runbook } from '../support/command.ts';
import { ENDLESS, ENDLESS_PLUGINS, ENDLESS_TASKS, SOUND } from '../support/endless.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const yamlOf = (...tasks) => tasks.map((task) => `- ${JSON.stringify(task)}`).join('\n');

describe.each(Object.entries(ENDLESS_TASKS))('%s', (_, task) => {
  test("ends at the task's timeout, and the play goes on", async () => {
    const tasks = yamlOf(
      { ...task, vars: ENDLESS, timeout: 1, ignore_errors: true, register: 'stopped' },
      { ...task, vars: SOUND },
    );
    const { status, variables } = await runTasks(tasks, { files: ENDLESS_PLUGINS });
    expect(variables.stopped).toMatchObject({ failed: true, timedout: { period: 1 } });
    expect(status).toBe('ok');
  });

  test('ends at Ctrl-C', async () => {
    const play = { hosts: 'localhost', gather_facts: false, vars: ENDLESS, tasks: [{ debug: { msg: 'next' } }, task] };
    const cwd = scratchFolder({ ...ENDLESS_PLUGINS, 'play.yml': yamlOf(play) });
    const started = (child) => child.stdout.once('data', () => setTimeout(() => child.kill('SIGINT'), 300));
    expect((await runbook(['play', 'play.yml'], { cwd, started })).status).toBe(130);
  });
});

test.each(['vars', 'hostvars.localhost', 'ansible_delegated_vars.localhost'])(
  "a variable that is read through %s ends at the task's timeout",
  async (owner) => {
    const task = { debug: { msg: `{{ ${owner}.slow }}` }, delegate_to: 'localhost', timeout: 1, register: 'stopped' };
    const files = { ...ENDLESS_PLUGINS, 'host_vars/localhost.yml': 'slow: "{{ 2 | spin }}"' };
    const { variables } = await runTasks(yamlOf(task), { files });
    expect(variables.stopped).toMatchObject({ failed: true, timedout: { period: 1 } });
  },
);

test('as in Ansible, a lookup in the arguments may wait for longer than the timeout', async () => {
  const task = { debug: { msg: "{{ lookup('pipe', 'sleep 3.2; echo 1') | spin }}" }, timeout: 3, register: 'said' };
  expect((await runTasks(yamlOf(task), { files: ENDLESS_PLUGINS })).variables.said.msg).toBe('1');
});

test("a lookup in a template file is stopped at the task's timeout", async () => {
  const files = { 'slow.j2': "{{ lookup('pipe', 'echo $$ > pid; exec sleep 600') }}" };
  const tasks = yamlOf(
    { template: { src: 'slow.j2', dest: 'out' }, timeout: 2, ignore_errors: true, register: 'stopped' },
    { shell: 'while kill -0 "$(cat pid)"; do sleep 0.1; done', timeout: 20 },
  );
  const { status, variables } = await runTasks(tasks, { files });
  expect(variables.stopped).toMatchObject({ timedout: { period: 2 } });
  expect(status).toBe('ok');
});

test("Ctrl-C ends the wait for a plugin's import", async () => {
  const cwd = scratchFolder({
    'filter_plugins/late.mjs': "console.log('importing'); await new Promise(() => {});",
    'play.yml': yamlOf({ hosts: 'localhost', tasks: [] }),
  });
  const started = (child) => child.stdout.once('data', () => child.kill('SIGINT'));
  expect((await runbook(['play', 'play.yml'], { cwd, started })).status).toBe(130);
});

test('a wildcard with many stars is quick', async () => {
  const name = `${'a'.repeat(100)}.json`;
  const pattern = (ending) => `'${'*?'.repeat(30)}.${ending}'`;
  const msg = `{{ [query('fileglob', ${pattern('yml')}), ${pattern('yml')} | fileglob, ${pattern('json')} | fileglob] }}`;
  const { variables } = await runTasks(yamlOf({ debug: { msg }, register: 'said' }), { files: { [name]: '' } });
  expect(variables.said.msg).toEqual([[], [], [name]]);
});

test('a template that has been paused gives what it would have given', async () => {
  const template =
    '{% for i in range(300) %}{% for j in range(300) if (i * j) % 7919 == 1 %}{{ j }},{% endfor %}{% endfor %}';
  const range = [...Array(300).keys()];
  const expected = range.flatMap((i) => range.filter((j) => (i * j) % 7919 === 1).map((j) => `${j},`)).join('');
  const { variables } = await runTasks(yamlOf({ debug: { msg: template }, register: 'said' }));
  expect(variables.said.msg).toBe(expected);
});

test('a search that is too slow for the main thread gives its matches', async () => {
  const msg = String.raw`{{ ('a' * 24 ~ '! aab-aab') | regex_replace('(?P<run>a+)+(x)?b', '<\g<run>>') }}`;
  const { variables } = await runTasks(yamlOf({ debug: { msg }, register: 'said' }));
  expect(variables.said.msg).toBe(`${'a'.repeat(24)}! <aa>-<aa>`);
});

// Each of these once took time by the square of the length, which at this length is hours.
test.each([
  ["('1' * n ~ '!') | float", 0],
  ["('1' * n) | int", 0],
  ["('<' * n) | striptags | length", 900_000],
  ["('<!--' * n) | striptags | length", 3_600_000],
  ["('.' * n ~ '!') | urlize | length", 900_001],
  ["('-' * n) | wordwrap(n) | length", 900_000],
  ["1 | random(seed='x' * n)", 0],
  ["('1' * n ~ '!') | human_to_bytes", /is not a size/],
  ["('%(' * n) % ()", /not enough arguments|incomplete format/],
  ["(['a'] * n) | path_join", /longer than 4096/],
  ['([[1]] * n) | accumulate', /longer than the limit/],
  ["('x' * n) | password_hash", /longer than 4096/],
])('%s ends', async (expression, expected) => {
  const tasks = yamlOf({ debug: { msg: `{{ ${expression} }}` }, register: 'said', ignore_errors: true });
  const { variables } = await runTasks(tasks, { vars: { n: 900_000 } });
  expect(variables.said.msg).toEqual(expected instanceof RegExp ? expect.stringMatching(expected) : expected);
});
