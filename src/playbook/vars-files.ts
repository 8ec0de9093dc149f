import { join, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { isFile } from '../data/files.ts';
import type { Origin } from '../data/origin.ts';
import { similarFileHint } from './project-files.ts';

/** The first alternative of a `vars_files` entry that exists. */
export function findVarsFile(names: readonly string[], directory: string): string | undefined {
  return names
    .flatMap((name) => [resolve(join(directory, 'vars'), name), resolve(directory, name)])
    .find((path) => isFile(path));
}

export function missingVarsFile(names: readonly string[], directory: string, origin: Origin | undefined): RunbookError {
  const hint = similarFileHint(resolve(directory, names[0] ?? ''));
  return new RunbookError('not-found', `the variables file ${names.join(' or ')} does not exist`, { origin, hint });
}
