// The schemas of kinds, as a server publishes them and as a CustomResourceDefinition declares them.
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import { isApiError } from '../kube/api-error.ts';
import type { ApiResource, KubeClient } from '../kube/types.ts';
import { objectsAt, textAt, valueAt } from './status.ts';

const objectOr = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

/** One schema of an OpenAPI v3 document, with its reference followed. What is malformed counts as not said. */
export class Schema {
  /** The name of the definition that it refers to. */
  readonly name: string | undefined;
  readonly keywords: JsonObject;
  readonly #definitions: JsonObject;

  constructor(written: Json | undefined, definitions: JsonObject = {}) {
    const own = objectOr(written);
    this.name = (textAt(own, '$ref') ?? textAt(objectsAt(own, 'allOf')[0], '$ref'))?.split('/').at(-1);
    this.keywords = this.name ? { ...objectOr(definitions[this.name]), ...own } : own;
    this.#definitions = definitions;
  }

  /** Empty if anything will do. */
  get types(): string[] {
    const { keywords } = this;
    if (keywords['x-kubernetes-int-or-string'] || keywords.format === 'int-or-string') return ['integer', 'string'];
    const forms = keywords.type ? [keywords] : objectsAt(keywords, 'oneOf');
    return forms.flatMap((form) => textAt(form, 'type') ?? []);
  }

  get choices(): Json[] | undefined {
    return Array.isArray(this.keywords.enum) ? this.keywords.enum.filter((choice) => choice !== null) : undefined;
  }

  get items(): Schema {
    return new Schema(this.keywords.items, this.#definitions);
  }

  get fields(): Map<string, Schema> {
    const { properties, 'x-kubernetes-embedded-resource': isEmbedded } = this.keywords;
    const implied = isEmbedded
      ? { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } }
      : {};
    const entries = Object.entries({ ...implied, ...objectOr(properties) });
    return new Map(entries.map(([name, field]) => [name, new Schema(field, this.#definitions)]));
  }

  /** The schema of every field that is not listed. Undefined if there may be none. */
  get otherFields(): Schema | undefined {
    const { properties, additionalProperties, 'x-kubernetes-preserve-unknown-fields': preserves } = this.keywords;
    const isClosed = isJsonObject(properties) && !additionalProperties && !preserves;
    return isClosed ? undefined : new Schema(additionalProperties, this.#definitions);
  }

  /** The server fills in a default before it asks for a field. */
  requires(name: string): boolean {
    const { required, properties } = this.keywords;
    return Array.isArray(required) && required.includes(name) && !('default' in objectOr(objectOr(properties)[name]));
  }
}

/** One served version of a kind. */
export interface KindSchema extends Pick<ApiResource, 'apiVersion' | 'group' | 'version' | 'kind' | 'namespaced'> {
  readonly schema: Schema;
}

const OBJECT_META = { $ref: 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta' };

/** The stored version comes first. With a server's `definitions`, `metadata` has its schema too. */
export function kindsOfDefinition({ spec }: JsonObject, definitions?: JsonObject): KindSchema[] {
  const [group = '', kind = ''] = [textAt(spec, 'group'), textAt(spec, 'names.kind')];
  const served = objectsAt(spec, 'versions').filter((version) => version.served);
  return served
    .sort((a, b) => Number(b.storage === true) - Number(a.storage === true))
    .map((entry) => {
      const version = String(entry.name);
      const root = objectOr(valueAt(entry, 'schema.openAPIV3Schema'));
      const properties = root.properties && {
        apiVersion: {},
        kind: {},
        ...objectOr(root.properties),
        metadata: OBJECT_META,
      };
      const schema = new Schema({ ...root, properties }, definitions);
      const namespaced = textAt(spec, 'scope') !== 'Cluster';
      return { apiVersion: `${group}/${version}`, group, version, kind, namespaced, schema };
    });
}

/** Reads each group's document once. */
export class PublishedSchemas {
  readonly #client: KubeClient;
  readonly #documents = new Map<string, Promise<JsonObject>>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** Undefined if the server publishes none for this kind. */
  async of({ apiVersion, group, version, kind }: ApiResource): Promise<Schema | undefined> {
    const definitions = await this.definitions(apiVersion);
    const isIt = (other: JsonObject): boolean =>
      other.group === group && other.version === version && other.kind === kind;
    const [name] =
      Object.entries(definitions).find(([, schema]) =>
        objectsAt(schema, 'x-kubernetes-group-version-kind').some(isIt),
      ) ?? [];
    return name === undefined ? undefined : new Schema({ $ref: name }, definitions);
  }

  definitions(apiVersion: string): Promise<JsonObject> {
    const document = this.#documents.get(apiVersion) ?? this.#read(apiVersion);
    this.#documents.set(apiVersion, document);
    return document;
  }

  async #read(apiVersion: string): Promise<JsonObject> {
    const path = `/openapi/v3/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
    try {
      return objectOr(valueAt(await this.#client.request({ method: 'GET', path }), 'components.schemas'));
    } catch (error) {
      if (isApiError(error, 404) || isApiError(error, 503)) return {};
      throw error;
    }
  }
}
