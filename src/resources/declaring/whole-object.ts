// An object that is supplied whole, in place of parameters.
import { readSource } from '../../data/files.ts';
import { isJsonObject, toJson } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { InvalidResourceError } from '../errors.ts';
import { textAt } from '../status.ts';
import { yamlReader } from '../yaml-reader.ts';
import { groupOf, type KindDefinition } from './kind.ts';
import { copyOf, METADATA_PARAMETERS } from './manifest.ts';
import type { Values } from './validation.ts';

export interface WholeObject {
  /** The whole object. Its name and namespace win, and its `resourceVersion` is dropped. */
  readonly manifest?: object | undefined;
  /** The path of a file that holds one such object. */
  readonly yamlFile?: string | undefined;
}

/** Undefined if neither was given. Without a definition, any kind will do. */
export function wholeObjectOf(
  definition: KindDefinition | undefined,
  { manifest, yamlFile }: WholeObject,
  values: Values,
): KubeObject | undefined {
  if (manifest === undefined && yamlFile === undefined) return undefined;
  const source = manifest === undefined ? 'yamlFile' : 'manifest';
  const documents = manifest === undefined ? documentsOf(String(yamlFile)) : [manifest];
  const [object] = documents;
  const extras = Object.keys(values).filter((key) => values[key] !== undefined && !(key in METADATA_PARAMETERS));
  const problems = [
    manifest !== undefined && yamlFile !== undefined && '`manifest` and `yamlFile` exclude each other',
    ...extras.map((key) => `\`${key}\` cannot be given with \`${source}\``),
    documents.length === 1 && isJsonObject(object)
      ? otherKind(definition, object)
      : `it must hold exactly one object${documents.length > 1 ? ': `ResourceGroup.fromYamlFile` takes several' : ''}`,
  ].filter((problem) => typeof problem === 'string');
  if (problems.length > 0 || !isJsonObject(object))
    throw new InvalidResourceError(yamlFile ?? 'The manifest', problems);

  const whole = copyOf(object);
  const { resourceVersion: _dropped, ...metadata } = whole.metadata ?? {};
  return copyOf({ ...whole, metadata: { ...metadata, ...addedMetadata(whole, values) } });
}

export function documentsOf(path: string): unknown[] {
  const { name, text } = readSource(path);
  return yamlReader()
    .loadYamlDocuments(text, name)
    .flatMap((document) => (document === null ? [] : [toJson(document)]));
}

function otherKind(definition: KindDefinition | undefined, object: object): string | undefined {
  if (!definition) return undefined;
  const kind = textAt(object, 'kind') ?? definition.kind;
  const apiVersion = textAt(object, 'apiVersion') ?? definition.apiVersion;
  if (kind === definition.kind && groupOf(apiVersion) === groupOf(definition.apiVersion)) return undefined;
  return `it is a ${kind} of ${apiVersion}, not a ${definition.kind} of ${definition.apiVersion}`;
}

function addedMetadata({ metadata }: KubeObject, { labels, annotations, ownerReferences }: Values) {
  const joined = (held: object | undefined, added: unknown) => (isJsonObject(added) ? { ...held, ...added } : held);
  return {
    labels: joined(metadata?.labels, labels),
    annotations: joined(metadata?.annotations, annotations),
    ownerReferences: ownerReferences ?? metadata?.ownerReferences,
  };
}
