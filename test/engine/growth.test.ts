// Cost grows no faster than the job. Memory is bounded by a small heap, and work is counted.

import { jest } from '@jest/globals';
import fc from 'fast-check';
import { ScalarNode } from '../../src/data/node.ts';
import { Origin } from '../../src/data/origin.ts';
import { Mentions } from '../../src/engine/preflight/mentions.ts';
import { runbook } from '../support/command.ts';
import { runPlaybook, runTasks, scratchFolder } from '../support/play.ts';

const growing = (more) => ({
  set_fact: { items: '{{ items | default([]) + [item] }}', ...more },
  loop: '{{ range(6000) | list }}',
});
const hasGrown = { assert: { that: 'items == range(6000) | list' } };
const silent =
  '{% for i in range(1500) %}{% for j in range(1500) %}{% set k = j %}{% set l = k %}{% endfor %}{% endfor %}';

test.each([
  ['a fact that grows in a loop', [growing({}), hasGrown]],
  ['a cacheable fact that grows in a loop', [growing({ cacheable: true }), hasGrown]],
  [
    "a delegate's fact that grows in a loop",
    [{ ...growing({}), delegate_to: 'localhost', delegate_facts: true }, hasGrown],
  ],
  ['turns of a loop that print nothing', [{ set_fact: { x: `${silent}done` } }, { assert: { that: "x == 'done'" } }]],
])('%s fits a small heap', async (_, tasks) => {
  const cwd = scratchFolder({ 'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]) });
  const env = { NODE_OPTIONS: '--max-old-space-size=64' };
  expect(await runbook(['play', 'play.yml'], { cwd, env })).toMatchObject({ status: 0 });
});

test('a registered loop has each version of a fact', async () => {
  const { variables } = await runTasks(`
- set_fact: {items: "{{ items | default([]) + [item] }}"}
  loop: [a, b, c]
  register: out
`);
  expect(variables.out.results.map(({ ansible_facts }) => ansible_facts.items.join(''))).toEqual(['a', 'ab', 'abc']);
});

test('the facts of each item reach its own delegate', async () => {
  const { status } = await runTasks(`
- add_host: {name: "{{ item }}"}
  loop: [one, two]
- set_fact: {"{{ item.name }}": "{{ item.value }}"}
  delegate_to: "{{ item.host }}"
  delegate_facts: "{{ item.there | default(true) }}"
  loop:
    - {host: one, name: a, value: first}
    - {host: one, name: b, value: own, there: false}
    - {host: two, name: a, value: second}
- set_fact: {c: "{{ item.1 }}"}
  delegate_to: "{{ item.0 }}"
  delegate_facts: true
  loop: [[one, w], [one, x], [two, y], [one, z]]
- assert:
    that:
      - "[hostvars.one.a, hostvars.two.a, hostvars.one.c, hostvars.two.c, b] == ['first', 'second', 'z', 'y', 'own']"
      - hostvars.one.b is undefined and a is undefined and c is undefined
`);
  expect(status).toBe('ok');
});

test('a list that grows by joining still meets the limit on its printed length', async () => {
  const { results } = await runTasks(`
- set_fact: {items: "{{ items | default([]) + ['x' * 2000000] }}"}
  loop: "{{ range(17) | list }}"
`);
  expect(results[0].problem).toMatchObject({ code: 'limit' });
});

async function searchesForIncludes(count) {
  const names = Array.from({ length: count }, (_, at) => `part${at}.yml`);
  const files = Object.fromEntries(names.map((name, at) => [name, `- debug: {msg: text ${at}}\n`]));
  const tasks = names.map((name) => ({ include_tasks: name, when: false }));
  const includes = jest.spyOn(String.prototype, 'includes');
  try {
    const { status } = await runPlaybook(JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]), {
      files,
    });
    expect(status).toBe('ok');
    return includes.mock.calls.filter(([word]) => /^part\d+\.yml$/.test(word)).length;
  } finally {
    includes.mockRestore();
  }
}

test('preflight does not search every earlier task for the name of each include', async () => {
  const searches = await searchesForIncludes(300);
  expect(searches).toBeGreaterThan(0);
  expect(searches).toBeLessThan(10 * 300);
});

test('a word counts as mentioned exactly if an earlier argument of the same preflight holds it', () => {
  const origin = new Origin({ name: '<test>', text: '' });
  const text = (maxLength) => fc.string({ unit: fc.constantFrom(...'abc. é'), maxLength });
  const action = fc.record({ side: fc.nat(1), argument: text(12), word: text(5) });
  fc.assert(
    fc.property(fc.array(action, { minLength: 100, maxLength: 200 }), (actions) => {
      const run = {};
      const sides = [0, 1].map(() => ({ mentions: new Mentions(run), texts: [] }));
      for (const { side, argument, word } of actions) {
        const { mentions, texts } = sides[side];
        expect(mentions.has(word)).toBe(texts.some((earlier) => earlier.includes(word)));
        mentions.add([new ScalarNode(argument, origin)]);
        texts.push(argument);
      }
    }),
    { seed: 13, numRuns: 30 },
  );
});
