// ansible-operator's flags, and a few of our own.
import { tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { parseBoolean } from '../../data/python.ts';
import { splitWords } from '../../data/words.ts';
import { amountOf } from '../../kube/quantity.ts';
import { notADuration, parseDuration } from '../../modules/operator/duration.ts';
import {
  type LeaderElection,
  MAX_VERBOSITY,
  type OperatorSettings,
  type Shard,
} from '../../operator/config/settings.ts';
import type { MetricsEndpoint } from '../../operator/serving/endpoints.ts';
import type { BindAddress } from '../../system/listen.ts';
import { describeFlags, type Flags, oneOf, parseFlags, positiveInteger } from '../flags.ts';
import { type PlayFlags, parsePlayFlags } from '../play-flags.ts';
import { CLUSTER_FLAGS } from '../project-flags.ts';

const text = (value: string, help: string) => ({ type: 'string', value, help }) as const;
const toggle = (help: string) => ({ type: 'boolean', help }) as const;

const FLAGS = {
  'watches-file': text('PATH', 'The kinds to reconcile (default: ./watches.yaml)'),
  once: text('KIND/NAME', 'Reconcile this resource once, and print the run'),
  namespace: { ...text('NAME', 'The namespace of that resource'), short: 'n' },
  kubeconfig: CLUSTER_FLAGS.kubeconfig,
  context: CLUSTER_FLAGS.context,
  sandbox: toggle("Use a throwaway control plane, with the project's CRDs"),
  reload: toggle('Load the project again when its files change'),
  'rbac-out': text('FILE', 'Write the RBAC roles that the operator needs'),
  'reconcile-period': text('TIME', 'Reconcile again this long after a success (default: 10h; 0s is never)'),
  'reconcile-timeout': text('TIME', 'Fail a reconcile that takes longer (default: no limit)'),
  'max-concurrent-reconciles': text('N', 'The limit for all kinds together (default: 16)'),
  'memory-limit': text(
    'SIZE',
    "Fail a reconcile that would exceed this (default: the container's limit in a pod, and 256Mi elsewhere)",
  ),
  'inject-owner-ref': toggle('Own and watch the objects that reconciles create (default: true)'),
  'graceful-shutdown-timeout': text('TIME', 'How long reconciles may go on after SIGTERM (default: 30s)'),
  shard: text('I/N', 'Take one of N shares of the resources'),
  'ansible-args': text('ARGS', 'Options of `runbook play` for each run'),
  'no-ansible': toggle('Hand nothing to the installed Ansible'),
  'ansible-verbosity': text('N', 'From 0 to 7 (default: 2, or 0 with --once)'),
  'ansible-roles-path': text('PATHS', 'Sets ANSIBLE_ROLES_PATH'),
  'ansible-collections-path': text('PATHS', 'Sets ANSIBLE_COLLECTIONS_PATH'),
  'ansible-log-events': text('WHICH', 'tasks (the default), everything or nothing'),
  'leader-elect': toggle('Run only while holding a Lease'),
  'leader-election-id': text('NAME', "The Lease's name"),
  'leader-election-namespace': text('NAME', "The Lease's namespace (default: the pod's)"),
  'leader-elect-lease-duration': text('TIME', 'How long others wait for a silent leader (default: 15s)'),
  'leader-elect-renew-deadline': text('TIME', 'How long a leader tries to renew (default: 10s)'),
  'health-probe-bind-address': text('ADDRESS', 'Serves /healthz and /readyz (default: :6789; 0 is off)'),
  'metrics-bind-address': text('ADDRESS', 'Serves /metrics (default: :8443; 0 is off)'),
  'metrics-secure': toggle('Serve metrics over TLS'),
  'metrics-require-rbac': toggle("Check each caller's token and permissions"),
  'enable-http2': toggle('Offer HTTP/2 for secure metrics'),
  'zap-log-level': text('LEVEL', 'debug, info (the default), warn or error'),
  'zap-encoder': text('FORMAT', 'json (the default) or console'),
  'zap-time-encoding': text('FORMAT', 'rfc3339 (the default), rfc3339nano, iso8601, epoch, millis or nanos'),
  'zap-stacktrace-level': text('LEVEL', "From this level, a bug's entry has its stack (default: error)"),
  'zap-devel': toggle('The console format, at the debug level'),
  'enable-leader-election': { type: 'boolean' },
  'metrics-addr': { type: 'string' },
  // There is only the Lease, and the proxy takes any free port.
  'leader-elect-resource-lock': { type: 'string' },
  'proxy-port': { type: 'string' },
  help: { type: 'boolean', short: 'h', help: 'Show this' },
} as const satisfies Flags;

export const OPERATOR_HELP = `Usage: runbook operator [options]

Reconciles the kinds in watches.yaml with their roles and playbooks, as
ansible-operator does.

${describeFlags(FLAGS)}
To turn a switch off, write it with =false. WATCH_NAMESPACE lists the
namespaces to watch, separated by commas. The default is all.
`;

export type OperatorFlags = ReturnType<typeof parseOperatorFlags>;

type FlagOf<Type> = { [Name in keyof typeof FLAGS]: (typeof FLAGS)[Name]['type'] extends Type ? Name : never };

const TYPES = new Map(Object.entries(FLAGS).map(([name, { type }]) => [`--${name}`, type]));

/** As Go parses them: a switch may have a value, and any other flag takes the next word even if that has a dash. */
export function parseOperatorFlags(argv: readonly string[]) {
  const words = [...argv];
  const args: string[] = [];
  const switches: Partial<Record<FlagOf<'boolean'>[keyof typeof FLAGS], boolean>> = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [flag = '', value] = word.split(/=(.*)/s);
    if (TYPES.get(flag) === 'boolean') {
      const isOn = parseBoolean(value ?? true);
      if (isOn === undefined) throw new RunbookError('usage', `${flag} must be true or false, not \`${value}\``);
      Object.assign(switches, { [flag.slice(2)]: isOn });
    } else args.push(TYPES.has(word) && words.length > 0 ? `${word}=${words.shift()}` : word);
  }
  const { values, positionals } = parseFlags('operator', args, FLAGS);
  const [extra] = positionals;
  if (extra !== undefined) {
    const hint = extra === 'run' ? '`runbook operator` alone does what `ansible-operator run` does' : undefined;
    throw new RunbookError('usage', `runbook operator takes only options, not \`${extra}\``, { hint });
  }
  return { ...values, ...switches };
}

function durationOf(flags: OperatorFlags, name: FlagOf<'string'>[keyof typeof FLAGS]): number | undefined {
  const written = flags[name];
  const milliseconds = written === undefined ? undefined : parseDuration(written);
  if (written === undefined || milliseconds !== undefined) return milliseconds;
  throw new RunbookError('usage', notADuration(`--${name}`, written));
}

/** That of the example's Deployment. runbook itself needs half of it, so a smaller limit counts as this. */
const USUAL_MEMORY_LIMIT = 256 * 2 ** 20;

/** In bytes. Undefined if there is none. */
export function memoryLimitOf({ 'memory-limit': written }: OperatorFlags, env: Environment): number | undefined {
  const usual = env.KUBERNETES_SERVICE_HOST ? process.constrainedMemory() : USUAL_MEMORY_LIMIT;
  const bytes = written === undefined ? usual : amountOf(written);
  if (!(bytes >= 0)) throw new RunbookError('usage', `--memory-limit must be a size such as 512Mi, not \`${written}\``);
  return bytes > 0 && bytes < totalmem() ? Math.max(bytes, USUAL_MEMORY_LIMIT) : undefined;
}

export function settingsOf(flags: OperatorFlags): OperatorSettings {
  const { 'max-concurrent-reconciles': limit, 'ansible-log-events': events = 'tasks', shard } = flags;
  return {
    watchesFile: flags['watches-file'],
    reconcilePeriodMs: durationOf(flags, 'reconcile-period'),
    reconcileTimeoutMs: durationOf(flags, 'reconcile-timeout'),
    maxConcurrentReconciles: limit === undefined ? undefined : positiveInteger('--max-concurrent-reconciles', limit),
    injectOwnerRef: flags['inject-owner-ref'],
    gracefulShutdownTimeoutMs: durationOf(flags, 'graceful-shutdown-timeout'),
    leaderElection: (flags['leader-elect'] ?? flags['enable-leader-election']) ? electionOf(flags) : undefined,
    shard: shard === undefined ? undefined : shardOf(shard),
    logEvents: oneOf('--ansible-log-events', events.toLowerCase(), ['tasks', 'everything', 'nothing']),
  };
}

function electionOf(flags: OperatorFlags): LeaderElection {
  const id = flags['leader-election-id'] || process.env.OPERATOR_NAME;
  if (!id) throw new RunbookError('usage', '--leader-elect needs --leader-election-id');
  return {
    id,
    namespace: flags['leader-election-namespace'],
    leaseDurationMs: durationOf(flags, 'leader-elect-lease-duration'),
    renewDeadlineMs: durationOf(flags, 'leader-elect-renew-deadline'),
  };
}

function shardOf(written: string): Shard {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(written) ?? [];
  if (count) return { index: Number(index), count: Number(count) };
  throw new RunbookError('usage', `--shard must be I/N, such as 0/3, not \`${written}\``);
}

export function verbosityOf({ 'ansible-verbosity': written }: OperatorFlags): number | undefined {
  const levels = Array.from({ length: MAX_VERBOSITY + 1 }, (_, level) => String(level));
  return written === undefined ? undefined : Number(oneOf('--ansible-verbosity', written, levels));
}

/** Undefined if it is turned off. */
function addressOf(flag: string, written: string): BindAddress | undefined {
  if (written === '0' || written === '') return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(written) ?? [];
  if (port && Number(port) < 2 ** 16) return { host: bracketed ?? (plain || undefined), port: Number(port), flag };
  throw new RunbookError('usage', `${flag} must be HOST:PORT, :PORT or 0, not \`${written}\``);
}

export const probesOf = (flags: OperatorFlags): BindAddress | undefined =>
  addressOf('--health-probe-bind-address', flags['health-probe-bind-address'] ?? ':6789');

export function metricsOf(flags: OperatorFlags): MetricsEndpoint | undefined {
  const { 'metrics-secure': secure = false, 'metrics-require-rbac': requireRbac = false } = flags;
  if (requireRbac && !secure) throw new RunbookError('usage', '--metrics-require-rbac needs --metrics-secure');
  const address = addressOf(
    '--metrics-bind-address',
    flags['metrics-bind-address'] ?? flags['metrics-addr'] ?? ':8443',
  );
  const certificateFolder = join(tmpdir(), 'k8s-metrics-server', 'serving-certs');
  return address && { ...address, secure, requireRbac, http2: flags['enable-http2'] ?? false, certificateFolder };
}

const NOT_FOR_RECONCILES = [
  'sandbox',
  'rbac-out',
  'report',
  'fail-on-change',
  'syntax-check',
  'list-tasks',
  'list-tags',
  'list-hosts',
  'help',
];

export function playFlagsOf({ 'ansible-args': written = '', once }: OperatorFlags): PlayFlags {
  // No shell reads a Deployment's arguments, so the quotes of `--ansible-args='-e a=1'` arrive with the value.
  const { values, positionals } = parsePlayFlags(splitWords(written.replace(/^'(.*)'$/s, '$1')));
  const refused = once === undefined ? [...NOT_FOR_RECONCILES, 'output'] : NOT_FOR_RECONCILES;
  const [misfit] = [...positionals, ...refused.filter((name) => name in values).map((name) => `--${name}`)];
  if (misfit !== undefined) throw new RunbookError('usage', `--ansible-args cannot hold \`${misfit}\``);
  return values;
}
