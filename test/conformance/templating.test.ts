import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { CASE_ENVIRONMENT, casesOf, templateCasesOf, templatePlaybook, templateResults } from './cases.js';

// An exception of JavaScript's ends the run with status 250, which `templateResults` refuses.
// These words show one that was caught on the way and passed off as the user's mistake.
const INTERNAL_ERROR =
  /too large or too deep|Cannot (read|set|destructure|convert|mix)|is not a function|\b(Type|Range|Reference)Error\b|\[object \w+\]|\n +at /;

describe.each(casesOf('templating'))('$name', ({ path }) => {
  const cases = templateCasesOf(path);
  let tasks;
  beforeAll(async () => {
    const cwd = scratchFolder(templatePlaybook(cases));
    tasks = templateResults(await runbook(['play', 'play.yml'], { cwd, env: CASE_ENVIRONMENT }));
  });

  test.each(cases.map((recorded, index) => ({ ...recorded, index })))('$template', ({ index, expected }) => {
    expect(tasks[index].result).toBe(expected);
    expect(tasks[index].output).not.toMatch(INTERNAL_ERROR);
  });
});
