// An operator that keeps running: its log, its probes and its metrics, through all versions of its project.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { parseBoolean } from '../../data/python.ts';
import { quoteWord } from '../../data/words.ts';
import { type OperatorSettings, watchedNamespaces } from '../../operator/config/settings.ts';
import { Snapshot } from '../../operator/config/snapshot.ts';
import { errorFields, Log } from '../../operator/log.ts';
import { Operator, type OperatorSetup } from '../../operator/operator.ts';
import { OperatorRights } from '../../operator/rights.ts';
import { serveMetrics, serveProbes } from '../../operator/serving/endpoints.ts';
import { closingOnError } from '../../runner/runner.ts';
import { onAbort, unlessAborted } from '../../system/cancellation.ts';
import { say } from '../terminal.ts';
import { applyDefinitions } from './definitions.ts';
import { metricsOf, type OperatorFlags, probesOf } from './flags.ts';
import { Artifacts, createLogger, keepWritten } from './output.ts';
import { nextVersion, requireNoNewFault, type Version } from './reload.ts';

/** `open` reads the project anew. This gives the exit status, once the signal or a lost Lease has stopped the operator. */
export async function serve(
  open: () => Promise<OperatorSetup>,
  settings: OperatorSettings,
  flags: OperatorFlags,
  signal: AbortSignal,
): Promise<number> {
  const [probes, metrics] = [probesOf(flags), metricsOf(flags)];
  const { logger, output } = createLogger(flags);
  const log = new Log(logger);
  const print = parseBoolean(process.env.ANSIBLE_DEBUG_LOGS ?? false) ? (text: string) => output.line(text) : undefined;
  const { version }: { version: string } = JSON.parse(
    readFileSync(new URL('../package.json', import.meta.url), 'utf8'),
  );
  const processMetrics = new Registry();
  if (metrics) collectDefaultMetrics({ register: processMetrics, eventLoopMonitoringPrecision: 100 });
  const rightsFile = flags['rbac-out'];
  const rights = rightsFile === undefined ? undefined : new OperatorRights(watchedNamespaces(settings, process.env));
  const outputs = new Set(rightsFile === undefined ? [] : [resolve(rightsFile)]);
  const newSnapshot = () => new Snapshot(outputs);

  const load = async (snapshot: Snapshot | undefined, running?: Version): Promise<Version> => {
    const setup = await open();
    const { runner } = setup;
    return closingOnError(runner, async () => {
      const transcripts = new Artifacts(runner.project, log, print);
      const operator = await Operator.load({ ...setup, logger, transcripts, rights, snapshot });
      const loaded = { runner, operator, snapshot };
      if (running) requireNoNewFault(loaded, running);
      if (flags.sandbox) await applyDefinitions(runner.project.cwd, operator.client.with({ signal }), log);
      operator.metrics.describeProcess(version, processMetrics);
      return loaded;
    });
  };

  let current: Version | undefined;
  let writeRights: (() => void) | undefined;
  try {
    current = await unlessAborted(load(flags.reload ? newSnapshot() : undefined), signal);
    let { operator } = current;
    const { client } = operator;
    if (metrics?.requireRbac) await rights?.needToReview(client);
    writeRights = rights && keepWritten(rightsFile ?? '', rights, log);
    const probesAt = probes && (await serveProbes(probes, () => operator.whyNotReady()));
    const metricsAt = metrics && (await serveMetrics(metrics, () => operator.metrics.registry.metrics(), client, log));
    const kubeconfig = flags.sandbox ? current.runner.cluster.env.KUBECONFIG : undefined;
    if (kubeconfig) say(`export KUBECONFIG=${quoteWord(kubeconfig)}`);
    const ports = { probesPort: probesAt?.port, metricsPort: metricsAt?.port };
    log.write('info', 'starting', { version, server: client.server, kubeconfig, ...ports });

    onAbort(signal, () => operator.stop());
    while (current && !signal.aborted) {
      ({ operator } = current);
      const ended = new AbortController();
      const reloading = AbortSignal.any([signal, ended.signal]);
      const next = nextVersion(current, { newSnapshot, load, log, signal: reloading });
      void next.then((loaded) => loaded && operator.stop());
      const failure = await operator.run().then(() => undefined, errorFields);
      ended.abort();
      await current.runner.close();
      current = await next;
      if (!failure) continue;
      log.write('error', 'the operator has stopped', failure);
      return 1;
    }
    return 0;
  } finally {
    await current?.runner.close();
    output.flush();
    writeRights?.();
  }
}
