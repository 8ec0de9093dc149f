// A play's variables on their way to Ansible. python/runbook_bridge/variables.py says why they travel in this form.

import type { MaybePromise } from '../../data/maybe.ts';
import type { SourceNode } from '../../data/node.ts';
import { DictNode, isNode, ListNode } from '../../data/node.ts';
import type { Key, Value } from '../../data/value.ts';
import { isDict, isList } from '../../data/value.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { IsAuthored, Templar } from '../../template/api.ts';
import { plainOf } from '../../template/api.ts';
import { finalize } from '../../template/containers.ts';
import { LazyDict } from '../../template/markers.ts';
import { isTuple } from '../../template/python/collections.ts';
import type { AnsibleWire } from '../python/wire.ts';
import { encode } from '../python/wire.ts';
import type { Question } from './ansible.ts';

/** All that a connection plugin, a become plugin or the packing of a module reads. */
const CONNECTION_VARIABLE = /^(ansible_|inventory_hostname|playbook_dir$)/;

/** Marks the playbook's own text, which a plugin may evaluate as an expression. Any other text is data. */
export function encodeAuthored(value: Value, isAuthored: IsAuthored): AnsibleWire {
  if (typeof value === 'string') return isAuthored(value) ? { type: 'authored', value } : value;
  const member = (item: Value) => encodeAuthored(item, isAuthored);
  if (isDict(value)) return { type: 'dict', value: Array.from(value, ([key, item]) => [encode(key), member(item)]) };
  return isList(value) && !isTuple(value) ? { type: 'list', value: value.map(member) } : encode(value);
}

/** Answers Python's questions during one call. */
export class VariableServer {
  readonly #host: Templar;
  readonly #delegate: Templar;
  /** The templates that were left out of the variables, by the number that took their place. */
  readonly #templates: (() => MaybePromise<Value>)[] = [];

  constructor(host: Templar, delegate = host) {
    this.#host = host;
    this.#delegate = delegate;
  }

  readonly answer = async (question: Question): Promise<unknown> => {
    if (question.ask === 'variables') {
      return this.#variables(question.owner === 'host' ? this.#host : this.#delegate, question.connectionOnly);
    }
    const { ask, path } = question;
    const found = await this.#at(path);
    if (ask === 'keys') return found instanceof LazyDict ? found.keys() : [];
    if (found === undefined) return [];
    // A host's variables stay here too. Those of one variable are sent whole.
    const staysHere = path[0] === 'hostvars' && path.length === 2;
    return [staysHere ? { type: 'remote', value: path } : encode(await finalize(found))];
  };

  async #at([root, ...steps]: readonly Key[]): Promise<Value | undefined> {
    if (root === 'templates') return this.#templates[Number(steps[0])]?.();
    let found = await this.#host.lazyVariable('hostvars');
    for (const step of steps) found = found instanceof LazyDict ? await found.get(step) : undefined;
    return found;
  }

  async #variables(templar: Templar, connectionOnly: boolean): Promise<AnsibleWire> {
    const { variables } = templar.host;
    const members: AnsibleWire[][] = [['hostvars', { type: 'remote', value: ['hostvars'] }]];
    for (const name of variables.keys()) {
      if (name === 'hostvars' || name === 'vars' || (connectionOnly && !CONNECTION_VARIABLE.test(name))) continue;
      const binding = variables.get(name) ?? null;
      members.push([name, isNode(binding) ? this.#node(binding, templar) : encode(await finalize(plainOf(binding)))]);
    }
    return { type: 'dict', value: members };
  }

  #node(node: SourceNode, templar: Templar): AnsibleWire {
    if (node instanceof ListNode) return { type: 'list', value: node.items.map((item) => this.#node(item, templar)) };
    if (node instanceof DictNode) {
      const members = Array.from(node.entries, ([key, { value }]) => [encode(key), this.#node(value, templar)]);
      return { type: 'dict', value: members };
    }
    if (!isLiteral(node)) return { type: 'template', value: this.#templates.push(() => templar.render(node)) - 1 };
    return encodeAuthored(node.value, () => node.tag !== 'unsafe');
  }
}
