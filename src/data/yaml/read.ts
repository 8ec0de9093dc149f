// YAML as Ansible reads it.
import { RunbookError, type Warn } from '../errors.ts';
import { readJson } from '../json.ts';
import { DictNode, literalValue, ScalarNode, type SourceNode } from '../node.ts';
import type { Source } from '../origin.ts';
import type { Value } from '../value.ts';
import { NodeBuilder } from './build.ts';
import { loadOrdinary } from './fast.ts';
import { parseDocuments } from './parse.ts';
import { applyJsonMarks } from './tags.ts';

/** The one document of a playbook or a variables file; undefined if it is empty or null. */
export function readYaml(source: Source, onWarning?: Warn): SourceNode | undefined {
  const [document, second] = readYamlDocuments(source, onWarning);
  if (second) {
    throw new RunbookError('syntax', 'expected one YAML document, but a second one starts here', {
      origin: second.origin,
      hint: manifestHint(document) ?? 'remove the `---` between them',
    });
  }
  return document instanceof ScalarNode && document.value === null ? undefined : document;
}

/** For a manifest that was given in place of a playbook or a task file. Advice on its YAML would only spoil it. */
export function manifestHint(node: SourceNode | undefined): string | undefined {
  const isManifest = node instanceof DictNode && ['apiVersion', 'kind', 'metadata'].every((key) => node.get(key));
  return isManifest ? 'this is a Kubernetes manifest: to apply it, name it in the `src` of a `k8s` task' : undefined;
}

/** Every document, with places and tags. An empty document is a null. */
export function readYamlDocuments(source: Source, onWarning?: Warn): SourceNode[] {
  const clean = { name: source.name, text: normalize(source.text) };
  const json = tryJson(clean);
  const documents = json ? [json] : buildDocuments(clean, onWarning);
  return clean.text.includes('__ansible_') ? documents.map(applyJsonMarks) : documents;
}

/** Every document as data, for manifests and `from_yaml`. As in Ansible, JSON's rules play no part here. */
export function loadYamlDocuments(text: string, name = '<YAML text>'): Value[] {
  const clean = normalize(text);
  return loadOrdinary(clean) ?? buildDocuments({ name, text: clean }).map(literalValue);
}

/** Lines and columns stay what they were. */
const normalize = (text: string): string => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

function tryJson(source: Source): SourceNode | undefined {
  try {
    return readJson(source);
  } catch (error) {
    if (error instanceof RunbookError && error.code === 'syntax') return undefined;
    throw error;
  }
}

function buildDocuments(source: Source, onWarning?: Warn): SourceNode[] {
  const builder = new NodeBuilder(source, onWarning);
  return Array.from(parseDocuments(source), ({ contents }) => builder.document(contents));
}
