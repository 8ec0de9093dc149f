// YAML's standard tags, and Ansible's `!unsafe` and `!vault`.
import { CST, type Scalar as YamlScalar } from 'yaml';
import { messageOf, RunbookError } from '../errors.ts';
import { DictNode, type Entry, ListNode, type Scalar, ScalarNode, type ScalarTag, type SourceNode } from '../node.ts';
import type { Origin } from '../origin.ts';
import type { Key } from '../value.ts';
import { SCALAR_READERS, typeOfPlain } from './scalars.ts';

type Reader = (text: string) => Scalar | undefined;

const readPlain: Reader = (text) => SCALAR_READERS[typeOfPlain(text)](text);
const shortName = (tag: string): string => tag.replace('tag:yaml.org,2002:', '!!');

const READERS = new Map<string, Reader>([
  ...Object.entries(SCALAR_READERS).map(([type, read]) => [`!!${type}`, read] as const),
  ['!!binary', (text) => Buffer.from(text, 'base64').toString()],
  ['!!python/unicode', SCALAR_READERS.str],
  ['!', readPlain],
  ['!unsafe', SCALAR_READERS.str],
  ['!vault', SCALAR_READERS.str],
  ['!vault-encrypted', SCALAR_READERS.str],
]);
const MARKS: Readonly<Record<string, ScalarTag>> = {
  '!unsafe': 'unsafe',
  '!vault': 'vault',
  '!vault-encrypted': 'vault',
};

export function scalarNode(parsed: YamlScalar.Parsed, origin: Origin): ScalarNode {
  const { type, tag } = parsed;
  const text = scalarText(parsed, origin.source.text);
  if (tag === undefined) return new ScalarNode(type === 'PLAIN' ? convert(readPlain, text, origin) : text, origin);
  const name = shortName(tag);
  const read = READERS.get(name === '!unsafe' && type === 'PLAIN' ? '!' : name);
  if (!read) throw unknownTag(name, 'text', origin);
  return new ScalarNode(convert(read, text, origin), origin, MARKS[name]);
}

function convert(read: Reader, text: string, origin: Origin): Scalar {
  let value: Scalar | undefined;
  try {
    value = read(text);
  } catch (cause) {
    const hint = 'if it is meant as text, put it in quotes';
    throw new RunbookError('syntax', `${text} is not a real date: ${messageOf(cause)}`, { origin, hint, cause });
  }
  if (value === undefined)
    throw new RunbookError('syntax', 'the value is not of the type that its tag names', { origin });
  return value;
}

export function applyCollectionTag(node: ListNode | DictNode, tag: string | undefined): SourceNode {
  if (tag === undefined || tag === '!') return node;
  if (tag === '!unsafe') return markUnsafe(node);
  const name = shortName(tag);
  if (node instanceof ListNode) {
    if (name === '!!seq') return node;
    if (name === '!!omap' || name === '!!pairs') return new ListNode(node.items.map(pairOf), node.origin);
    throw unknownTag(name, 'a list', node.origin);
  }
  if (name === '!!map' || name === '!!python/dict') return node;
  if (name !== '!!set') throw unknownTag(name, 'a mapping', node.origin);
  const members = Array.from(node.entries.values(), ({ key }) => key);
  return new ListNode(members, node.origin);
}

function pairOf(node: SourceNode): ListNode {
  const [entry, extra] = node instanceof DictNode ? node.entries.values() : [];
  if (entry && !extra) return new ListNode([entry.key, entry.value], node.origin);
  throw new RunbookError('syntax', 'expected a mapping with one key', { origin: node.origin });
}

const unknownTag = (name: string, kind: string, origin: Origin): RunbookError =>
  new RunbookError('syntax', `the tag ${name} is not known for ${kind}`, {
    origin,
    hint: 'if this is text that starts with `!`, put it in quotes',
  });

const unsafeScalar = (node: ScalarNode): ScalarNode => new ScalarNode(node.value, node.origin, node.tag ?? 'unsafe');

function markUnsafe(node: SourceNode): SourceNode {
  return node instanceof ScalarNode ? unsafeScalar(node) : mapMembers(node, markUnsafe, unsafeScalar);
}

const JSON_MARKS = [
  ['__ansible_unsafe', 'unsafe'],
  ['__ansible_vault', 'vault'],
] as const;

/** JSON has no tags, so Ansible writes a tagged scalar as a mapping with one special key. */
export function applyJsonMarks(node: SourceNode): SourceNode {
  if (node instanceof ScalarNode) return node;
  for (const [key, tag] of JSON_MARKS) {
    const text = node instanceof DictNode && node.entries.size === 1 ? node.get(key) : undefined;
    if (text instanceof ScalarNode && typeof text.value === 'string')
      return new ScalarNode(text.value, text.origin, tag);
  }
  return mapMembers(node, applyJsonMarks, (key) => key);
}

function mapMembers(
  node: ListNode | DictNode,
  mapValue: (value: SourceNode) => SourceNode,
  mapKey: (key: ScalarNode) => ScalarNode,
): SourceNode {
  if (node instanceof ListNode) return new ListNode(node.items.map(mapValue), node.origin);
  const entries = new Map<Key, Entry>();
  for (const [name, { key, value }] of node.entries) entries.set(name, { key: mapKey(key), value: mapValue(value) });
  return new DictNode(entries, node.origin);
}

// The text of a scalar, where the `yaml` package and PyYAML differ. Above all, the package ends a `|` or `>` scalar
// with a line break even if the input has none, and the `file` and `template` lookups often give such input.

function scalarText({ source, srcToken: token, range }: YamlScalar.Parsed, input: string): string {
  if (token?.type === 'block-scalar') {
    // The token leaves out blank lines at its end, even those that are longer than the indentation.
    const rest = input.slice(range[1]);
    const next = rest.search(/[^ \n]/);
    const blanks = next < 0 ? rest : rest.slice(0, rest.lastIndexOf('\n', next) + 1);
    return blockScalarText({ ...token, source: token.source + blanks });
  }
  if (token?.type !== 'double-quoted-scalar' || !token.source.includes('\\\n')) return source;
  return CST.resolveAsScalar({ ...token, source: keepBlankLines(token.source) }).value;
}

/** After an escaped line break, each blank line is a line break of the text. */
const keepBlankLines = (quoted: string): string =>
  quoted.replace(/\\(?:\n([ \t\n]*\n)|.)/gs, (whole, blanks?: string) =>
    blanks ? `${blanks.replace(/[ \t]/g, '').replaceAll('\n', '\\n')}\\\n` : whole,
  );

function blockScalarText({ props, source, indent: parentIndent }: CST.BlockScalar): string {
  const header = props[0]?.type === 'block-scalar-header' ? props[0].source : '|';
  const [step] = /\d/.exec(header) ?? [];
  const indent = step ? parentIndent + Number(step) : indentOfFirstLine(source);
  const lines = source.split('\n').map((line) => line.slice(indent));
  const length = lines.findLastIndex((line) => line !== '') + 1;
  const body = lines.slice(0, length).join('\n');
  const breaks = lines.length - Math.max(length, 1);
  const kept = header.includes('+') ? breaks : header.includes('-') || length === 0 ? 0 : Math.min(breaks, 1);
  return (header.startsWith('>') ? fold(body) : body) + '\n'.repeat(kept);
}

function indentOfFirstLine(source: string): number {
  const start = source.search(/[^ \n]/);
  return start < 0 ? source.length : start - source.lastIndexOf('\n', start) - 1;
}

/** Between two lines that are not indented, a lone line break becomes a space, and a run of them loses one. */
function fold(body: string): string {
  const pieces = body.split(/(\n+)/);
  const isFlush = (at: number): boolean => /^[^ \t]/.test(pieces[at] ?? '');
  return pieces
    .map((piece, at) => (isFlush(at - 1) && isFlush(at + 1) && at % 2 === 1 ? piece.slice(1) || ' ' : piece))
    .join('');
}
