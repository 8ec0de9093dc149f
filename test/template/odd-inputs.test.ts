// Any exception but a RunbookError ends a run as a bug, so nothing that a user writes may cause one.
import fc from 'fast-check';
import { RunbookError } from '../../src/data/errors.ts';
import { failure, setUp } from './host.ts';
import { ALTERED_CASE, CALLS, VARS } from './odd-inputs.ts';

const { render } = setUp({ vars: VARS });

/** The templates that ended in an exception of JavaScript's. A RangeError comes wrapped, as a limit. */
async function crashesOf(templates) {
  const crashes = [];
  for (const template of templates) {
    try {
      await render(template);
    } catch (error) {
      if (!(error instanceof RunbookError) || error.cause?.name === 'RangeError') crashes.push(`${template}: ${error}`);
    }
  }
  return crashes;
}

test('every filter, test, method, operator and function gives a value or a template error', async () => {
  expect(await crashesOf(CALLS.flatMap((call, seed) => fc.sample(call, { seed, numRuns: 30 })))).toEqual([]);
});

test('so does a recorded case with one odd value in it', async () => {
  expect(await crashesOf(fc.sample(ALTERED_CASE, { seed: 1, numRuns: 3000 }))).toEqual([]);
});

test.each([
  ["{{ {} | json_query('a.') }}", /invalid JMESPath query/],
  ["{{ {} | json_query('[@.]') }}", /invalid JMESPath query/],
  ['{{ (10**400) | human_to_bytes }}', /too large$/],
  ['{{ (day - day) // (day - day) }}', /^division by zero/],
  ['{{ (day - day) / (day - day) }}', /^division by zero/],
  ['{{ 5 | random(start=10**400) }}', /there is no number from/],
])('%s is a template error', async (template, message) => {
  expect(await failure(() => render(template))).toMatchObject({
    code: 'template',
    message: expect.stringMatching(message),
  });
});

test.each([
  ["{{ '10' | int(base=10**400) }}", 10],
  ['{{ 5 | random(step=10**400) }}', 0],
])('%s is %d', (template, value) => {
  expect(render(template)).toBe(value);
});
