// What `k8s_resource` learns from the cluster: a kind's version, its parameters, and the spelling of their fields.
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { ServiceKey } from '../../engine/module.ts';
import type { ApiResource } from '../../kube/types.ts';
import { parameterLayoutOf, parametersIn } from '../../resources/declaring/from-schema.ts';
import type { KindDefinition } from '../../resources/declaring/kind.ts';
import { type ParameterSchema, schemasOf, tableOf } from '../../resources/declaring/parameters.ts';
import type { Values } from '../../resources/declaring/validation.ts';
import { kindsOfDefinition, PublishedSchemas, type Schema } from '../../resources/openapi.ts';
import { sleep } from '../../system/cancellation.ts';
import type { TaskCluster } from './cluster.ts';
import { isSpelledAs } from './custom-kinds.ts';
import { snakeCase } from './k8s-resource-params.ts';

/** The one that the server prefers. Undefined if no group has the kind. */
export async function versionServing(
  { client, newKinds, preview }: TaskCluster,
  kind: string,
): Promise<string | undefined> {
  const served = (await client.allResources()).toSorted((a, b) => Number(a.preferred) - Number(b.preferred));
  const matches = [...newKinds.all(), ...preview.kinds.all(), ...served].filter((api) => isSpelledAs(api, kind));
  const versions = [...new Map(matches.map(({ group, apiVersion }) => [group, apiVersion])).values()];
  if (versions.length <= 1) return versions[0];
  throw new RunbookError('argument', `\`${kind}\` is in several API groups: ${versions.sort().join(', ')}`, {
    hint: 'give one of them as `api_version`',
  });
}

/** Discovery gives a new `ApiResource` once a CustomResourceDefinition has been written. */
const knownSchemas: ServiceKey<WeakMap<ApiResource, Schema>> = { create: () => new WeakMap() };

/** Pauses in milliseconds. A server publishes the schema of a new kind a little after it serves it. */
const PUBLICATION_PAUSES = [50, 150, 300, 500, 1000, 3000];

async function schemaOf(
  cluster: TaskCluster,
  api: ApiResource,
  pauses = PUBLICATION_PAUSES,
): Promise<Schema | undefined> {
  const { client, context, newKinds, preview } = cluster;
  // The server has not published what this run has just defined, or only pretended to.
  const definition = (client.scope.dryRun ? preview.kinds.definitionOf(api) : undefined) ?? newKinds.definitionOf(api);
  const own = kindsOfDefinition(definition ?? {}).find(({ version }) => version === api.version);
  const known = context.service(knownSchemas);
  const schema = own?.schema ?? known.get(api) ?? (await new PublishedSchemas(client).of(api));
  if (schema && !own) known.set(api, schema);
  const [pause, ...later] = pauses;
  if (schema || pause === undefined) return schema;
  await sleep(pause, context.signal);
  return schemaOf(cluster, api, later);
}

export async function definitionFromSchema(cluster: TaskCluster, api: ApiResource): Promise<KindDefinition> {
  const { apiVersion, kind, namespaced } = api;
  const schema = await schemaOf(cluster, api);
  if (!schema) {
    throw new RunbookError('api', `The server publishes no schema for ${kind} of ${apiVersion}.`, {
      hint: 'use `k8s`, which needs none',
    });
  }
  const { fields, ...settings } = parameterLayoutOf(schema);
  const parameters = tableOf(parametersIn({ fields }));
  return { apiVersion, kind, namespaced, parameters, ...settings, takesPartialParameters: true };
}

const SNAKE_CASE = /^[a-z][a-z\d]*(_[a-z\d]+)+$/;

/** True if a key that the wrapper knows nothing of may be a field in snake_case. */
function hasSnakeCase(schema: ParameterSchema | undefined, value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => hasSnakeCase(schema?.items, item));
  if (!isJsonObject(value)) return false;
  return Object.entries(value).some(
    ([key, member]) =>
      (!schema?.items && SNAKE_CASE.test(key)) || hasSnakeCase(schema?.fields?.[key] ?? schema?.items, member),
  );
}

/** The keys of a mapping with free keys, such as labels, are the user's own. */
function respelled(value: Json | undefined, schema: Schema | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => respelled(item, schema?.items) ?? null);
  if (!schema || !isJsonObject(value)) return value;
  const { fields, otherFields } = schema;
  const members = Object.entries(value).map(([key, member]) => {
    const meant = fields.has(key) ? key : [...fields.keys()].find((name) => snakeCase(name) === key);
    // A field that is given in both spellings is left for the server to refuse.
    const name = meant === undefined || Object.hasOwn(value, meant) ? key : meant;
    return [name, respelled(member, fields.get(name) ?? otherFields)];
  });
  return Object.fromEntries(members);
}

/** Gives a function that spells a manifest's fields as Kubernetes does. The schema is read only if there may be a need. */
export async function respeller(cluster: TaskCluster, api: ApiResource, definition: KindDefinition, values: Values) {
  const isNeeded = Object.entries(schemasOf(definition.parameters)).some(([name, one]) =>
    hasSnakeCase(one, values[name]),
  );
  const schema = isNeeded ? await schemaOf(cluster, api) : undefined;
  return <Manifest extends Json>(manifest: Manifest) => respelled(manifest, schema) as Manifest;
}
