// Keeps each run's output where ansible-operator does, for `kubectl exec … cat …/artifacts/latest/stdout`.
import { mkdir, readdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Project } from '../engine/project.ts';
import type { Target } from '../kube/types.ts';
import { errorFields, type Log } from '../operator/log.ts';
import type { Transcript, Transcripts } from '../operator/reconcile/reconcile.ts';
import { runnerFolder } from '../operator/reconcile/runner-folder.ts';
import { PlainReporter } from '../report/plain.ts';

/** Masking and printing every result is a large part of a reconcile's work, so it is done only on request. */
const VERBOSITY_FOR_RESULTS = 3;

export class Artifacts implements Transcripts {
  readonly #project: Project;
  readonly #log: Log;
  readonly #print: ((text: string) => void) | undefined;
  /** Names the runs so that they sort by age, across restarts too. */
  #lastRun = 0;
  #hasWarned = false;

  constructor(project: Project, log: Log, print: ((text: string) => void) | undefined) {
    this.#project = project;
    this.#log = log;
    this.#print = print;
  }

  open(target: Target, { verbosity, maxArtifacts }: { verbosity: number; maxArtifacts: number }): Transcript {
    const { cwd, config } = this.#project;
    const parts: string[] = [];
    const output = { write: (text: string) => parts.push(text) };
    const shown = this.#print || verbosity >= VERBOSITY_FOR_RESULTS ? verbosity : 0;
    const reporter = new PlainReporter({
      ...config,
      stdout: output,
      stderr: output,
      color: false,
      verbosity: shown,
      cwd,
    });
    const close = async () => {
      await reporter.close();
      const text = parts.join('');
      this.#print?.(text);
      await this.#keep(join(runnerFolder(target), 'artifacts'), text, maxArtifacts).catch(this.#warnOnce);
    };
    return { onEvent: reporter.onEvent, close };
  }

  discard(target: Target): Promise<void> {
    return rm(runnerFolder(target), { recursive: true, force: true }).catch(this.#warnOnce);
  }

  async #keep(folder: string, text: string, limit: number): Promise<void> {
    this.#lastRun = Math.max(Date.now() * 1000, this.#lastRun + 1);
    const run = String(this.#lastRun);
    await mkdir(join(folder, run), { recursive: true, mode: 0o700 });
    await writeFile(join(folder, run, 'stdout'), text);
    await symlink(run, join(folder, run, 'link'));
    await rename(join(folder, run, 'link'), join(folder, 'latest'));
    if (limit === 0) return;
    const runs = (await readdir(folder)).filter((name) => /^\d+$/.test(name)).sort();
    for (const old of runs.slice(0, -limit)) await rm(join(folder, old), { recursive: true });
  }

  /** A full or read-only disk must not fail a reconcile, nor flood the log. */
  readonly #warnOnce = (error: unknown): void => {
    if (!this.#hasWarned) this.#log.write('warn', 'cannot keep the output of runs', errorFields(error));
    this.#hasWarned = true;
  };
}
