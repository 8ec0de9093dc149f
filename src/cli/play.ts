// `runbook play`

import { RunbookError } from '../data/errors.ts';
import type { Listener } from '../engine/events.ts';
import { EXIT_CODES, execute, loadAndCheck, playbookAt, type RunStatus, reportFindings } from '../engine/execute.ts';
import type { Run } from '../engine/run.ts';
import { Rights } from '../kube/rights.ts';
import { type Config, loadConfig } from '../playbook/config.ts';
import { createReporter, type Reporter } from '../report/index.ts';
import { isChange } from '../report/result.ts';
import { type Runner, withRunner } from '../runner/runner.ts';
import { withConnectionFlags } from './connection-flags.ts';
import { oneOf } from './flags.ts';
import { listing, onlyLists } from './listing.ts';
import { PLAY_HELP, type PlayFlags, parsePlayFlags, runOptionsOf } from './play-flags.ts';
import { checkClusterFlags, clusterOptionsOf, extraVarsOf, runnerOptionsOf } from './project-flags.ts';
import { manifestsText, Reports, writeOutputFile } from './reports.ts';
import { ask, cancellable, say, wantsColor } from './terminal.ts';

/** The exit status of `--fail-on-change`. */
const CHANGED = 3;

export async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals: paths } = parsePlayFlags(argv);
  if (flags.help) {
    process.stdout.write(PLAY_HELP);
    return 0;
  }
  if (paths.length === 0) throw new RunbookError('usage', 'name a playbook', { hint: 'see `runbook play --help`' });
  checkClusterFlags(flags);
  const failsOnChange = flags['fail-on-change'] ?? false;
  const reports = new Reports(flags.report ?? [], {
    cwd: process.cwd(),
    checkMode: flags.check ?? false,
    failsOnChange,
  });
  let hasChanged = false;
  const listener: Listener = (event) => {
    reports.onEvent(event);
    hasChanged ||= failsOnChange && (event.type === 'item' || event.type === 'result') && isChange(event);
  };
  let status: RunStatus = 'error';
  try {
    status = await setUpAndPlay(paths, flags, listener);
    // The recap counts only the tasks that ended, and so may look like a success.
    if (status === 'cancelled') say('The run was cancelled');
    return status === 'ok' && hasChanged ? CHANGED : EXIT_CODES[status];
  } catch (error) {
    if (error instanceof RunbookError) reports.onEvent({ type: 'error', problem: error });
    throw error;
  } finally {
    reports.write(status);
  }
}

async function setUpAndPlay(paths: string[], flags: PlayFlags, listener: Listener): Promise<RunStatus> {
  const config = loadConfig({ cwd: process.cwd(), env: process.env });
  const options = await withConnectionFlags(await runnerOptionsOf(flags, config), flags);
  const reporter = await reporterFor(flags, config);
  return cancellable('cancelled', (signal) => {
    const rights = flags['rbac-out'] === undefined ? undefined : new Rights();
    const cluster = clusterOptionsOf(flags, { signal, strict: flags.strict, observers: rights && [rights] });
    return withRunner({ ...options, cluster }, (runner) => {
      const run = runner.newRun({
        ...runOptionsOf(flags),
        extraVars: extraVarsOf(flags, runner.project),
        signal,
        onEvent(event) {
          reporter.onEvent(event);
          listener(event);
        },
        prompt: process.stdin.isTTY ? (...question) => reporter.suspend(() => ask(...question)) : undefined,
      });
      return play(runner, run, paths, flags, rights);
    }).finally(() => reporter.close());
  });
}

export function reporterFor(flags: PlayFlags, config: Config): Promise<Reporter> {
  const { stdout, stderr, env } = process;
  const isLive = stdout.isTTY && env.TERM !== 'dumb' && !onlyLists(flags);
  return createReporter(
    oneOf('--output', flags.output ?? (isLive ? 'tree' : 'plain'), ['tree', 'plain', 'json', 'github']),
    {
      stdout,
      stderr,
      color: wantsColor(stdout, config),
      verbosity: flags.verbose?.length ?? config.verbosity,
      displaySkippedHosts: config.displaySkippedHosts,
      displayOkHosts: config.displayOkHosts,
      cwd: process.cwd(),
    },
  );
}

async function play(runner: Runner, run: Run, paths: string[], flags: PlayFlags, rights?: Rights): Promise<RunStatus> {
  const { playbooks, findings } = await loadAndCheck(run, paths.map(playbookAt));
  // A list of tasks or hosts needs no more than a playbook that loads.
  const needsAll = !onlyLists(flags) || flags['syntax-check'];
  const refusal = reportFindings(run, needsAll ? findings : findings.filter(({ stage }) => stage === 'load'));
  if (refusal) return refusal;
  if (onlyLists(flags)) {
    process.stdout.write(await listing(run, playbooks, paths, flags));
    return 'ok';
  }
  // A file that cannot be written, or a sandbox that cannot start, must stop the run before its first task.
  const rolesFile = flags['rbac-out'] ?? '';
  if (rights) writeOutputFile(rolesFile, '', 'a');
  await runner.cluster.whenReady();
  const status = await execute(run, playbooks);
  if (rights) writeOutputFile(rolesFile, manifestsText(rights.manifests()));
  return status;
}
