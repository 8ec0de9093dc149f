// `runbook play`
import { writeFileSync } from 'node:fs';
import { messageOf, RunbookError } from '../data/errors.ts';
import { toValue } from '../data/plain.ts';
import { dumpYaml } from '../data/yaml/write.ts';
import { EXIT_CODES, examine, execute, type RunStatus, reportFindings } from '../engine/execute.ts';
import { maskError } from '../engine/masking/events.ts';
import type { Project } from '../engine/project.ts';
import { Run, type RunOptions } from '../engine/run.ts';
import { Rights } from '../kube/rights.ts';
import { chooseCluster } from '../library/cluster.ts';
import { type Config, loadConfig } from '../playbook/config.ts';
import { loadPlaybook } from '../playbook/plays.ts';
import type { Playbook } from '../playbook/tree.ts';
import { createReporter, type Reporter } from '../report/index.ts';
import { oneOf } from './flags.ts';
import { listing, onlyLists } from './listing.ts';
import { PLAY_HELP, type PlayFlags, parsePlayFlags, runOptionsOf } from './play-flags.ts';
import { checkClusterFlags, extraVarsOf, openProjectFor } from './project-flags.ts';
import { ask, cancelOnSignal, wantsColor } from './terminal.ts';

export async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals: paths } = parsePlayFlags(argv);
  if (flags.help) {
    process.stdout.write(PLAY_HELP);
    return 0;
  }
  if (paths.length === 0) throw new RunbookError('usage', 'name a playbook', { hint: 'see `runbook play --help`' });
  checkClusterFlags(flags);
  const config = loadConfig({ cwd: process.cwd(), env: process.env });
  const project = await openProjectFor(flags, config);
  const reporter = await reporterFor(flags, config);
  try {
    const options: RunOptions = {
      ...runOptionsOf(flags),
      extraVars: extraVarsOf(flags, project),
      signal: cancelOnSignal(),
      onEvent: reporter.onEvent,
      prompt: process.stdin.isTTY ? (...question) => reporter.suspend(() => ask(...question)) : undefined,
    };
    return EXIT_CODES[await checkAndPlay(project, paths, options, flags)];
  } catch (error) {
    throw maskError(error, project.secrets, project.files);
  } finally {
    await reporter.close();
    await project.close();
  }
}

export function reporterFor(flags: PlayFlags, config: Config): Promise<Reporter> {
  const { stdout, stderr, env } = process;
  const isLive = stdout.isTTY && env.TERM !== 'dumb' && !onlyLists(flags);
  return createReporter(oneOf('--output', flags.output ?? (isLive ? 'tree' : 'plain'), ['tree', 'plain', 'json']), {
    stdout,
    stderr,
    color: wantsColor(stdout, config),
    verbosity: flags.verbose?.length ?? config.verbosity,
    displaySkippedHosts: config.displaySkippedHosts,
    displayOkHosts: config.displayOkHosts,
    cwd: process.cwd(),
  });
}

async function checkAndPlay(
  project: Project,
  paths: string[],
  options: RunOptions,
  flags: PlayFlags,
): Promise<RunStatus> {
  const preview = new Run(project, options);
  const { playbooks, findings } = await examine(
    preview,
    paths.map((path) => (context) => loadPlaybook(path, context)),
  );
  // A list of tasks or hosts needs no more than a playbook that loads.
  const needsAll = !onlyLists(flags) || flags['syntax-check'];
  const refusal = reportFindings(preview, needsAll ? findings : findings.filter(({ stage }) => stage === 'load'));
  if (refusal) return refusal;
  if (!onlyLists(flags)) return playOnCluster(project, playbooks, { ...options, secrets: preview.secrets }, flags);
  process.stdout.write(await listing(preview, playbooks, paths, flags));
  return 'ok';
}

async function playOnCluster(
  project: Project,
  playbooks: readonly Playbook[],
  options: RunOptions,
  flags: PlayFlags,
): Promise<RunStatus> {
  const { kubeconfig, context, strict, 'rbac-out': rightsFile } = flags;
  const sandbox = flags.sandbox ? await startSandboxUnlessCancelled(options.signal) : undefined;
  if (options.signal?.aborted && !sandbox) return 'cancelled';
  const rights = rightsFile === undefined ? undefined : new Rights();
  const scope = { strict, observers: rights && [rights] };
  const cluster = chooseCluster({ ...project, kubeconfig, context, sandbox: sandbox?.kubeconfig, scope });
  try {
    const status = await execute(new Run(project, { ...options, ...cluster.runOptions }), playbooks);
    if (rights && rightsFile !== undefined) writeRights(rights, rightsFile);
    return status;
  } finally {
    cluster.close();
    await sandbox?.stop();
  }
}

async function startSandboxUnlessCancelled(signal: AbortSignal | undefined) {
  const { startSandbox } = await import('../sandbox/index.ts');
  try {
    return await startSandbox({ signal, onProgress: (message) => process.stderr.write(`${message}\n`) });
  } catch (error) {
    if (signal?.aborted) return undefined;
    throw error;
  }
}

function writeRights(rights: Rights, path: string): void {
  const options = { flowStyle: false, sortKeys: false, explicitStart: true };
  const documents = rights.manifests('runbook').map((manifest) => dumpYaml(toValue(manifest), options));
  try {
    writeFileSync(path, documents.join(''));
  } catch (cause) {
    throw new RunbookError('not-found', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
