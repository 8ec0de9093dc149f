// From a task's arguments to whole objects, each with its kind, its version and what the options add.
import { RunbookError } from '../../../data/errors.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../../../data/plain.ts';
import { isTruthy } from '../../../data/python.ts';
import type { TaskContext } from '../../../engine/module.ts';
import type { KubeObject, ObjectMeta } from '../../../kube/types.ts';
import { textAt, valueAt } from '../../../resources/status.ts';
import { noteSecrets } from '../connection.ts';
import { readDocuments, type SourceArgs } from './sources.ts';

interface DefinitionArgs extends SourceArgs {
  readonly api_version: string;
  readonly kind?: string | undefined;
  readonly name?: string | undefined;
  readonly namespace?: string | undefined;
  readonly generate_name?: string | undefined;
}

/** The definition wins over the options. An object whose kind is given nowhere has an empty one. */
export async function loadDefinitions(args: DefinitionArgs, context: TaskContext): Promise<KubeObject[]> {
  const read = await readDocuments(args, context);
  // A template that renders nothing leaves an empty definition. Only options that name an object can stand in for it.
  if (!read)
    return args.resource_definition === undefined || args.name || args.generate_name ? [complete({}, args)] : [];
  const documents = read.filter(isTruthy).flatMap((document) => unlisted(toJson(document), args));
  const definitions = documents.filter(isJsonObject).map((document) => complete(document, args));
  for (const each of definitions)
    noteSecrets(/^secrets?$/.test(each.kind) ? { ...each, kind: 'Secret' } : each, context);
  for (const [index, document] of documents.entries()) {
    const fault = faultOf(document);
    if (fault)
      throw new RunbookError('argument', `Failed to load resource definition: in object ${index + 1}, ${fault}`);
  }
  return definitions;
}

/** The server judges the rest, but the address of a request comes from these. */
function faultOf(document: Json): string | undefined {
  if (!isJsonObject(document)) return 'the whole must be a mapping';
  if (!isJsonObject(document.metadata ?? {})) return '`metadata` must be a mapping';
  const path = ['metadata.name', 'metadata.namespace'].find(
    (each) => typeof (valueAt(document, each) ?? '') === 'object',
  );
  return path && `\`${path}\` must be text`;
}

/** A `ConfigMapList` stands for its items, and lends them its kind and version. An `AllowList` may be an object. */
function unlisted(document: Json, args: DefinitionArgs): Json[] {
  if (!isJsonObject(document)) return [document];
  const kind = textAt(document, 'kind') ?? args.kind ?? '';
  if (kind !== 'List' && !(kind.endsWith('List') && 'items' in document)) return [document];
  const lent = { kind: kind.slice(0, -'List'.length), apiVersion: document.apiVersion };
  return [document.items ?? []]
    .flat()
    .flatMap((item) => (isJsonObject(item) ? unlisted({ ...lent, ...item }, args) : [item]));
}

function complete(document: JsonObject, args: DefinitionArgs): KubeObject {
  const metadata: ObjectMeta = isJsonObject(document.metadata) ? { ...document.metadata } : {};
  const options = { name: args.name, namespace: args.namespace, generateName: args.generate_name };
  for (const [key, option] of Object.entries(options)) {
    // YAML reads a name such as `2024` as a number.
    const text = metadata[key] ?? (option || undefined);
    if (text !== undefined) metadata[key] = String(text);
  }
  const apiVersion = textAt(document, 'apiVersion') ?? args.api_version;
  return { ...document, apiVersion, kind: textAt(document, 'kind') ?? args.kind ?? '', metadata };
}
