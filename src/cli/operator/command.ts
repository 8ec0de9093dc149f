// `runbook operator`

import { readFileSync } from 'node:fs';
import { collectDefaultMetrics } from 'prom-client';
import { RunbookError } from '../../data/errors.ts';
import { parseBoolean } from '../../data/python.ts';
import type { RunEvent } from '../../engine/events.ts';
import { EXIT_CODES } from '../../engine/execute.ts';
import { operatorConfig } from '../../operator/config/settings.ts';
import { errorFields, Log } from '../../operator/log.ts';
import { reconcileOnce } from '../../operator/once.ts';
import { Operator, type OperatorSetup } from '../../operator/operator.ts';
import type { Transcripts } from '../../operator/reconcile/reconcile.ts';
import { serveMetrics, serveProbes } from '../../operator/serving/endpoints.ts';
import { withRunner } from '../../runner/runner.ts';
import { withConnectionFlags } from '../connection-flags.ts';
import { reporterFor } from '../play.ts';
import { type PlayFlags, runOptionsOf } from '../play-flags.ts';
import { extraVarsOf, runnerOptionsOf } from '../project-flags.ts';
import { cancelOnSignal } from '../terminal.ts';
import {
  metricsOf,
  OPERATOR_HELP,
  type OperatorFlags,
  parseOperatorFlags,
  playFlagsOf,
  probesOf,
  settingsOf,
  verbosityOf,
} from './flags.ts';
import { Artifacts, createLogger } from './output.ts';

const DEFAULT_VERBOSITY = 2;

export async function run(argv: string[]): Promise<number> {
  const flags = parseOperatorFlags(argv);
  if (flags.help) {
    process.stdout.write(OPERATOR_HELP);
    return 0;
  }
  if (flags.namespace !== undefined && flags.once === undefined) {
    throw new RunbookError('usage', '--namespace goes with --once', {
      hint: 'set WATCH_NAMESPACE to limit the watches',
    });
  }
  const { env } = process;
  if (flags['ansible-roles-path']) env.ANSIBLE_ROLES_PATH = flags['ansible-roles-path'];
  if (flags['ansible-collections-path']) env.ANSIBLE_COLLECTIONS_PATH = flags['ansible-collections-path'];
  const [settings, playFlags] = [settingsOf(flags), playFlagsOf(flags)];
  const { kubeconfig = playFlags.kubeconfig, context = playFlags.context } = flags;
  const projectFlags = { ...playFlags, ...(flags['no-ansible'] && { 'no-ansible': true }) };
  const options = await withConnectionFlags(
    await runnerOptionsOf(projectFlags, operatorConfig(process.cwd(), env)),
    playFlags,
  );
  return withRunner({ ...options, cluster: { kubeconfig, context, scope: { strict: playFlags.strict } } }, (runner) => {
    const { project } = runner;
    const usual = env.ANSIBLE_VERBOSITY || flags.once !== undefined ? project.config.verbosity : DEFAULT_VERBOSITY;
    const runOptions = {
      ...runOptionsOf(playFlags),
      verbosity: verbosityOf(flags) ?? playFlags.verbose?.length ?? usual,
      extraVars: extraVarsOf(playFlags, project),
    };
    const setup = { runner, settings, runOptions };
    return flags.once === undefined ? serve(setup, flags) : runOnce(setup, flags.once, flags.namespace, playFlags);
  });
}

async function serve(setup: OperatorSetup, flags: OperatorFlags): Promise<number> {
  const [probes, metrics] = [probesOf(flags), metricsOf(flags)];
  const { logger, output } = createLogger(flags);
  const log = new Log(logger);
  const printsRuns = parseBoolean(process.env.ANSIBLE_DEBUG_LOGS ?? false);
  const transcripts = new Artifacts(setup.runner.project, log, printsRuns ? (text) => output.line(text) : undefined);
  try {
    const operator = await Operator.load({ ...setup, logger, transcripts });
    const { version }: { version: string } = JSON.parse(
      readFileSync(new URL('../package.json', import.meta.url), 'utf8'),
    );
    const { registry } = operator.metrics;
    operator.metrics.setVersion(version);
    if (metrics) collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
    const probesAt = probes && (await serveProbes(probes, () => operator.whyNotReady()));
    const metricsAt = metrics && (await serveMetrics(metrics, () => registry.metrics(), operator.client, log));
    const { server } = operator.client;
    log.write('info', 'starting', { version, server, probesPort: probesAt?.port, metricsPort: metricsAt?.port });

    cancelOnSignal().addEventListener('abort', () => operator.stop());
    return await operator.run().then(
      () => 0,
      (error: unknown) => {
        log.write('error', 'the operator has stopped', errorFields(error));
        return 1;
      },
    );
  } finally {
    output.flush();
  }
}

export async function runOnce(setup: OperatorSetup, object: string, namespace: string | undefined, flags: PlayFlags) {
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
  const single = { kind, name, namespace, signal: cancelOnSignal(), onFinding: onEvent };
  try {
    const outcome = await reconcileOnce({ ...setup, transcripts }, single).finally(() => reporter.close());
    const { result, failure = '', nextMs = 0 } = outcome;
    if (result === 'failed' && !hasShownFailure) throw new RunbookError('failed', failure);
    if (result === 'requeued') process.stderr.write(`The role asks to run again in ${nextMs / 1000} s.\n`);
    if (result === 'skipped') process.stderr.write(`${object} is being deleted, and has no finalizer to run.\n`);
    return EXIT_CODES[result === 'failed' || result === 'cancelled' ? result : 'ok'];
  } catch (error) {
    // The reporter has listed the faults that kept the run from starting.
    if (hasShownFailure && error instanceof RunbookError) return EXIT_CODES.invalid;
    throw error;
  }
}

const hasFailed = ({ failed }: { readonly failed: number }): boolean => failed > 0;
