// What the operator writes: its log, in the formats of zap, which ansible-operator uses; the output of runs; its rights.

import { mkdir, readdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringifyJson } from '../../data/json.ts';
import type { Project } from '../../engine/project.ts';
import type { Target } from '../../kube/types.ts';
import { errorFields, type Log, type Logger, type LogLevel } from '../../operator/log.ts';
import type { Transcript, Transcripts } from '../../operator/reconcile/reconcile.ts';
import { runnerFolder } from '../../operator/reconcile/variables.ts';
import type { OperatorRights } from '../../operator/rights.ts';
import { PlainReporter } from '../../report/plain.ts';
import { Batch } from '../../report/reporter.ts';
import { oneLine, printable } from '../../report/text.ts';
import { oneOf } from '../flags.ts';
import { manifestsText, writeOutputFile } from '../reports.ts';
import type { OperatorFlags } from './flags.ts';

const LEVELS = ['debug', 'info', 'warn', 'error', 'panic'] as const;

const nanos = () => BigInt(Date.now()) * 1_000_000n;

const CLOCKS = {
  rfc3339: () => new Date().toISOString().replace(/\.\d+/, ''),
  rfc3339nano: () => new Date().toISOString(),
  iso8601: () => new Date().toISOString(),
  epoch: () => Date.now() / 1000,
  millis: () => Date.now(),
  nanos,
  nano: nanos,
};

/** A number stands for a depth of debugging. */
function threshold(flag: string, written: string): (level: LogLevel) => boolean {
  const least = LEVELS.indexOf(/^[1-9]\d*$/.test(written) ? 'debug' : oneOf(flag, written.toLowerCase(), LEVELS));
  return (level) => LEVELS.indexOf(level) >= least;
}

export function createLogger(flags: OperatorFlags): { logger: Logger; output: Batch } {
  const isDevelopment = flags['zap-devel'];
  const isShown = threshold('--zap-log-level', flags['zap-log-level'] ?? (isDevelopment ? 'debug' : 'info'));
  const hasStack = threshold('--zap-stacktrace-level', flags['zap-stacktrace-level'] ?? 'error');
  const encoder = flags['zap-encoder']?.toLowerCase() ?? (isDevelopment ? 'console' : 'json');
  const isJson = oneOf('--zap-encoder', encoder, ['json', 'console']) === 'json';
  const clocks = Object.keys(CLOCKS) as (keyof typeof CLOCKS)[];
  const now = CLOCKS[oneOf('--zap-time-encoding', flags['zap-time-encoding']?.toLowerCase() ?? 'rfc3339', clocks)];
  const output = new Batch(process.stdout);
  const logger: Logger = ({ level, msg, ...fields }) => {
    if (!isShown(level)) return;
    if (!hasStack(level)) fields.stacktrace = undefined;
    const line = isJson
      ? printable(stringifyJson({ level, ts: now(), msg, ...fields }))
      : [now(), level.toUpperCase(), oneLine(msg), printable(stringifyJson(fields))].join('\t');
    if (level === 'info' && 'task' in fields) output.lineSoon(line);
    else output.line(line);
  };
  return { logger, output };
}

/** Masking and printing every result is a large part of a reconcile's work, so it is done only on request. */
const VERBOSITY_FOR_RESULTS = 3;

export class Artifacts implements Transcripts {
  readonly #project: Project;
  readonly #log: Log;
  readonly #print: ((text: string) => void) | undefined;
  /** Names the runs so that they sort by age, across restarts too. */
  #lastRun = 0;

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
    this.#log.once('warn', 'cannot keep the output of runs', errorFields(error));
  };
}

const RIGHTS_INTERVAL_MS = 1000;

/** Keeps the file of `--rbac-out` up to date, so that it can be read while the operator runs. Gives what writes it now. */
export function keepWritten(path: string, rights: OperatorRights, log: Log): () => void {
  let written: string | undefined;
  const write = (): void => {
    const text = manifestsText(rights.manifests());
    if (text !== written) writeOutputFile(path, text);
    written = text;
  };
  // A path that cannot be written stops the start.
  write();
  setInterval(() => {
    try {
      write();
    } catch (error) {
      log.once('warn', 'cannot write the rights', errorFields(error));
    }
  }, RIGHTS_INTERVAL_MS).unref();
  return write;
}
