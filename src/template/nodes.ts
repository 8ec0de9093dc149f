// Renders YAML nodes: all at once for a task's arguments, or lazily, member by member, for a variable.
import { chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import { type DictNode, ListNode, ScalarNode, type SourceNode } from '../data/node.ts';
import type { Key, Value } from '../data/value.ts';
import { checkNesting, deferErrors, dictWithoutOmitted, listWithoutOmitted, track } from './containers.ts';
import { Evaluation, type Invocation, type RenderRequest, requestOf } from './evaluation.ts';
import { LazyDict } from './markers.ts';
import { hasMarkup } from './syntax/dialect.ts';

type CompiledNode =
  /** A subtree with no template, which every rendering shares. */
  | { readonly kind: 'constant'; readonly value: Value; readonly isData: boolean }
  | { readonly kind: 'template'; readonly request: RenderRequest }
  | { readonly kind: 'vault'; readonly ciphertext: string; readonly node: ScalarNode }
  | { readonly kind: 'list'; readonly members: readonly CompiledNode[] }
  | CompiledDict;

interface CompiledDict {
  readonly kind: 'dict';
  readonly node: DictNode;
  readonly keys: readonly Key[];
  readonly members: readonly CompiledNode[];
}

const cache = new WeakMap<SourceNode, CompiledNode>();

function compileNode(node: SourceNode): CompiledNode {
  let compiled = cache.get(node);
  if (!compiled) {
    compiled = node instanceof ScalarNode ? compileScalar(node) : compileCollection(node);
    cache.set(node, compiled);
  }
  return compiled;
}

function compileScalar(node: ScalarNode): CompiledNode {
  const { value, origin, tag } = node;
  if (typeof value !== 'string') return { kind: 'constant', value, isData: false };
  if (tag === 'vault') return { kind: 'vault', ciphertext: value, node };
  if (tag === 'unsafe' || !hasMarkup(value)) return { kind: 'constant', value, isData: tag === 'unsafe' };
  return { kind: 'template', request: requestOf(value, origin, { form: 'inline' }) };
}

function compileCollection(node: ListNode | DictNode): CompiledNode {
  const keys = node instanceof ListNode ? [] : [...node.entries.keys()];
  const children = node instanceof ListNode ? node.items : Array.from(node.entries.values(), (entry) => entry.value);
  const members = children.map(compileNode);
  if (!members.every((member) => member.kind === 'constant')) {
    return node instanceof ListNode ? { kind: 'list', members } : { kind: 'dict', node, keys, members };
  }
  const values = members.map((member) => member.value);
  const isData = members.some((member) => member.isData);
  return { kind: 'constant', value: node instanceof ListNode ? values : dictWithoutOmitted(keys, values), isData };
}

function render(invocation: Invocation, compiled: CompiledNode): MaybePromise<Value> {
  switch (compiled.kind) {
    case 'constant':
      invocation.session.readData ||= compiled.isData;
      return compiled.value;
    case 'vault':
      invocation.session.readData = true;
      return invocation.host.decrypt(compiled.ciphertext, compiled.node.origin);
    case 'template':
      return new Evaluation(invocation, compiled.request).run(true);
    default:
      return chain(
        mapInOrder(compiled.members, (member) => render(invocation, member)),
        (members) =>
          checkNesting(
            compiled.kind === 'list' ? listWithoutOmitted(members) : dictWithoutOmitted(compiled.keys, members),
          ),
      );
  }
}

function resolve(invocation: Invocation, compiled: CompiledNode): MaybePromise<Value> {
  switch (compiled.kind) {
    case 'constant':
      return render(invocation, compiled);
    case 'vault':
      return deferErrors(() => render(invocation, compiled));
    case 'template':
      return deferErrors(() => new Evaluation(invocation, compiled.request).run(false));
    case 'list':
      return chain(
        mapInOrder(compiled.members, (member) => resolve(invocation, member)),
        (items) => track(items),
      );
    case 'dict':
      return new NodeDict(invocation, compiled);
  }
}

class NodeDict extends LazyDict {
  readonly #invocation: Invocation;
  readonly #compiled: CompiledDict;
  readonly #resolved = new Map<Key, Value>();

  constructor(invocation: Invocation, compiled: CompiledDict) {
    super();
    this.#invocation = invocation;
    this.#compiled = compiled;
  }

  override keys(): readonly Key[] {
    return this.#compiled.keys;
  }

  override get(key: Key): MaybePromise<Value | undefined> {
    const member = this.#compiled.node.get(key);
    if (!member || this.#resolved.has(key)) return this.#resolved.get(key);
    return chain(resolveNode(this.#invocation, member), (value) => this.#resolved.set(key, value).get(key));
  }
}

/** Plain data, or `OMIT`. */
export const renderNode = (invocation: Invocation, node: SourceNode): MaybePromise<Value> =>
  render(invocation, compileNode(node));

/** A value whose dicts are lazy, and whose errors wait until they are used. */
export const resolveNode = (invocation: Invocation, node: SourceNode): MaybePromise<Value> =>
  resolve(invocation, compileNode(node));
