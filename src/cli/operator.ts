// `runbook operator`
import { readFileSync } from 'node:fs';
import { collectDefaultMetrics } from 'prom-client';
import { RunbookError } from '../data/errors.ts';
import { parseBoolean } from '../data/python.ts';
import { operatorConfig } from '../operator/config/project.ts';
import { errorFields, Log } from '../operator/log.ts';
import { Operator, type Setup } from '../operator/operator.ts';
import { serveMetrics, serveProbes } from '../operator/serving/endpoints.ts';
import { Artifacts } from './operator-artifacts.ts';
import {
  metricsOf,
  OPERATOR_HELP,
  type OperatorFlags,
  parseOperatorFlags,
  playFlagsOf,
  probesOf,
  settingsOf,
  verbosityOf,
} from './operator-flags.ts';
import { createLogger } from './operator-log.ts';
import { runOptionsOf } from './play-flags.ts';
import { extraVarsOf, openProjectFor } from './project-flags.ts';
import { cancelOnSignal } from './terminal.ts';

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
  const project = await openProjectFor(playFlags, operatorConfig(process.cwd(), env));
  try {
    const usual = env.ANSIBLE_VERBOSITY || flags.once !== undefined ? project.config.verbosity : DEFAULT_VERBOSITY;
    const runOptions = {
      ...runOptionsOf(playFlags),
      verbosity: verbosityOf(flags) ?? playFlags.verbose?.length ?? usual,
      extraVars: extraVarsOf(playFlags, project),
    };
    const { kubeconfig = playFlags.kubeconfig, context = playFlags.context } = flags;
    const setup = { project, settings, runOptions, cluster: { kubeconfig, context }, strict: playFlags.strict };
    if (flags.once === undefined) return await serve(setup, flags);
    return await (await import('./operator-once.ts')).runOnce(setup, flags.once, flags.namespace, playFlags);
  } finally {
    await project.close();
  }
}

async function serve(setup: Setup, flags: OperatorFlags): Promise<number> {
  const [probes, metrics] = [probesOf(flags), metricsOf(flags)];
  const { logger, output } = createLogger(flags);
  const log = new Log(logger);
  const printsRuns = parseBoolean(process.env.ANSIBLE_DEBUG_LOGS ?? false);
  const transcripts = new Artifacts(setup.project, log, printsRuns ? (text) => output.line(text) : undefined);
  try {
    const operator = await Operator.load({ ...setup, logger, transcripts });
    const { version }: { version: string } = JSON.parse(
      readFileSync(new URL('../package.json', import.meta.url), 'utf8'),
    );
    const { registry } = operator.metrics;
    operator.metrics.setVersion(version);
    if (metrics) collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
    const probesAt = probes && (await serveProbes(probes, operator.ready));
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
