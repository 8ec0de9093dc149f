// Picks the command. Each is loaded only when it is asked for.
import { didYouMean, messageOf, RunbookError } from '../data/errors.ts';
import { formatProblem } from '../report/problem.ts';
import { explained, isSystemError } from '../system/errors.ts';
import { wantsColor } from './terminal.ts';

interface Command {
  run(argv: string[]): Promise<number>;
}

const COMMANDS = new Map<string, () => Promise<Command>>([
  ['play', () => import('./play.ts')],
  ['check', () => import('./check.ts')],
  ['generate', () => import('./generate.ts')],
  ['operator', () => import('./operator/command.ts')],
  ['galaxy', () => import('./galaxy.ts')],
  ['sandbox', () => import('./sandbox.ts')],
]);

/**
 * V8 would let garbage grow to several times the live heap, and a pod has a memory limit. This waits until start-up is
 * over, because a changed flag makes Node compile its own modules anew.
 */
function keepHeapSmall(): void {
  const setFlag = () => process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30');
  setTimeout(setFlag, 250).unref();
}

/** Gives the exit status. */
export async function runCommand(name: string, argv: string[]): Promise<number> {
  // A check keeps all that it loads, so collecting more often would only cost time.
  if (name !== 'check') keepHeapSmall();
  try {
    const command = COMMANDS.get(name);
    if (command) return await (await command()).run(argv);
    throw unknownCommand(name);
  } catch (error) {
    return reportFailure(
      hasNoWorkingFolder(error)
        ? new RunbookError('not-found', 'the working folder no longer exists')
        : explained(error),
    );
  }
}

function unknownCommand(name: string): RunbookError {
  const hint = /\.ya?ml$/.test(name) ? `did you mean \`runbook play ${name}\`?` : didYouMean(name, COMMANDS.keys());
  return new RunbookError('usage', `there is no command \`${name}\``, {
    hint: hint ?? '`runbook play` runs playbooks, and `runbook --help` lists the other commands',
  });
}

const hasNoWorkingFolder = (error: unknown): boolean => isSystemError(error) && messageOf(error).endsWith('uv_cwd');

/** Prints what ended a command, and gives ansible-playbook's exit status for it. */
function reportFailure(error: unknown): number {
  if (!(error instanceof RunbookError)) {
    const details = error instanceof Error ? error.stack : String(error);
    process.stderr.write(`runbook has a bug. Please report it with these details:\n${details}\n`);
    return 250;
  }
  // Only a place needs the working folder, whose removal may be the very error.
  const cwd = error.origin ? process.cwd() : '';
  process.stderr.write(`${formatProblem(error, 'error', { color: wantsColor(process.stderr), cwd })}\n`);
  if (error.code === 'usage') return 2;
  return error.code === 'syntax' || error.code === 'structure' ? 4 : 1;
}
