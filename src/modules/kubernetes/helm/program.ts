// Running helm for one task.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import type { Environment } from '../../../data/files.ts';
import { loadJson } from '../../../data/json.ts';
import type { Value } from '../../../data/value.ts';
import { quoteWord } from '../../../data/words.ts';
import { type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { findProgram, runCommand } from '../../local.ts';

export const HELM_GROUPS = ['kubernetes.core.helm', 'community.kubernetes.helm'];

export class Helm {
  /** A private folder that lasts for the task. */
  readonly scratch: string;
  readonly context: ModuleContext;
  readonly env: Environment;
  readonly #program: string;
  #version: Promise<string> | undefined;

  constructor(program: string, scratch: string, env: Environment, context: ModuleContext) {
    this.#program = program;
    this.scratch = scratch;
    this.env = env;
    this.context = context;
  }

  with(variables: Environment): Helm {
    return new Helm(this.#program, this.scratch, { ...this.env, ...variables }, this.context);
  }

  commandText(args: readonly string[]): string {
    return [this.#program, ...args].map((word) => quoteWord(word)).join(' ');
  }

  /** Fails the task if helm fails. */
  async run(args: readonly string[], input?: string) {
    const { rc, stdout, stderr } = await runCommand([this.#program, ...args], this.context, { env: this.env, input });
    const output = { stdout, stderr, command: this.commandText(args) };
    if (rc === 0) return output;
    throw new ModuleFailure(
      `Failure when executing Helm command. Exited ${rc}.\nstdout: ${stdout}\nstderr: ${stderr}`,
      output,
      undefined,
      /Apply failed with \d+ conflict/.test(stderr) ? '`force_conflicts: true` takes those fields back' : undefined,
    );
  }

  /** `isExpected` tests the shape of the JSON, so that a strange answer is never taken for an empty one. */
  async json<T extends Value>(
    isExpected: (value: Value) => value is T,
    args: readonly string[],
    ...names: string[]
  ): Promise<T | null> {
    const { stdout, ...output } = await this.run([...args, '--output=json', '--', ...names]);
    let reason = 'it has the wrong shape';
    try {
      const value = loadJson(stdout);
      if (value === null || isExpected(value)) return value;
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      reason = error.message;
    }
    // The output is left out, because it may hold secret values that are not masked yet.
    throw new ModuleFailure(`cannot read the JSON that \`${output.command}\` printed: ${reason}`, output);
  }

  async isAtLeast(major: number, minor = 0): Promise<boolean> {
    this.#version ??= this.run(['version', '--short']).then(({ stdout }) => stdout);
    const [found = 0, foundMinor = 0] =
      /(\d+)\.(\d+)/
        .exec(await this.#version)
        ?.slice(1)
        .map(Number) ?? [];
    return found > major || (found === major && foundMinor >= minor);
  }

  /** For what must not be on a command line, where every user of the machine could read it. */
  async privateFile(name: string, text: string): Promise<string> {
    const path = join(this.scratch, name);
    await writeFile(path, text, { mode: 0o600 });
    return path;
  }
}

export async function withHelm<T>(
  { binary_path }: { readonly binary_path?: string },
  context: ModuleContext,
  use: (helm: Helm) => Promise<T>,
): Promise<T> {
  const program = binary_path || findProgram('helm', context);
  if (!program)
    throw new RunbookError('not-found', 'helm is not on PATH', { hint: 'install Helm, or set `binary_path`' });
  const env = await context.childEnvironment();
  return withTemporaryFolder(temporaryRoot(env), (scratch) => use(new Helm(program, scratch, env, context)));
}

/** Helm's flags from a table of them. One that is false or has no value is left out. */
export const flags = (table: Readonly<Record<string, string | number | boolean | undefined>>): string[] =>
  Object.entries(table).flatMap(([name, value]) => {
    if (value === undefined || value === false || value === '') return [];
    return value === true ? `--${name}` : `--${name}=${value}`;
  });

/** Masks the password in a URL such as `https://user:password@host`. */
export function notePassword(url: string | undefined, context: ModuleContext): void {
  const password = /^\w+:\/\/[^/:@]*:([^/]+)@/.exec(url ?? '')?.[1];
  if (password) context.addSecret(password);
}
