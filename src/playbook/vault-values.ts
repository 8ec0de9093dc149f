// The single values in a decrypted file. Each may be shown apart from the rest.
import { RunbookError } from '../data/errors.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../data/node.ts';
import type { Source } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { Key } from '../data/value.ts';
import { readYamlDocuments } from '../data/yaml/read.ts';

/** These say what a manifest is, and would shred the log. */
const IDENTITY: readonly Key[] = ['apiVersion', 'kind', 'metadata'];
const ASSIGNED = /(?:=|: )[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|["'*&!]?(\S+))/g;

export function valuesIn(source: Source): string[] {
  try {
    const documents = readYamlDocuments(source);
    if (!documents.some((node) => node instanceof ScalarNode)) return documents.flatMap(valuesOf);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
  }
  // INI, an environment file, or YAML with a mistake that a message is about to quote.
  return Array.from(source.text.matchAll(ASSIGNED), ([, double, single, bare = '']) => double ?? single ?? bare);
}

function valuesOf(node: SourceNode | undefined): string[] {
  if (node instanceof ListNode) return node.items.flatMap(valuesOf);
  if (!(node instanceof DictNode)) return node ? [str(node.value)] : [];
  const isManifest = IDENTITY.every((key) => node.entries.has(key));
  return [...node.entries].flatMap(([key, { value }]) => (isManifest && IDENTITY.includes(key) ? [] : valuesOf(value)));
}
