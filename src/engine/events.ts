// Everything that a run tells the outside. Results are already censored and masked.
import type { Problem } from '../data/errors.ts';
import type { Origin } from '../data/origin.ts';
import type { Dict, Value } from '../data/value.ts';

export interface TaskInfo {
  /** Tells apart the runs of one task. */
  readonly id: number;
  /** As in Ansible's header: `role : name`, or the module where there is no name. */
  readonly name: string;
  readonly action: string;
  readonly origin: Origin;
  readonly handler: boolean;
  /** How many includes deep it is. */
  readonly depth: number;
}

export type Status = 'ok' | 'changed' | 'skipped' | 'failed';

/** What a task did to one object, or would have done. */
export interface Change {
  readonly action: 'created' | 'changed' | 'deleted';
  /** The API server's address. */
  readonly cluster: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly checkMode: boolean;
  /** See `ModuleContext.isRehearsal`. */
  readonly isRehearsal: boolean;
  /** Present under `--diff`: `before` and `after`. */
  readonly diff?: Value | undefined;
  /** The mappings on each side of the diff whose values are secret, however short they are. */
  readonly secretFields?: readonly string[] | undefined;
  /** The result's own diff says the same, so that one is not printed. */
  readonly isInResult: boolean;
}

interface HostResult {
  readonly task: TaskInfo;
  readonly host: string;
  readonly delegate?: string | undefined;
  readonly status: Status;
  /** The status is `failed` because the host was not reached. */
  readonly unreachable?: boolean | undefined;
  /** What made Ansible run the task, such as `module ansible.builtin.git` or `connection ssh`. */
  readonly handedOver?: string | undefined;
  /** Masked when it is first read, by a getter that a spread would not copy. */
  readonly result: Dict;
  /** The module asked for its result to be shown without `-v`, as `debug` does. */
  readonly show: boolean;
  /** Part of what it asked to show is masked. */
  readonly hidesSecret?: boolean | undefined;
  /** Present under `--diff`: see `ModuleResult.diff`. */
  readonly diff?: Value | undefined;
  /** In the order written. A loop's come with its items. */
  readonly changes: readonly Change[];
  /** The kind and place of a failure. */
  readonly problem?: Problem | undefined;
  /** What failed and how, in the module's few words, such as `Secret shop/login: Forbidden`. */
  readonly summary?: string | undefined;
  /** What the condition of a failed `assert` or `until` read, in brief. */
  readonly reads?: ReadonlyMap<string, string> | undefined;
}

export interface HostRecap {
  ok: number;
  changed: number;
  unreachable: number;
  failed: number;
  skipped: number;
  rescued: number;
  ignored: number;
}

export interface ItemEvent extends HostResult {
  readonly type: 'item';
  readonly label: Value;
  /** Counted from 0. */
  readonly index: number;
  readonly total: number;
}

export interface ResultEvent extends HostResult {
  readonly type: 'result';
  /** A failure that `ignore_errors` forgives. */
  readonly ignored: boolean;
  /** A failure that a `rescue` catches. */
  readonly rescued?: boolean;
  /** `item` events came before, and this sums them up. Its `results` are left out. */
  readonly looped: boolean;
  /** An include or `meta` task that went well, for which Ansible prints no status. */
  readonly silent: boolean;
}

interface RetryEvent {
  readonly type: 'retry';
  readonly task: TaskInfo;
  readonly host: string;
  readonly retriesLeft: number;
  /** The conditions as written. Empty if the task has none, or `no_log` hides them. */
  readonly until: readonly string[];
}

export type RunEvent =
  /** `hostCount` is of all its batches. */
  | { readonly type: 'play'; readonly name: string; readonly hostCount: number }
  | { readonly type: 'no-hosts'; readonly reason: 'none-matched' | 'none-left' }
  | { readonly type: 'task'; readonly task: TaskInfo }
  | { readonly type: 'progress'; readonly task: TaskInfo; readonly host: string; readonly message: string }
  | RetryEvent
  | ItemEvent
  | ResultEvent
  /** `target` is a file's path or a role's name. */
  | { readonly type: 'included'; readonly target: string; readonly hosts: readonly string[]; readonly label?: Value }
  | { readonly type: 'warning'; readonly problem: Problem }
  /** A finding of preflight, or an error that ends the run. */
  | { readonly type: 'error'; readonly problem: Problem }
  | { readonly type: 'recap'; readonly hosts: ReadonlyMap<string, Readonly<HostRecap>> };

export type Listener = (event: RunEvent) => void;
