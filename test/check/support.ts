import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

/** A playbook whose tasks start on line 3. */
export const playbook = (tasks: string) =>
  `- hosts: localhost\n  tasks:\n${tasks.replace(/^\n/, '').replace(/^(?=.)/gm, '  ')}\n`;

/** The JSON report. `lines` has each problem as `file:line severity: message (hint)`. */
export async function checkIn(cwd: string, ...args: string[]) {
  const { status, stdout, stderr } = await runbook(['check', '--output', 'json', ...args], { cwd });
  expect(stderr).toBe('');
  const report = JSON.parse(stdout);
  expect(status).toBe(report.errors > 0 ? 4 : 0);
  const lines = report.problems.map(
    ({ file, line, severity, message, hint }) => `${file}:${line} ${severity}: ${message}${hint ? ` (${hint})` : ''}`,
  );
  return { ...report, lines };
}

export const checkFiles = (files, ...args: string[]) => checkIn(scratchFolder(files), ...args);

export const startingWith = (starts: string[]) =>
  starts.map((start) => expect.stringMatching(`^${start.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}`));
