import { runTasks } from '../support/play.ts';

const SETTING = 'ANSIBLE_JINJA2_NATIVE=False';

const HABITS = {
  'a number that is joined to text': `
- set_fact: { step: "{{ 1 }}" }
- debug: { msg: "{{ step + '. Deploying' }}" }`,
  'text that is meant as a mapping': `
- set_fact: { extra: "{ 'host': '{{ inventory_hostname }}' }" }
- debug: { msg: "{{ {'port': 80} | combine(extra) }}" }`,
  'text that is meant as a list': `
- set_fact: { ports: "[{% for n in range(2) %}{{ 80 + n }},{% endfor %}]" }
- debug: { var: item }
  loop: "{{ ports }}"`,
};

test.each(Object.entries(HABITS))('the failure of %s names the setting that mends it', async (_, tasks) => {
  const { results } = await runTasks(tasks);
  expect(JSON.stringify(results.at(-1))).toContain(SETTING);

  const mended = await runTasks(tasks, { env: { ANSIBLE_JINJA2_NATIVE: 'False' } });
  expect(mended.results.at(-1).status).toBe('ok');
});

test('text that spells no list gets no such advice', async () => {
  const { results } = await runTasks(`- { debug: { var: item }, loop: "{{ 'web,db' }}" }`);
  expect(results.at(-1).status).toBe('failed');
  expect(JSON.stringify(results.at(-1))).not.toContain(SETTING);
});
