// Kubernetes Events for a resource's failures and recoveries, where the operator has the right to create them.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { hasCause, isApiError } from '../../kube/api-error.ts';
import type { KubeClient, KubeObject, Target } from '../../kube/types.ts';
import { conditionOf } from '../../resources/status.ts';
import { requireResource } from '../config/watches.ts';
import type { Log } from '../log.ts';
import { EVENT, refusalFields } from '../rights.ts';
import { shortened } from './failure-message.ts';

/** The API server keeps an Event for an hour, so a failure that lasts is recorded again before that. */
const REPEAT_MS = 30 * 60_000;
/** An object whose failures differ, or come and go, gets this many Events at once, and then one in each interval. */
const BURST = 5;
const INTERVAL_MS = 5 * 60_000;
/** How long a namespace that refused an Event is left alone. */
const REFUSAL_MS = 10 * 60_000;
const LONGEST_MESSAGE = 1024;

/** Kept only for an object that has failed. */
interface History {
  /** The last Event, unless that was a recovery. */
  failure: { readonly message: string; readonly at: number } | undefined;
  /** When all its Events so far would have been recorded, had they been evenly spaced. */
  bookedUntil: number;
}

const keyOf = ({ resource, namespace, name }: Target): string =>
  `${resource.apiVersion} ${resource.kind} ${namespace} ${name}`;

export class EventRecorder {
  readonly #client: KubeClient;
  readonly #log: Log;
  readonly #histories = new Map<string, History>();
  /** By namespace. */
  readonly #refusedUntil = new Map<string, number>();

  constructor(client: KubeClient, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  async failed(target: Target, object: KubeObject, message: string, now = performance.now()): Promise<void> {
    const history = this.#histories.get(keyOf(target)) ?? { failure: undefined, bookedUntil: now };
    this.#histories.set(keyOf(target), history);
    const isKnown = history.failure?.message === message && now - history.failure.at < REPEAT_MS;
    if (isKnown || history.bookedUntil - now > (BURST - 1) * INTERVAL_MS) return;
    history.failure = { message, at: now };
    history.bookedUntil = Math.max(history.bookedUntil, now) + INTERVAL_MS;
    await this.#record(object, 'Warning', 'ReconcileFailed', message);
  }

  /** `object` is as the reconcile found it, so its status tells of a failure from before this operator started. */
  async succeeded(target: Target, object: KubeObject): Promise<void> {
    const history = this.#histories.get(keyOf(target));
    const hadFailed = history ? history.failure !== undefined : conditionOf(object, 'Failure')?.status === 'True';
    if (history) history.failure = undefined;
    if (hadFailed)
      await this.#record(object, 'Normal', 'ReconcileRecovered', 'The reconcile succeeded after a failure');
  }

  forget(target: Target): void {
    this.#histories.delete(keyOf(target));
  }

  /** Never rejects, since an Event is not worth a reconcile. */
  async #record({ apiVersion, kind, metadata }: KubeObject, type: string, reason: string, message: string) {
    const { name, uid, resourceVersion, namespace = 'default' } = metadata;
    // An operator that watches Events would be set off by its own, without end.
    if (kind === EVENT.kind || performance.now() < (this.#refusedUntil.get(namespace) ?? 0)) return;
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const event = {
      apiVersion: EVENT.apiVersion,
      kind: EVENT.kind,
      metadata: { name: `${uid}.${randomUUID()}` },
      involvedObject: { apiVersion, kind, name, namespace: metadata.namespace, uid, resourceVersion },
      type,
      reason,
      message: shortened(message, LONGEST_MESSAGE),
      source: { component: 'runbook' },
      reportingComponent: 'runbook',
      reportingInstance: hostname(),
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    const resource = await requireResource(this.#client, EVENT).catch(() => undefined);
    if (!resource) return;
    await this.#client.create({ resource, namespace }, event).catch((error: unknown) => {
      if (this.#client.scope.signal?.aborted || (isApiError(error) && hasCause(error.status, 'NamespaceTerminating')))
        return;
      if (isApiError(error, 403)) this.#refusedUntil.set(namespace, performance.now() + REFUSAL_MS);
      const fields = refusalFields(error, { resource, namespace }, ['create']);
      this.#log.once('info', 'cannot record an Event; this is logged only once', fields);
    });
  }
}
