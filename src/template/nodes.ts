// Rendering what an author wrote: at once, for a task's arguments, or member by member, for a variable.
import { chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import { type DictNode, ListNode, ScalarNode, type SourceNode } from '../data/node.ts';
import type { Key, Value } from '../data/value.ts';
import { Evaluation, type Job, jobOf, type Setting } from './evaluation.ts';
import { LazyDict } from './markers.ts';
import { deferring, dictWithoutOmitted, listWithoutOmitted, track } from './provisional.ts';
import { hasMarkup } from './syntax/dialect.ts';

type Plan =
  /** A subtree with no template, which every rendering shares. */
  | { readonly kind: 'constant'; readonly value: Value; readonly isData: boolean }
  | { readonly kind: 'template'; readonly job: Job }
  | { readonly kind: 'vault'; readonly ciphertext: string; readonly node: ScalarNode }
  | { readonly kind: 'list'; readonly members: readonly Plan[] }
  | DictPlan;

interface DictPlan {
  readonly kind: 'dict';
  readonly node: DictNode;
  readonly keys: readonly Key[];
  readonly members: readonly Plan[];
}

const plans = new WeakMap<SourceNode, Plan>();

function planOf(node: SourceNode): Plan {
  let plan = plans.get(node);
  if (!plan) {
    plan = node instanceof ScalarNode ? planScalar(node) : planCollection(node);
    plans.set(node, plan);
  }
  return plan;
}

function planScalar(node: ScalarNode): Plan {
  const { value, origin, tag } = node;
  if (typeof value !== 'string') return { kind: 'constant', value, isData: false };
  if (tag === 'vault') return { kind: 'vault', ciphertext: value, node };
  if (tag === 'unsafe' || !hasMarkup(value)) return { kind: 'constant', value, isData: tag === 'unsafe' };
  return { kind: 'template', job: jobOf(value, origin, { form: 'inline' }) };
}

function planCollection(node: ListNode | DictNode): Plan {
  const keys = node instanceof ListNode ? [] : [...node.entries.keys()];
  const children = node instanceof ListNode ? node.items : Array.from(node.entries.values(), (entry) => entry.value);
  const members = children.map(planOf);
  if (!members.every((member) => member.kind === 'constant')) {
    return node instanceof ListNode ? { kind: 'list', members } : { kind: 'dict', node, keys, members };
  }
  const values = members.map((member) => member.value);
  const isData = members.some((member) => member.isData);
  return { kind: 'constant', value: node instanceof ListNode ? values : dictWithoutOmitted(keys, values), isData };
}

function render(setting: Setting, plan: Plan): MaybePromise<Value> {
  switch (plan.kind) {
    case 'constant':
      setting.session.readData ||= plan.isData;
      return plan.value;
    case 'vault':
      setting.session.readData = true;
      return setting.host.decrypt(plan.ciphertext, plan.node.origin);
    case 'template':
      return new Evaluation(setting, plan.job).run(true);
    default:
      return chain(
        mapInOrder(plan.members, (member) => render(setting, member)),
        (members) => (plan.kind === 'list' ? listWithoutOmitted(members) : dictWithoutOmitted(plan.keys, members)),
      );
  }
}

function resolve(setting: Setting, plan: Plan): MaybePromise<Value> {
  switch (plan.kind) {
    case 'constant':
      return render(setting, plan);
    case 'vault':
      return deferring(() => render(setting, plan));
    case 'template':
      return deferring(() => new Evaluation(setting, plan.job).run(false));
    case 'list':
      return chain(
        mapInOrder(plan.members, (member) => resolve(setting, member)),
        (items) => track(items),
      );
    case 'dict':
      return new AuthoredDict(setting, plan);
  }
}

class AuthoredDict extends LazyDict {
  readonly #setting: Setting;
  readonly #plan: DictPlan;
  readonly #resolved = new Map<Key, Value>();

  constructor(setting: Setting, plan: DictPlan) {
    super();
    this.#setting = setting;
    this.#plan = plan;
  }

  override keys(): readonly Key[] {
    return this.#plan.keys;
  }

  override get(key: Key): MaybePromise<Value | undefined> {
    const member = this.#plan.node.get(key);
    if (!member || this.#resolved.has(key)) return this.#resolved.get(key);
    return chain(resolveNode(this.#setting, member), (value) => this.#resolved.set(key, value).get(key));
  }
}

/** Plain data, or `OMIT`. */
export const renderNode = (setting: Setting, node: SourceNode): MaybePromise<Value> => render(setting, planOf(node));

/** A value whose dicts are lazy, and whose errors wait until they are used. */
export const resolveNode = (setting: Setting, node: SourceNode): MaybePromise<Value> => resolve(setting, planOf(node));
