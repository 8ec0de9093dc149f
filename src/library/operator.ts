import type { ModuleDefinition } from '../engine/plugins/javascript.ts';
import { type OperatorSettings, operatorConfig } from '../operator/config/settings.ts';
import type { LogEntry } from '../operator/log.ts';
import { logOf } from '../report/log.ts';
import { closingOnError, openRunner } from '../runner/runner.ts';

export interface OperatorOptions extends OperatorSettings {
  /** The watches file, roles and ansible.cfg are looked for here. The default is the process's. */
  readonly cwd?: string;
  /** The environment of the operator and its runs, in place of the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Modules of the caller's own. They win over built-in ones of the same name. */
  readonly modules?: readonly ModuleDefinition[];
  /** False hands nothing to the installed Ansible. */
  readonly ansible?: boolean;
  /** Gets each entry that `runbook operator` would log. */
  readonly logger?: (entry: LogEntry) => void;
}

export interface RunningOperator {
  /** Resolves when every kind is watched. Stays pending while a CRD or a right is missing. */
  readonly ready: Promise<void>;
  /** Resolves when the operator has stopped, and rejects if it did so because its Lease was lost. */
  readonly done: Promise<void>;
  /** In Prometheus' text format. */
  metrics(): Promise<string>;
  /** Lets the running reconciles end, releases the Lease, and returns `done`. */
  stop(): Promise<void>;
}

/** Runs an operator in this process. It prints nothing, handles no signal, and serves neither probes nor metrics. */
export async function startOperator(options: OperatorOptions = {}): Promise<RunningOperator> {
  const {
    cwd = process.cwd(),
    env = process.env,
    kubeconfig,
    context,
    modules,
    ansible,
    logger,
    ...settings
  } = options;
  const { Operator } = await import('../operator/operator.ts');
  const config = operatorConfig(cwd, env);
  const runner = await openRunner({
    cwd,
    env,
    config,
    log: logOf(config, cwd, env),
    cluster: { kubeconfig, context },
    modules,
    ansible: { isForbidden: ansible === false },
  });
  const operator = await closingOnError(runner, () => Operator.load({ runner, settings, runOptions: {}, logger }));
  const done = operator.run().finally(runner.close);
  return {
    ready: operator.ready,
    done,
    metrics: () => operator.metrics.registry.metrics(),
    stop() {
      operator.stop();
      return done;
    },
  };
}
