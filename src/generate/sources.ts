// The kinds to generate wrappers for: from CustomResourceDefinitions in files, or from a server.
import { join } from 'node:path';
import { didYouMean, RunbookError } from '../data/errors.ts';
import { isDirectory, listDirectory, readSource } from '../data/files.ts';
import { isJsonObject, type JsonObject, toJson } from '../data/plain.ts';
import { loadYamlDocuments } from '../data/yaml/read.ts';
import type { ApiResource, KubeClient } from '../kube/types.ts';
import { type KindSchema, kindsOfDefinition, PublishedSchemas } from '../resources/openapi.ts';
import { objectsAt, textAt } from '../resources/status.ts';
import { identityOf } from './wrapper.ts';

/** As the API server demands them. They become names of classes and files. */
const KIND = /^[A-Za-z]([-A-Za-z\d]*[A-Za-z\d])?$/;
const GROUP = /^[a-z\d]([-.a-z\d]*[a-z\d])?$/;

/** `path` is a file, or a folder of them. Other objects are passed over. Without `version`, the stored one is taken. */
export function kindsInPath(path: string, version?: string): KindSchema[] {
  const files = isDirectory(path)
    ? listDirectory(path).flatMap((name) => (/\.(ya?ml|json)$/.test(name) ? join(path, name) : []))
    : [path];
  const kinds = files.flatMap((file) => definitionsIn(file).map((definition) => kindOf(definition, file, version)));
  if (kinds.length > 0) return kinds;
  throw new RunbookError('not-found', `${path} holds no CustomResourceDefinition`);
}

function definitionsIn(file: string): JsonObject[] {
  const { name, text } = readSource(file);
  return loadYamlDocuments(text, name)
    .map((document) => toJson(document))
    .filter(isJsonObject)
    .flatMap((object) => (textAt(object, 'kind')?.endsWith('List') ? objectsAt(object, 'items') : [object]))
    .filter(({ kind }) => kind === 'CustomResourceDefinition');
}

function kindOf(definition: JsonObject, file: string, version: string | undefined): KindSchema {
  const fault = (message: string, hint?: string) =>
    new RunbookError('structure', `${file}: ${textAt(definition, 'metadata.name') ?? 'a definition'} ${message}`, {
      hint,
    });
  if (definition.apiVersion !== 'apiextensions.k8s.io/v1') throw fault('is not of apiextensions.k8s.io/v1');
  const served = kindsOfDefinition(definition);
  const kind = served.find((each) => version === undefined || each.version === version);
  const versions = served.map((each) => each.version).join(', ');
  if (!kind) throw versions ? fault(`does not serve ${version}`, `it serves ${versions}`) : fault('serves no version');
  if (!KIND.test(kind.kind)) throw fault('has no valid `spec.names.kind`');
  if (!GROUP.test(kind.group)) throw fault('has no valid `spec.group`');
  if (kind.schema.types.length === 0 && !kind.schema.keywords['x-kubernetes-preserve-unknown-fields']) {
    throw fault(`has no \`schema.openAPIV3Schema\` for ${kind.version}`);
  }
  return kind;
}

/** Each kind once, in the version asked for or else in the one that the server prefers. */
export async function servedKinds(client: KubeClient, version?: string): Promise<ApiResource[]> {
  const served = (await client.allResources()).filter((api) => version === undefined || api.version === version);
  const preferredLast = served.toSorted((a, b) => Number(a.preferred) - Number(b.preferred));
  return [...new Map(preferredLast.map((api) => [identityOf(api), api])).values()];
}

/** A name is a kind, plural or short name, with or without its group. One that several groups have gives them all. */
export async function kindsOnServer(
  client: KubeClient,
  names: readonly string[],
  version?: string,
): Promise<KindSchema[]> {
  const served = await servedKinds(client, version);
  const published = new PublishedSchemas(client);
  const withSchema = async (api: ApiResource): Promise<KindSchema> => {
    const schema = await published.of(api);
    if (schema && KIND.test(api.kind) && (api.group === '' || GROUP.test(api.group))) return { ...api, schema };
    throw new RunbookError('api', `the server publishes no usable schema for ${identityOf(api)}`);
  };
  return Promise.all(names.flatMap((name) => named(name, served, version)).map(withSchema));
}

function named(name: string, served: readonly ApiResource[], version: string | undefined): ApiResource[] {
  const [word = '', ...labels] = name.toLowerCase().split('.');
  const matches = served.filter(
    ({ kind, plural, shortNames, group }) =>
      [kind.toLowerCase(), plural, ...shortNames].includes(word) && (labels.length === 0 || group === labels.join('.')),
  );
  if (matches.length > 0) return matches;
  const hint =
    didYouMean(
      name,
      served.flatMap((api) => [api.kind, identityOf(api)]),
    ) ?? 'see `runbook generate --list`';
  throw new RunbookError('not-found', `the server serves no kind \`${name}\`${version ? ` in ${version}` : ''}`, {
    hint,
  });
}
