// The metrics of ansible-operator and controller-runtime, under their names, so that dashboards keep working.
// Labels are given in alphabetical order, in which Go prints them, since operators' own tests search the text.
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { KubeObject, Observer, Target } from '../../kube/types.ts';
import { describeKind, type GroupVersionKind } from '../config/watches.ts';
import type { ReconcileResult } from '../reconcile/reconcile.ts';

const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];

const CONTROLLER_RESULTS = ['success', 'error', 'requeue', 'requeue_after'];

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

function defineFamilies(registry: Registry, beforeScrape: () => void) {
  const about = (name: string, help: string, labelNames: string[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const controller = (name: string, help: string, ...more: string[]) =>
    about(`controller_runtime_${name}`, help, ['controller', ...more]);
  const queue = (name: string, help: string) => about(`workqueue_${name}`, help, ['name', 'controller']);
  const queueBuckets = exponentialBuckets(1e-8, 10, 12).map((bound) => Number(bound.toPrecision(1)));
  const kindLabels = ['name', 'namespace', 'group', 'version', 'kind'];
  return {
    build: new Gauge(about('ansible_operator_build_info', 'The release of runbook.', ['commit', 'version'])),
    results: new Gauge(about('ansible_operator_reconcile_result', 'Reconciles, by result.', ['GVK', 'result'])),
    runSeconds: new Histogram(about('ansible_operator_reconciles', 'Seconds that a reconcile takes.', ['GVK'])),
    createdAt: new Gauge(about('resource_created_at_seconds', 'When an object was created.', kindLabels)),
    reconciles: new Counter(controller('reconcile_total', 'Reconciles, by result.', 'result')),
    errors: new Counter(controller('reconcile_errors_total', 'Reconciles that failed.')),
    seconds: new Histogram({ ...controller('reconcile_time_seconds', 'Time taken.'), buckets: RECONCILE_BUCKETS }),
    active: new Gauge(controller('active_workers', 'Reconciles that are running.')),
    limit: new Gauge(controller('max_concurrent_reconciles', 'How many reconciles may run at once.')),
    depth: new Gauge(queue('depth', 'Objects that wait for their turn.')),
    adds: new Counter(queue('adds_total', 'Objects that were queued.')),
    retries: new Counter(queue('retries_total', 'Retries that were scheduled.')),
    waited: new Histogram({ ...queue('queue_duration_seconds', 'Time spent waiting.'), buckets: queueBuckets }),
    worked: new Histogram({ ...queue('work_duration_seconds', 'Time spent running.'), buckets: queueBuckets }),
    unfinished: new Gauge({
      ...queue('unfinished_work_seconds', 'The age of all running work.'),
      collect: beforeScrape,
    }),
    longest: new Gauge({ ...queue('longest_running_processor_seconds', 'The oldest run.'), collect: beforeScrape }),
    requests: new Counter(
      about('rest_client_requests_total', 'Requests to the API server.', ['code', 'method', 'host']),
    ),
    leader: new Gauge(about('leader_election_master_status', 'Whether this replica holds the Lease.', ['name'])),
  };
}

type Families = ReturnType<typeof defineFamilies>;

export class Metrics {
  readonly registry = new Registry();
  readonly #kinds: KindMetrics[] = [];
  readonly #families = defineFamilies(this.registry, () => {
    for (const kind of this.#kinds) kind.measureRunning();
  });

  /** `ofProcess` has the metrics that go on from one version of the project to the next. */
  describeProcess(version: string, ofProcess: Registry): void {
    this.#families.build.set({ commit: 'unknown', version }, 1);
    for (const { name } of ofProcess.getMetricsAsArray()) {
      const metric = ofProcess.getSingleMetric(name);
      if (metric) this.registry.registerMetric(metric);
    }
  }

  setLeader(name: string, isLeader: boolean): void {
    this.#families.leader.set({ name }, Number(isLeader));
  }

  requestsTo(server: string): Observer {
    const { host } = new URL(server);
    return { onResponse: (method, code) => this.#families.requests.inc({ code, host, method }) };
  }

  of(kind: GroupVersionKind, limit: number): KindMetrics {
    const metrics = new KindMetrics(this.#families, kind, limit);
    this.#kinds.push(metrics);
    return metrics;
  }
}

export class KindMetrics {
  readonly #families: Families;
  readonly #kind: Omit<GroupVersionKind, 'apiVersion'>;
  readonly #controller: { readonly controller: string };
  readonly #queue: { readonly name: string; readonly controller: string };
  readonly #running = new Set<{ readonly start: number }>();

  constructor(families: Families, { group, version, kind }: GroupVersionKind, limit: number) {
    const controller = `${kind}-${version}-controller`.toLowerCase();
    this.#families = families;
    this.#kind = { group, version, kind };
    this.#controller = { controller };
    this.#queue = { controller, name: controller };
    families.limit.set(this.#controller, limit);
    // A rate over a series that appears only with its first error would miss that error.
    for (const result of CONTROLLER_RESULTS) families.reconciles.inc({ controller, result }, 0);
    families.errors.inc(this.#controller, 0);
    families.active.set(this.#controller, 0);
    families.depth.set(this.#queue, 0);
    for (const counter of [families.adds, families.retries]) counter.inc(this.#queue, 0);
  }

  appeared({ metadata: { name = '', namespace = '', creationTimestamp } }: KubeObject): void {
    const { group, kind, version } = this.#kind;
    this.#families.createdAt.set(
      { group, kind, name, namespace, version },
      Date.parse(String(creationTimestamp)) / 1000,
    );
  }

  vanished({ name, namespace = '' }: Target): void {
    this.#families.createdAt.remove({ name, namespace, ...this.#kind });
  }

  enqueued(): void {
    this.#families.adds.inc(this.#queue);
    this.#families.depth.inc(this.#queue);
  }

  dequeued(since: number): void {
    this.#families.depth.dec(this.#queue);
    this.#families.waited.observe(this.#queue, secondsSince(since));
  }

  /** Returns what to call when the reconcile ends, which gives its seconds. */
  started(): (outcome: ReconcileResult) => number {
    const run = { start: performance.now() };
    this.#families.active.set(this.#controller, this.#running.add(run).size);
    return (outcome) => {
      const seconds = secondsSince(run.start);
      this.#running.delete(run);
      this.#families.active.set(this.#controller, this.#running.size);
      this.#count(outcome, seconds);
      return seconds;
    };
  }

  measureRunning(): void {
    const ages = Array.from(this.#running, ({ start }) => secondsSince(start));
    const total = ages.reduce((sum, age) => sum + age, 0);
    this.#families.unfinished.set(this.#queue, total);
    this.#families.longest.set(this.#queue, Math.max(0, ...ages));
  }

  #count({ result, nextMs }: ReconcileResult, seconds: number): void {
    const families = this.#families;
    const GVK = describeKind(this.#kind);
    const ending = result === 'failed' ? 'error' : nextMs === undefined ? 'success' : 'requeue_after';
    families.reconciles.inc({ ...this.#controller, result: ending });
    families.seconds.observe(this.#controller, seconds);
    families.worked.observe(this.#queue, seconds);
    if (result !== 'skipped') families.runSeconds.observe({ GVK }, seconds);
    if (result === 'succeeded' || result === 'failed') families.results.inc({ GVK, result });
    if (result !== 'failed') return;
    families.errors.inc(this.#controller);
    families.retries.inc(this.#queue);
  }
}
