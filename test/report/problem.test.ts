import fc from 'fast-check';
import { Origin } from '../../src/data/origin.ts';
import { formatProblem } from '../../src/report/problem.ts';

const format = (problem) =>
  formatProblem({ code: 'syntax', message: 'bad', ...problem }, 'error', { color: false, cwd: '/project' });
const at = (text, name = '/project/a.yml') => ({ origin: new Origin({ name, text }, text.indexOf('!')) });

test.each([
  [{}, 'error: bad'],
  [{ message: 'bad\r\nworse', hint: 'mend it' }, 'error: bad\n  worse\n  hint: mend it'],
  [at('a\r\n\tb: !\r\n'), 'a.yml:2:5: error: bad\n  2 |  b: !\n    |     ^'],
  [at('部署e\u0301: !'), 'a.yml:1:7: error: bad\n  1 | 部署e\u0301: !\n    |        ^'],
  [at('!', '/elsewhere/a.yml'), '/elsewhere/a.yml:1:1: error: bad\n  1 | !\n    | ^'],
  [at('!', '<-e>'), '<-e>:1:1: error: bad\n  1 | !\n    | ^'],
])('formats a problem (%#)', (problem, text) => {
  expect(format(problem)).toBe(text);
});

test('keeps the caret under its character, within 80 columns, however long the line is', () => {
  const property = fc.property(fc.nat(300), fc.nat(300), (before, after) => {
    const [, line, caret] = format(at(`${'x'.repeat(before)}!${'y'.repeat(after)}`)).split('\n');
    expect(caret.indexOf('^')).toBe(line.indexOf('!'));
    expect(line.length).toBeLessThanOrEqual(80);
  });
  fc.assert(property, { seed: 1 });
});
