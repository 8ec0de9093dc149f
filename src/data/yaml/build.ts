// Builds nodes from syntax trees: scalar types, tags, aliases and merge keys, as PyYAML constructs them.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { RunbookError, type Warn } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { DictNode, type Entry, ListNode, ScalarNode, type SourceNode } from '../node.ts';
import { Origin, type Source } from '../origin.ts';
import { repr, str } from '../python.ts';
import { type Key, PyObject } from '../value.ts';
import { tooDeep, unquotedTemplate } from './parse.ts';
import { applyCollectionTag, scalarNode } from './tags.ts';

interface Anchored {
  readonly node: SourceNode;
  /** The values in it, with aliases expanded. */
  readonly weight: number;
  /** The levels of collections in it. */
  readonly height: number;
}

const CHARACTERS_PER_VALUE = 64;

/** Builds the documents of one source, which share one budget for aliases. */
export class NodeBuilder {
  readonly #source: Source;
  readonly #onWarning: Warn | undefined;
  /** An anchor is undefined while its own node is being built. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  #weight = 0;
  #expansion = 0;
  #deepest = 0;

  constructor(source: Source, onWarning?: Warn) {
    this.#source = source;
    this.#onWarning = onWarning;
  }

  document(contents: ParsedNode | null): SourceNode {
    this.#anchors.clear();
    return this.#node(contents, 0, new Origin(this.#source));
  }

  #node(parsed: ParsedNode | null, depth: number, parent: Origin): SourceNode {
    if (parsed === null) return new ScalarNode(null, parent);
    const origin = new Origin(this.#source, parsed.range[0]);
    if (isAlias(parsed)) return this.#alias(parsed, depth, origin);
    if (parsed.anchor === undefined) return this.#content(parsed, depth, origin);
    const [weightBefore, deepestBefore] = [this.#weight, this.#deepest];
    this.#anchors.set(parsed.anchor, undefined);
    this.#deepest = depth;
    const node = this.#content(parsed, depth, origin);
    this.#anchors.set(parsed.anchor, { node, weight: this.#weight - weightBefore, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #content(parsed: Exclude<ParsedNode, Alias>, depth: number, origin: Origin): SourceNode {
    this.#weight += 1;
    if (isScalar(parsed)) {
      this.#weight += Math.floor(parsed.source.length / CHARACTERS_PER_VALUE);
      return scalarNode(parsed, origin);
    }
    this.#reach(depth + 1, origin);
    const node = isMap(parsed) ? this.#dict(parsed, depth + 1, origin) : this.#list(parsed, depth + 1, origin);
    return applyCollectionTag(node, parsed.tag);
  }

  #reach(depth: number, origin: Origin): void {
    if (depth > LIMITS.yamlDepth) throw tooDeep(origin);
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #alias({ source: name }: Alias, depth: number, origin: Origin): SourceNode {
    const anchored = this.#anchors.get(name);
    if (!anchored) {
      if (this.#anchors.has(name))
        throw new RunbookError('syntax', `the alias *${name} is inside its own anchor`, { origin });
      const hint = 'if this is text that starts with `*`, put it in quotes';
      throw new RunbookError('syntax', `the alias *${name} has no anchor &${name} before it`, { origin, hint });
    }
    this.#reach(depth + anchored.height, origin);
    this.#weight += anchored.weight;
    this.#expansion += anchored.weight;
    if (this.#expansion <= LIMITS.aliasExpansion) return anchored.node;
    throw new RunbookError('limit', `aliases expand to more than the limit of ${LIMITS.aliasExpansion} values`, {
      origin,
    });
  }

  #list(parsed: YAMLSeq.Parsed, depth: number, origin: Origin): ListNode {
    const items = parsed.items.map((item) => this.#node(item, depth, origin));
    return new ListNode(items, origin);
  }

  #dict(parsed: YAMLMap.Parsed, depth: number, origin: Origin): DictNode {
    const entries = new Map<Key, Entry>();
    const merged: DictNode[] = [];
    for (const pair of parsed.items) {
      const [name, key] = keyOf(this.#node(pair.key, depth, origin), origin);
      const value = this.#node(pair.value, depth, key.origin);
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN' && !pair.key.tag)
        merged.push(...mergedDicts(value));
      else {
        if (entries.has(name)) this.#warnOfDuplicate(key);
        entries.set(name, { key, value });
      }
    }
    if (merged.length === 0) return new DictNode(entries, origin);
    return new DictNode(new Map([...merged.flatMap((dict) => [...dict.entries]), ...entries]), origin);
  }

  #warnOfDuplicate({ value, origin }: ScalarNode): void {
    const message = `the key ${repr(value)} is given more than once; the last value is used`;
    this.#onWarning?.({ code: 'syntax', message, origin });
  }
}

/** A date or a float such as `1.0` cannot be a key of a dict, so its text stands for it. */
function keyOf(node: SourceNode, parent: Origin): [Key, ScalarNode] {
  if (node instanceof ScalarNode) {
    const { value, origin } = node;
    return value instanceof PyObject ? [str(value), new ScalarNode(str(value), origin)] : [value, node];
  }
  if (node instanceof DictNode && parent.source.text[parent.offset] === '{') throw unquotedTemplate(parent);
  throw new RunbookError('syntax', 'a list or a mapping cannot be a key', { origin: node.origin });
}

/** What `<<` brings in, the weakest first. */
function mergedDicts(value: SourceNode): DictNode[] {
  return (value instanceof ListNode ? value.items.toReversed() : [value]).map((item) => {
    if (item instanceof DictNode) return item;
    throw new RunbookError('syntax', '`<<` merges a mapping or a list of mappings', { origin: item.origin });
  });
}
