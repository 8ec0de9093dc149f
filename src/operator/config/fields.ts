import { RunbookError, type Warn } from '../../data/errors.ts';
import { DictNode, type Entry, literalValue, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { parseBoolean, str } from '../../data/python.ts';
import { notADuration, parseDuration } from '../../modules/operator/duration.ts';
import { asMapping, asText, given, unknownKeys, wrongShape } from '../../playbook/shapes.ts';

/** A mapping of watches.yaml. Its keys match in any case, and an unknown one is only worth a warning. */
export class Fields<Key extends string> {
  readonly origin: Origin;
  readonly #what: string;
  readonly #node: DictNode;

  constructor(node: SourceNode, what: string, keys: readonly Key[], warn: Warn) {
    const entries = new Map<string, Entry>();
    for (const [written, entry] of asMapping(node, what).entries) {
      entries.set(keys.find((key) => key.toLowerCase() === str(written).toLowerCase()) ?? str(written), entry);
    }
    this.origin = node.origin;
    this.#what = what;
    this.#node = new DictNode(entries, node.origin);
    for (const problem of unknownKeys(this.#node, new Set(keys), `a key of ${what}, and is ignored`)) warn(problem);
  }

  node(key: Key): SourceNode | undefined {
    return given(this.#node, key);
  }

  text(key: Key): string {
    const node = this.node(key);
    return node ? asText(node, `\`${key}\``) : '';
  }

  required(key: Key): string {
    const text = this.text(key);
    if (text) return text;
    throw new RunbookError('structure', `${this.#what} needs \`${key}\``, this);
  }

  flag(key: Key): boolean | undefined {
    const node = this.node(key);
    const flag = node && parseBoolean(literalValue(node));
    if (node && flag === undefined) throw wrongShape(node, `\`${key}\``, 'true or false');
    return flag;
  }

  count(key: Key): number | undefined {
    const node = this.node(key);
    if (node && !/^\d+$/.test(this.text(key))) throw wrongShape(node, `\`${key}\``, 'a whole number');
    return node && Number(this.text(key));
  }

  /** In milliseconds. */
  duration(key: Key): number {
    const milliseconds = parseDuration(this.text(key) || '0');
    if (milliseconds !== undefined) return milliseconds;
    throw new RunbookError('structure', notADuration(`\`${key}\``, this.text(key)), this.node(key));
  }
}
