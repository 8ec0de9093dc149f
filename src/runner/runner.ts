// The one way to open a run, for `play`, `check`, the operator and the library.

import { join, resolve } from 'node:path';
import { type Environment, expandPath, isDirectory, listDirectory } from '../data/files.ts';
import type { Listener } from '../engine/events.ts';
import type { AnsibleOptions } from '../engine/handoff/ansible.ts';
import { maskError } from '../engine/masking/events.ts';
import { Services } from '../engine/module.ts';
import { compileModule, type ModuleDefinition } from '../engine/plugins/javascript.ts';
import { openProject, type Project } from '../engine/project.ts';
import type { ClusterAccess } from '../engine/run.ts';
import { Run, type RunOptions } from '../engine/run.ts';
import type { Connections } from '../kube/connections.ts';
import { LIBRARY } from '../modules/index.ts';
import { connections } from '../modules/kubernetes/cluster.ts';
import type { Config } from '../playbook/config.ts';
import { configuredVaultSecrets } from '../playbook/vault.ts';
import type { VaultSecret } from '../system/cipher.ts';
import { isProgram } from '../system/process.ts';
import { type ChosenCluster, type ClusterOptions, chooseCluster, kubeconfigVariables } from './cluster.ts';

export interface RunnerOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly config: Config;
  readonly cluster: ClusterOptions;
  /** In place of the configured ones. */
  readonly inventorySources?: readonly string[] | undefined;
  /** In place of the configured ones. */
  readonly vaultSecrets?: readonly VaultSecret[] | undefined;
  /** The caller's own. They win over built-in ones of the same name. */
  readonly modules?: readonly ModuleDefinition[] | undefined;
  readonly ansible?: AnsibleOptions | undefined;
  /** Gives each run a listener beside its own. */
  readonly log?: ((verbosity: number) => Listener) | undefined;
}

/** How an operator stands between one run and the cluster, to give owners to what the run creates. */
export interface Interception {
  /** The runner's connections, with observers on top. */
  readonly connections: Connections;
  childEnvironment(own: Environment): Promise<Environment>;
}

/** A project and a cluster, on which any number of runs can be made. */
export interface Runner {
  readonly project: Project;
  readonly cluster: ChosenCluster;
  newRun(options: RunOptions, interception?: Interception): Run;
  /** Ends the Python helper, every connection and the sandbox. */
  close(): Promise<void>;
}

export async function openRunner(options: RunnerOptions): Promise<Runner> {
  const cluster = await chooseCluster(options.cwd, options.env, options.cluster);
  try {
    const runner = await openRunnerOn(cluster, options);
    return { ...runner, close: () => runner.close().finally(cluster.close) };
  } catch (error) {
    await cluster.close();
    throw error;
  }
}

/** Closing this runner leaves the cluster open, for the next version of the project. */
export async function openRunnerOn(cluster: ChosenCluster, options: Omit<RunnerOptions, 'cluster'>): Promise<Runner> {
  const { cwd, config, ansible, inventorySources = config.inventory } = options;
  const vaultSecrets = options.vaultSecrets ?? configuredVaultSecrets(config, options.env);
  const ownModules = await Promise.all((options.modules ?? []).map((definition) => compileModule(definition)));
  const library = { ...LIBRARY, modules: [...LIBRARY.modules, ...ownModules] };
  const { env, whenReady, isSandboxed } = cluster;
  const paths = inventorySources.map((source) => resolve(cwd, expandPath(source, env)));
  if (isSandboxed && paths.some(holdsProgram)) await whenReady();
  const project = await openProject({ cwd, env, config, library, inventorySources, vaultSecrets, whenReady, ansible });
  return {
    project,
    cluster,
    newRun(runOptions, interception) {
      const { connections: own, childEnvironment } = interception ?? cluster;
      const access: ClusterAccess = {
        services: new Services().provide(connections, own),
        childEnvironment,
        clusterVariables: interception ? kubeconfigVariables : cluster.clusterVariables,
        checkHandOff: cluster.checkHandOff,
        isSandboxed,
      };
      const log = options.log?.(runOptions.verbosity ?? config.verbosity);
      const onEvent: Listener = (event) => {
        log?.(event);
        runOptions.onEvent?.(event);
      };
      return new Run(project, access, log ? { ...runOptions, onEvent } : runOptions);
    },
    close: () => project.close(),
  };
}

/** An inventory script may ask the cluster. */
const holdsProgram = (path: string): boolean =>
  isDirectory(path) ? listDirectory(path).some((name) => holdsProgram(join(path, name))) : isProgram(path);

/** Closes the runner however `use` ends. */
export async function withRunner<Result>(
  options: RunnerOptions,
  use: (runner: Runner) => Promise<Result>,
): Promise<Result> {
  const runner = await openRunner(options);
  const result = await closingOnError(runner, () => use(runner));
  await runner.close();
  return result;
}

/** If `work` fails, the runner is closed, and the error has the project's secrets masked. */
export async function closingOnError<Result>(runner: Runner, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await runner.close();
    throw maskError(error, runner.project.secrets, runner.project.files);
  }
}
