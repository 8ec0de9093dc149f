// Leader election on a Lease, by the same rules as client-go, so that the two can take over from each other.

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { messageOf, RunbookError } from '../../data/errors.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient, KubeObject, Target } from '../../kube/types.ts';
import { sleep, withTimeout } from '../../system/cancellation.ts';
import { DEFAULTS, type LeaderElection, type Shard } from '../config/settings.ts';
import { requireResource } from '../config/watches.ts';
import { errorFields, type Log } from '../log.ts';
import { LEADING, refusalFields } from '../rights.ts';

const LEASE = { group: 'coordination.k8s.io', version: 'v1', kind: 'Lease', apiVersion: 'coordination.k8s.io/v1' };
const RETRY_MS = 2000;

const microTime = (): string => new Date().toISOString().replace('Z', '000Z');
const specOf = (lease: KubeObject | undefined): JsonObject => (isJsonObject(lease?.spec) ? lease.spec : {});

export class Lease {
  readonly name: string;
  readonly #namespace: string;
  readonly #identity = `${hostname()}_${randomUUID()}`;
  readonly #client: KubeClient;
  readonly #log: Log;
  readonly #durationSeconds: number;
  readonly #deadlineMs: number;
  readonly #retryMs: number;
  /** Clocks differ, so a Lease expires by ours, counted from when we saw it change. */
  #observed: { readonly version: string | undefined; readonly at: number } | undefined;
  /** When the last claim that succeeded was begun. */
  #renewedAt: number | undefined;
  #target: Target | undefined;
  /** Why the last attempt failed, so that the log says it once. */
  #complaint: string | undefined;
  /** This replica holds the Lease, or has shown that it could. */
  isUsable = false;

  constructor(client: KubeClient, election: LeaderElection, shard: Shard | undefined, log: Log) {
    const { id, leaseDurationMs = DEFAULTS.leaseDurationMs, renewDeadlineMs = DEFAULTS.renewDeadlineMs } = election;
    const namespace = election.namespace || client.defaultNamespace;
    if (!namespace) {
      const hint = 'outside a pod, give --leader-election-namespace';
      throw new RunbookError('usage', 'leader election needs a namespace for its Lease', { hint });
    }
    this.name = shard ? `${id}-shard-${shard.index % shard.count}-of-${shard.count}` : id;
    this.#namespace = namespace;
    this.#client = client;
    this.#log = log.with({ lease: `${namespace}/${this.name}`, identity: this.#identity });
    this.#durationSeconds = Math.ceil(leaseDurationMs / 1000);
    this.#deadlineMs = renewDeadlineMs;
    this.#retryMs = Math.min(RETRY_MS, renewDeadlineMs / 4);
  }

  /** `onAttempt` is called after each. */
  async acquire(signal: AbortSignal, onAttempt: () => void): Promise<void> {
    this.#log.write('info', 'waiting for the Lease');
    while ((await this.#attempt(this.#deadlineMs, signal).finally(onAttempt)) !== 'ours')
      await sleep(this.#retryMs, signal);
    this.#log.write('info', 'became the leader');
  }

  /** Renews until the signal, and throws as soon as the Lease is lost. */
  async hold(signal: AbortSignal): Promise<never> {
    const leftMs = () => (this.#renewedAt ?? 0) + this.#deadlineMs - performance.now();
    do await sleep(Math.min(this.#retryMs, leftMs()), signal);
    while (leftMs() > 0 && (await this.#attempt(leftMs(), signal)) !== 'taken');
    this.#renewedAt = undefined;
    throw new RunbookError('failed', `the Lease ${this.#namespace}/${this.name} was lost`);
  }

  /** Lets the next replica take over at once. */
  async release(): Promise<void> {
    if (this.#renewedAt === undefined) return;
    await this.#within(this.#retryMs, undefined, async (client, target) => {
      const lease = await client.get(target);
      if (lease && specOf(lease).holderIdentity === this.#identity) {
        const spec = { ...specOf(lease), holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime() };
        await client.replace(target, { ...lease, spec });
      }
    }).catch((error: unknown) => this.#log.write('warn', 'cannot release the Lease', errorFields(error)));
  }

  async #attempt(limitMs: number, signal: AbortSignal): Promise<'ours' | 'taken' | 'unknown'> {
    const begun = performance.now();
    try {
      const isOurs = await this.#within(limitMs, signal, (client, target) => this.#claim(client, target));
      this.isUsable = true;
      this.#complaint = undefined;
      if (isOurs) this.#renewedAt = begun;
      return isOurs ? 'ours' : 'taken';
    } catch (error) {
      signal.throwIfAborted();
      if (isApiError(error, 403, 404)) this.isUsable = false;
      if (!isApiError(error, 409)) this.#complain(error);
      return 'unknown';
    }
  }

  #complain(error: unknown): void {
    const fields = this.#target ? refusalFields(error, this.#target, LEADING) : errorFields(error);
    if (messageOf(error) !== this.#complaint) this.#log.write('error', 'cannot read or write the Lease', fields);
    this.#complaint = messageOf(error);
  }

  async #claim(client: KubeClient, target: Target): Promise<boolean> {
    const lease = await client.get(target);
    const old = specOf(lease);
    const isOurs = old.holderIdentity === this.#identity;
    if (lease && old.holderIdentity && !isOurs && !this.#hasExpired(lease)) {
      // A replica that may only read the Lease would otherwise seem ready until it had to take over.
      if (!this.isUsable) await client.replace(target, lease, { dryRun: true });
      return false;
    }
    const now = microTime();
    const leaseTransitions = lease ? Number(old.leaseTransitions ?? 0) + 1 : 0;
    const takeover = isOurs ? {} : { holderIdentity: this.#identity, acquireTime: now, leaseTransitions };
    const spec = { ...old, ...takeover, leaseDurationSeconds: this.#durationSeconds, renewTime: now };
    const { apiVersion, kind } = target.resource;
    if (lease) await client.replace(target, { ...lease, spec });
    else await client.create(target, { apiVersion, kind, metadata: { name: this.name }, spec });
    return true;
  }

  #hasExpired(lease: KubeObject): boolean {
    const version = lease.metadata.resourceVersion;
    if (!this.#observed || this.#observed.version !== version) this.#observed = { version, at: performance.now() };
    const seconds = Number(specOf(lease).leaseDurationSeconds ?? this.#durationSeconds);
    return performance.now() - this.#observed.at > seconds * 1000;
  }

  async #within<Result>(
    limitMs: number,
    outer: AbortSignal | undefined,
    work: (client: KubeClient, target: Target) => Promise<Result>,
  ): Promise<Result> {
    const timeout = () => new RunbookError('timeout', 'the API server did not answer in time');
    const { signal, cancel } = withTimeout(outer, limitMs, timeout);
    try {
      const client = this.#client.with({ signal });
      this.#target ??= { resource: await requireResource(client, LEASE), namespace: this.#namespace, name: this.name };
      return await work(client, this.#target);
    } finally {
      cancel();
    }
  }
}
