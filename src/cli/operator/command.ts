// `runbook operator`

import { RunbookError } from '../../data/errors.ts';
import type { RunEvent } from '../../engine/events.ts';
import { EXIT_CODES } from '../../engine/execute.ts';
import type { Project } from '../../engine/project.ts';
import type { RunOptions } from '../../engine/run.ts';
import { operatorConfig } from '../../operator/config/settings.ts';
import { reconcileOnce } from '../../operator/once.ts';
import type { OperatorSetup } from '../../operator/operator.ts';
import type { Transcripts } from '../../operator/reconcile/reconcile.ts';
import { chooseCluster } from '../../runner/cluster.ts';
import { closingOnError, openRunnerOn } from '../../runner/runner.ts';
import { limitMemory } from '../../system/memory.ts';
import { withConnectionFlags } from '../connection-flags.ts';
import { reporterFor } from '../play.ts';
import { type PlayFlags, runOptionsOf } from '../play-flags.ts';
import { checkClusterFlags, extraVarsOf, runnerOptionsOf } from '../project-flags.ts';
import { cancellable, say } from '../terminal.ts';
import {
  memoryLimitOf,
  OPERATOR_HELP,
  type OperatorFlags,
  parseOperatorFlags,
  playFlagsOf,
  settingsOf,
  verbosityOf,
} from './flags.ts';
import { serve } from './serve.ts';

const DEFAULT_VERBOSITY = 2;

export async function run(argv: string[]): Promise<number> {
  const flags = parseOperatorFlags(argv);
  if (flags.help) {
    process.stdout.write(OPERATOR_HELP);
    return 0;
  }
  const { once, namespace } = flags;
  if (namespace !== undefined && once === undefined) {
    throw new RunbookError('usage', '--namespace goes with --once', {
      hint: 'set WATCH_NAMESPACE to limit the watches',
    });
  }
  const misfit = once !== undefined && (['sandbox', 'reload', 'rbac-out'] as const).find((name) => flags[name]);
  if (misfit)
    throw new RunbookError('usage', `--${misfit} is for an operator that keeps running, so it excludes --once`);
  const { env } = process;
  const memoryLimit = memoryLimitOf(flags, env);
  if (memoryLimit) limitMemory(memoryLimit);
  if (flags['ansible-roles-path']) env.ANSIBLE_ROLES_PATH = flags['ansible-roles-path'];
  if (flags['ansible-collections-path']) env.ANSIBLE_COLLECTIONS_PATH = flags['ansible-collections-path'];
  const [settings, playFlags] = [settingsOf(flags), playFlagsOf(flags)];
  const { kubeconfig = playFlags.kubeconfig, context = playFlags.context, sandbox = false } = flags;
  checkClusterFlags({ ...playFlags, ...flags });

  const command = async (signal: AbortSignal): Promise<number> => {
    const cluster = await chooseCluster(process.cwd(), env, {
      kubeconfig,
      context,
      scope: { strict: playFlags.strict },
      sandbox: sandbox ? { signal, onProgress: say } : undefined,
    });
    const open = async (): Promise<OperatorSetup> => {
      const projectFlags = { ...playFlags, ...(flags['no-ansible'] && { 'no-ansible': true }) };
      const options = await runnerOptionsOf(projectFlags, operatorConfig(process.cwd(), env));
      const runner = await openRunnerOn(cluster, await withConnectionFlags(options, playFlags));
      return closingOnError(runner, async () => ({
        runner,
        settings,
        runOptions: runOptionsFor(runner.project, flags, playFlags),
      }));
    };
    try {
      if (once === undefined) return await serve(open, settings, flags, signal);
      const setup = await open();
      const status = await closingOnError(setup.runner, () => runOnce(setup, once, namespace, playFlags, signal));
      await setup.runner.close();
      return status;
    } finally {
      await cluster.close();
    }
  };
  // To be stopped is how an operator ends.
  return cancellable(once === undefined ? EXIT_CODES.ok : EXIT_CODES.cancelled, command);
}

function runOptionsFor(project: Project, flags: OperatorFlags, playFlags: PlayFlags): RunOptions {
  const usual =
    process.env.ANSIBLE_VERBOSITY || flags.once !== undefined ? project.config.verbosity : DEFAULT_VERBOSITY;
  return {
    ...runOptionsOf(playFlags),
    verbosity: verbosityOf(flags) ?? playFlags.verbose?.length ?? usual,
    extraVars: extraVarsOf(playFlags, project),
  };
}

async function runOnce(
  setup: OperatorSetup,
  object: string,
  namespace: string | undefined,
  flags: PlayFlags,
  signal: AbortSignal,
) {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(object) ?? [];
  if (!kind || !name) throw new RunbookError('usage', `--once must be KIND/NAME, not \`${object}\``);
  const { config } = setup.runner.project;
  const reporter = await reporterFor(flags, { ...config, verbosity: setup.runOptions.verbosity ?? config.verbosity });
  let hasShownFailure = false;
  const onEvent = (event: RunEvent): void => {
    hasShownFailure ||= event.type === 'error' || (event.type === 'recap' && [...event.hosts.values()].some(hasFailed));
    reporter.onEvent(event);
  };
  const transcripts: Transcripts = { open: () => ({ onEvent, close: async () => {} }), discard: async () => {} };
  // A fault in another kind's playbook is printed too, and is no failure of this reconcile.
  let hasShownFault = false;
  const onFinding = (event: RunEvent): void => {
    hasShownFault ||= event.type === 'error';
    reporter.onEvent(event);
  };
  const single = { kind, name, namespace, signal, onFinding };
  try {
    const outcome = await reconcileOnce({ ...setup, transcripts }, single).finally(() => reporter.close());
    const { result, failure = '', nextMs = 0 } = outcome;
    if (result === 'failed' && !hasShownFailure) throw new RunbookError('failed', failure);
    if (result === 'requeued') process.stderr.write(`The role asks to run again in ${nextMs / 1000} s.\n`);
    if (result === 'skipped') process.stderr.write(`${object} is being deleted, and has no finalizer to run.\n`);
    return EXIT_CODES[result === 'failed' || result === 'cancelled' ? result : 'ok'];
  } catch (error) {
    // The reporter has listed the faults that kept the run from starting.
    if (hasShownFault && error instanceof RunbookError && error.code === 'structure') return EXIT_CODES.invalid;
    throw error;
  }
}

const hasFailed = ({ failed }: { readonly failed: number }): boolean => failed > 0;
