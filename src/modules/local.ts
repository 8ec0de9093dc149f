// Files and programs of this machine, as a task sees them: from the playbook's folder, with the task's environment.

import { constants } from 'node:os';
import { isAbsolute } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import type { ArgumentProblem, TaskContext } from '../engine/module.ts';
import { ActionError } from '../engine/module.ts';
import { beneath } from '../system/files.ts';
import { runProcess, which } from '../system/process.ts';
import { bytesToText, textToBytes } from '../template/python/bytes.ts';

/** Makes a task's path absolute. An empty one stays empty, so that an empty variable never means the playbook's folder. */
export const locate = (path: string, { directory }: TaskContext): string => path && beneath(directory, path);

/** Finds a file that the playbook brings with it, or says where it looked. */
export function requireFile(subfolder: string, name: string, context: TaskContext): string {
  const path = name && context.findFile(subfolder, name);
  if (path) return path;
  const hint = `looked in ${subfolder}/ of these folders, and in the folders themselves: ${context.searchPath.join(', ')}`;
  throw new ActionError('not-found', `Could not find or access '${name}'`, isAbsolute(name) ? {} : { hint });
}

/** What `read` refuses of an option is known before the task runs, so that Ansible can be given the task. */
export function refusalsOf(option: string, read: () => unknown): ArgumentProblem[] {
  try {
    read();
    return [];
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    return [{ code: error.code, message: error.message, hint: error.hint, path: [option] }];
  }
}

export const findProgram = (name: string, { environment, directory }: TaskContext, moreFolders?: readonly string[]) =>
  which(name, environment, directory, moreFolders);

interface CommandOptions {
  /** The default is the playbook's folder. */
  readonly cwd?: string;
  /** The default is the task's `childEnvironment()`. */
  readonly env?: Environment;
  readonly input?: string | undefined;
  readonly realPipes?: boolean;
}

interface CommandResult {
  /** The exit status, or minus the number of the signal that ended it. */
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program for a task, and stops it if the task is cancelled. */
export async function runCommand(
  argv: readonly string[],
  context: TaskContext,
  { cwd = context.directory, env, input, realPipes }: CommandOptions = {},
): Promise<CommandResult> {
  const { status, signal, stdout, stderr } = await runProcess(argv, {
    cwd,
    env: env ?? (await context.childEnvironment()),
    signal: context.signal,
    input: input === undefined ? undefined : textToBytes(input),
    realPipes,
  });
  const rc = signal ? -constants.signals[signal] : (status ?? 0);
  return { rc, stdout: bytesToText(stdout), stderr: bytesToText(stderr) };
}
