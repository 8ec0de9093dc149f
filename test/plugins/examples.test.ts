// Runs the plugins that the manual shows, as they are written there.
import { readFileSync } from 'node:fs';
import { runTasks } from '../support/play.ts';

const manual = readFileSync(new URL('../../docs/plugins.md', import.meta.url), 'utf8');
const examples = [...manual.matchAll(/```js\n\/\/ (\S+)\n(.*?)```/gs)].map(([, path, source]) => [path, source]);
const files = { ...Object.fromEntries(examples), 'files/notes.txt': 'one\ntwo\n' };

test('filters, a lookup and a module work in a play', async () => {
  const tasks = `
- greet: {who: "{{ 'My App' | dns_label(limit=20) }}", times: "2"}
  register: greeted
- assert:
    that:
      - greeted.greeting == 'Hello, my-app! Hello, my-app!'
      - "{'b': 1, '10': 2} | first_key == 'b'"
      - lookup('first_line', 'notes.txt') == 'one'
`;
  expect((await runTasks(tasks, { files })).status).toBe('ok');
});

test.each([
  ['{name: a, colour: red}', 'colour'],
  ['{times: 1}', 'name'],
  ['{name: a, times: often}', 'times'],
])('a module refuses %s', async (args, option) => {
  const tasks = `
- greet: ${args}
  register: refused
  ignore_errors: true
- assert: {that: "refused is failed and '${option}' in refused.msg"}
`;
  expect((await runTasks(tasks, { files })).status).toBe('ok');
});
