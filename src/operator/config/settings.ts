// What an operator can be told: by its caller, by the environment, and by a resource's annotations.
import { join } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import type { KubeObject } from '../../kube/types.ts';
import { notADuration, parseDuration } from '../../modules/operator/duration.ts';
import { type Config, loadConfig } from '../../playbook/config.ts';
import type { GroupVersionKind } from './watches.ts';

/** One of `count` shares of the objects. `index` may be counted from 0 or from 1. */
export interface Shard {
  readonly index: number;
  readonly count: number;
}

export interface LeaderElection {
  /** The Lease's name. A shard adds its number. */
  readonly id: string;
  /** The default is the pod's, or that of the kubeconfig's context. */
  readonly namespace?: string | undefined;
  /** How long others wait for a leader that has gone silent. The default is 15 seconds. */
  readonly leaseDurationMs?: number | undefined;
  /** How long a leader that cannot renew goes on. The default is 10 seconds. */
  readonly renewDeadlineMs?: number | undefined;
}

export interface OperatorSettings {
  /** The default is `watches.yaml`. */
  readonly watchesFile?: string | undefined;
  /** The default is `WATCH_NAMESPACE`. None means all. */
  readonly namespaces?: readonly string[] | undefined;
  /** How long after a success to run again. The default is 10 hours, and 0 is never. */
  readonly reconcilePeriodMs?: number | undefined;
  /** Fails a reconcile that takes longer. The default, 0, is no limit. */
  readonly reconcileTimeoutMs?: number | undefined;
  /** For all kinds together. The default is 16. */
  readonly maxConcurrentReconciles?: number | undefined;
  /** False gives objects no owner, and so watches no dependents. */
  readonly injectOwnerRef?: boolean | undefined;
  /** How long `stop` lets reconciles go on. The default is 30 seconds. */
  readonly gracefulShutdownTimeoutMs?: number | undefined;
  readonly leaderElection?: LeaderElection | undefined;
  readonly shard?: Shard | undefined;
  /** Which tasks are logged. Failures always are. The default is `tasks`. */
  readonly logEvents?: 'tasks' | 'everything' | 'nothing' | undefined;
}

export const DEFAULTS = {
  watchesFile: 'watches.yaml',
  reconcilePeriodMs: 10 * 3_600_000,
  maxConcurrentReconciles: 16,
  gracefulShutdownTimeoutMs: 30_000,
  leaseDurationMs: 15_000,
  renewDeadlineMs: 10_000,
};

export function checkSettings({ shard, leaderElection, maxConcurrentReconciles = 1 }: OperatorSettings): void {
  const isWithin = (value: number, least: number, most = Infinity) =>
    Number.isInteger(value) && value >= least && value <= most;
  if (!isWithin(maxConcurrentReconciles, 1)) {
    throw new RunbookError('usage', `${maxConcurrentReconciles} concurrent reconciles is not a whole number above 0`);
  }
  if (shard && !(isWithin(shard.count, 1) && isWithin(shard.index, 0, shard.count))) {
    throw new RunbookError('usage', `there is no shard ${shard.index} of ${shard.count}`);
  }
  const { leaseDurationMs = DEFAULTS.leaseDurationMs, renewDeadlineMs = DEFAULTS.renewDeadlineMs } =
    leaderElection ?? {};
  if (!(renewDeadlineMs > 0 && renewDeadlineMs < leaseDurationMs)) {
    throw new RunbookError('usage', "the renew deadline must be above 0, and shorter than the Lease's duration");
  }
}

export function watchedNamespaces({ namespaces }: OperatorSettings, { WATCH_NAMESPACE = '' }: Environment): string[] {
  return [...new Set(namespaces ?? WATCH_NAMESPACE.split(',').map((name) => name.trim()))].filter(Boolean);
}

export interface KindSettings {
  readonly maxConcurrentReconciles: number | undefined;
  readonly verbosity: number | undefined;
}

export const MAX_VERBOSITY = 7;

/** What variables such as `ANSIBLE_VERBOSITY_<KIND>_<GROUP>` say. A bad value is reported, and passed over. */
export function kindSettings({ group, kind }: GroupVersionKind, env: Environment, warn: (message: string) => void) {
  const read = (prefix: string, least: number, most = Infinity): number | undefined => {
    const name = `${prefix}_${kind}_${group}`.replaceAll('.', '_').toUpperCase();
    return wholeNumber(name, env[name], { least, most, warn });
  };
  return {
    maxConcurrentReconciles: read('MAX_CONCURRENT_RECONCILES', 1) ?? read('WORKER', 1),
    verbosity: read('ANSIBLE_VERBOSITY', 0, MAX_VERBOSITY),
  } satisfies KindSettings;
}

function wholeNumber(
  name: string,
  text: string | undefined,
  { least = 0, most = Infinity, warn }: { least?: number; most?: number; warn: (message: string) => void },
): number | undefined {
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  const range = most === Infinity ? `${least} or more` : `${least} to ${most}`;
  warn(`${name} is ignored: it must be a whole number, ${range}, not \`${text}\``);
  return undefined;
}

export const OWN_INVENTORY = 'localhost,';

/** Ansible's settings as an operator has them: its own `roles/` are found, and `hosts: all` is this machine. */
export function operatorConfig(cwd: string, env: Environment): Config {
  const config = loadConfig({ cwd, env });
  const local = env.ANSIBLE_INVENTORY ? {} : { inventory: [OWN_INVENTORY], transport: 'local' };
  return { ...config, ...local, rolesPath: [...config.rolesPath, join(cwd, 'roles')] };
}

const ANNOTATION_PREFIX = 'ansible.sdk.operatorframework.io/';

export function overridesOf({ metadata: { annotations = {} } }: KubeObject, warn: (message: string) => void) {
  const count = (name: string, most = Infinity) =>
    wholeNumber(`the annotation ${ANNOTATION_PREFIX}${name}`, annotations[ANNOTATION_PREFIX + name], { most, warn });
  const period = annotations[`${ANNOTATION_PREFIX}reconcile-period`];
  const periodMs = period === undefined ? undefined : parseDuration(period);
  if (period !== undefined && periodMs === undefined) {
    throw new RunbookError('argument', notADuration(`the annotation ${ANNOTATION_PREFIX}reconcile-period`, period));
  }
  return { periodMs, verbosity: count('verbosity', MAX_VERBOSITY), maxArtifacts: count('max-runner-artifacts') };
}
