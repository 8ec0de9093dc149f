// The engine's entry point: load playbooks, check them, and run them.

import { type Problem, RunbookError } from '../data/errors.ts';
import { collect, type LoadContext } from '../playbook/load-context.ts';
import { loadPlaybook } from '../playbook/plays.ts';
import type { Playbook } from '../playbook/tree.ts';
import type { HostRecap } from './events.ts';
import { maskError } from './masking/events.ts';
import { LoadError, loadAt } from './play/loading.ts';
import { runPlay } from './play/play.ts';
import type { Finding } from './preflight/preflight.ts';
import { type PreflightOptions, preflight } from './preflight/preflight.ts';
import type { Run } from './run.ts';
import { jobs } from './task/jobs.ts';
import { TOP } from './variables/scope.ts';

/** `invalid`: the playbook has faults. `error`: something that the run needs is missing. */
export type RunStatus = 'ok' | 'failed' | 'unreachable' | 'invalid' | 'error' | 'cancelled';

/** As ansible-playbook has them, but for a cancelled run, which ends as shells expect. */
export const EXIT_CODES: Readonly<Record<RunStatus, number>> = {
  ok: 0,
  error: 1,
  failed: 2,
  unreachable: 4,
  invalid: 4,
  cancelled: 130,
};

export type PlaybookLoader = (context: LoadContext) => Playbook;

export const playbookAt =
  (path: string): PlaybookLoader =>
  (context) =>
    loadPlaybook(path, context);

interface Checked {
  readonly playbooks: readonly Playbook[];
  readonly findings: readonly Finding[];
}

/** Loads playbooks and finds all that can be found without running them. */
export async function loadAndCheck(
  run: Run,
  loaders: readonly PlaybookLoader[],
  options: PreflightOptions = {},
): Promise<Checked> {
  const { playbooks, problems } = await loadAt({ run, directory: run.project.cwd, scope: TOP }, (context) => ({
    playbooks: loaders.flatMap((load) => collect(context, () => load(context)) ?? []),
    problems: context.problems,
  }));
  run.reportFileWarnings();
  return { playbooks, findings: await preflight(run, playbooks, problems, options) };
}

/** Reports findings. Undefined if the run may go ahead. */
export function reportFindings(run: Run, findings: readonly Finding[]): RunStatus | undefined {
  const fatal = findings.filter(({ isFatal }) => isFatal);
  for (const { problem, isFatal } of findings) {
    if (isFatal) run.emit({ type: 'error', problem });
    else run.warn(problem);
  }
  if (fatal.length === 0) return undefined;
  const isMissing = ({ problem, stage }: Finding): boolean => stage === 'load' && !isFault(problem);
  return fatal.every(isMissing) ? 'error' : 'invalid';
}

const isFault = ({ code }: Problem): boolean =>
  ['syntax', 'structure', 'unsupported', 'template-syntax', 'undefined', 'limit'].includes(code);

export function recapOf({ hosts }: Run): Map<string, HostRecap> {
  return new Map([...hosts.values()].flatMap(({ name, recap }) => (recap ? [[name, { ...recap }]] : [])));
}

/** Runs playbooks that have passed preflight. Errors are reported as events. */
export async function execute(run: Run, playbooks: readonly Playbook[]): Promise<RunStatus> {
  try {
    checkLimit(run);
    for (const { plays } of playbooks) {
      for (const play of plays) if (run.ended || !(await runPlay(run, play))) break;
      await run.yieldToEventLoop();
      run.emit({ type: 'recap', hosts: recapOf(run) });
      if ([...run.hosts.values()].some((host) => host.isUnreachable)) return 'unreachable';
      if ([...run.hosts.values()].some((host) => host.failed)) return 'failed';
    }
    if (run.startAt === undefined) return 'ok';
    throw new RunbookError('usage', `no task is named \`${run.startAt}\`, so none was run`, {
      hint: '--start-at-task cannot see into `include_tasks` and `include_role`',
    });
  } catch (error) {
    return statusAfter(error, run);
  } finally {
    const unfinished = [...run.services.get(jobs).all.values()].filter(({ result }) => !result).length;
    if (unfinished > 0 && !run.signal.aborted) {
      run.warn({ code: 'timeout', message: `the run ends with ${unfinished} \`async\` task(s) still going` });
    }
  }
}

/** Preflight, and then the playbooks unless it stops them. */
export async function checkAndExecute(run: Run, loaders: readonly PlaybookLoader[]): Promise<RunStatus> {
  try {
    const { playbooks, findings } = await loadAndCheck(run, loaders);
    return reportFindings(run, findings) ?? (await execute(run, playbooks));
  } catch (error) {
    if (run.signal.aborted) return 'cancelled';
    throw error;
  }
}

function checkLimit({ options: { limit }, inventory }: Run): void {
  if (!limit || inventory.match(limit).length > 0) return;
  throw new RunbookError('usage', `no host matches --limit \`${limit}\``);
}

function statusAfter(error: unknown, run: Run): RunStatus {
  if (run.signal.aborted) {
    run.emit({ type: 'recap', hosts: recapOf(run) });
    return 'cancelled';
  }
  if (!(error instanceof RunbookError)) throw maskError(error, run.secrets, run.project.files);
  for (const problem of error instanceof LoadError ? error.problems : [error]) run.emit({ type: 'error', problem });
  return isFault(error) ? 'invalid' : 'error';
}
