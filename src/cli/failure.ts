import { didYouMean, RunbookError } from '../data/errors.ts';
import { formatProblem } from '../report/problem.ts';
import { wantsColor } from './terminal.ts';

export function unknownCommand(name: string, known: Iterable<string>): RunbookError {
  const hint = /\.ya?ml$/.test(name) ? `did you mean \`runbook play ${name}\`?` : didYouMean(name, known);
  return new RunbookError('usage', `there is no command \`${name}\``, { hint: hint ?? 'see `runbook --help`' });
}

/** Prints what ended a command, and gives ansible-playbook's exit status for it. */
export function reportFailure(error: unknown): number {
  if (!(error instanceof RunbookError)) {
    const details = error instanceof Error ? error.stack : String(error);
    process.stderr.write(`runbook has a bug. Please report it with these details:\n${details}\n`);
    return 250;
  }
  process.stderr.write(`${formatProblem(error, 'error', { color: wantsColor(process.stderr), cwd: process.cwd() })}\n`);
  if (error.code === 'usage') return 2;
  return error.code === 'syntax' || error.code === 'structure' ? 4 : 1;
}
