import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { Origin } from '../../src/data/origin.ts';
import { toValue } from '../../src/data/plain.ts';
import { item, recap, report, result, taskInfo } from './events.ts';

const CONTROLS = ['\u001b[2J', '\u009b', '\r', '\u0007', '\u007f', '\u202e', '\0', '\n', 'a', ' '];
const texts = fc.array(fc.constantFrom(...CONTROLS), { minLength: 1 }).map((parts) => `<${parts.join('')}>`);

function eventsWith(text) {
  const place = new Origin({ name: `/${text}`, text });
  const task = taskInfo(text, { origin: place });
  const problem = { code: 'api', message: text, hint: text, origin: place };
  const diff = toValue([{ before: text, after: { [text]: text }, before_header: text }, { prepared: text }]);
  const where = { host: text, delegate: `${text}2` };
  return [
    { type: 'play', name: text },
    { type: 'task', task },
    { type: 'retry', task, host: text, retriesLeft: 1 },
    item(task, 'changed', text, { msg: text }, { ...where, diff, show: true }),
    item(task, 'ok', [text], { [text]: [text] }, { show: true }),
    result(task, 'failed', { stderr: text }, { ...where, problem }),
    { type: 'included', target: text, hosts: [text], label: text },
    { type: 'warning', problem },
    recap({ [text]: { failed: 1 } }),
  ];
}

describe.each(['plain', 'tree', 'json'])('%s', (format) => {
  test('lets no control character through', async () => {
    const property = fc.asyncProperty(texts, fc.nat(3), async (text, verbosity) => {
      const { stdout, stderr } = await report(format, eventsWith(text), { verbosity });
      expect(stdout).toContain('<');
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('never quotes a source line that has not been masked', async () => {
    const problem = { code: 'api', message: 'Forbidden' };
    const { stdout } = await report(format, [result(taskInfo('fail'), 'failed', {}, { problem })]);
    expect(stdout).toContain('Forbidden');
    expect(stdout).not.toContain('hunter2');
  });
});

test.each(['plain', 'tree'])('colour adds nothing else to %s', async (format) => {
  const [colored, bare] = await Promise.all([true, false].map((color) => report(format, eventsWith('x'), { color })));
  const untimed = (text) => text.replace(/ +[\d.]+s\b/g, '');
  expect(colored.stdout).toContain('\u001b[31m');
  expect(untimed(stripVTControlCharacters(colored.stdout))).toBe(untimed(bare.stdout));
});
