// Check mode's client. The server answers whatever it can. Where a namespace or a kind exists only because an earlier
// task pretended to create it, the answer is worked out here.
import { randomUUID } from 'node:crypto';
import { applyJsonPatch } from '../../data/json-patch.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { isApiError } from '../../kube/api-error.ts';
import { pathOf } from '../../kube/paths.ts';
import { matchesLabels, parseFieldSelector } from '../../kube/selectors.ts';
import type {
  ApiResource,
  ClientScope,
  Collection,
  KubeClient,
  KubeObject,
  PatchType,
  Query,
  Target,
  WriteOptions,
} from '../../kube/types.ts';
import { foldStringData, mergeJson, predictPatch } from '../../resources/apply/merge.ts';
import { objectsAt, valueAt } from '../../resources/status.ts';
import { CustomKinds } from './custom-kinds.ts';

const keyOf = (apiVersion: string, kind: string, namespace = '', name = ''): string =>
  [apiVersion, kind, namespace, name].join(' ');

const targetKey = ({ resource, namespace, name }: Target): string =>
  keyOf(resource.apiVersion, resource.kind, resource.namespaced ? namespace : '', name);

/**
 * What a run in check mode has pretended to do to one cluster. A pretended object is any that the run would have
 * created. An imagined one is also in a pretended namespace or of a pretended kind, so the server cannot even try it.
 */
export class Preview {
  readonly kinds = new CustomKinds();
  /** Whether any write was only pretended, so that a wait could be for something that never comes. */
  hasWrites = false;
  readonly #created = new Map<string, KubeObject>();

  /** True if not even a dry run can write there, as the namespace or the kind exists only here. */
  isImagined({ resource, namespace }: Collection): boolean {
    return (
      this.imagines(resource) || (resource.namespaced && this.#created.has(keyOf('v1', 'Namespace', '', namespace)))
    );
  }

  imagines(resource: ApiResource): boolean {
    return this.kinds.find(resource.apiVersion, resource.kind) === resource;
  }

  remember(object: KubeObject): KubeObject {
    const { apiVersion, kind, metadata } = object;
    this.#created.set(keyOf(apiVersion, kind, metadata.namespace, metadata.name), object);
    return object;
  }

  forget(target: Target): void {
    this.#created.delete(targetKey(target));
  }

  /** An object that the server cannot know of, since its place is imagined. */
  inImaginedPlace(target: Target): KubeObject | undefined {
    return this.isImagined(target) ? this.pretended(target) : undefined;
  }

  /** An object that the run would have created, in any place. */
  pretended(target: Target): KubeObject | undefined {
    return this.#created.get(targetKey(target));
  }

  /** The pretended creations that a query selects, in imagined places and in real ones. */
  created({ resource, namespace, labelSelector = '', fieldSelector = '' }: Query): KubeObject[] {
    const hasFields = (object: KubeObject) =>
      parseFieldSelector(fieldSelector).every(
        ({ field, operator, value }) => (String(valueAt(object, field) ?? '') === value) === (operator === '='),
      );
    return [...this.#created.values()]
      .filter(({ apiVersion, kind }) => apiVersion === resource.apiVersion && kind === resource.kind)
      .filter(({ metadata }) => !resource.namespaced || !namespace || metadata.namespace === namespace)
      .filter((object) => matchesLabels(labelSelector, object.metadata.labels) && hasFields(object));
  }
}

/** Every cluster has this namespace, so an object bound for an imagined one is tried out here. */
const STAND_IN = 'default';

export class PreviewClient implements KubeClient {
  readonly connection: object;
  readonly server: string;
  readonly defaultNamespace: string | undefined;
  readonly scope: ClientScope;
  readonly description: KubeClient['description'];
  readonly #real: KubeClient;
  readonly #preview: Preview;

  constructor(real: KubeClient, preview: Preview) {
    this.connection = real.connection;
    this.server = real.server;
    this.defaultNamespace = real.defaultNamespace;
    this.scope = real.scope;
    this.description = real.description;
    this.#real = real;
    this.#preview = preview;
  }

  with: KubeClient['with'] = (scope) => new PreviewClient(this.#real.with(scope), this.#preview);
  allResources: KubeClient['allResources'] = (onUnavailable) => this.#real.allResources(onUnavailable);
  follow: KubeClient['follow'] = (query, options) => this.#real.follow(query, options);
  readText: KubeClient['readText'] = (target, query) => this.#real.readText(target, query);
  request: KubeClient['request'] = (request) => this.#real.request(request);
  connect: KubeClient['connect'] = (target, open) => this.#real.connect(target, open);
  openProxy: KubeClient['openProxy'] = () => this.#real.openProxy();
  skipped: KubeClient['skipped'] = (access) => this.#real.skipped(access);

  findResource: KubeClient['findResource'] = async (apiVersion, kind) =>
    (await this.#real.findResource(apiVersion, kind)) ?? this.#preview.kinds.find(apiVersion, kind);

  async get(target: Target): Promise<KubeObject | undefined> {
    return (await this.#real.get(target)) ?? this.#preview.inImaginedPlace(target);
  }

  async list(query: Query): Promise<{ items: KubeObject[]; resourceVersion: string }> {
    const { resource } = query;
    const real = this.#preview.imagines(resource) ? { items: [], resourceVersion: '' } : await this.#real.list(query);
    const isImagined = ({ metadata }: KubeObject) =>
      this.#preview.isImagined({ resource, namespace: metadata.namespace });
    return { ...real, items: [...real.items, ...this.#preview.created(query).filter(isImagined)] };
  }

  listIfSmall: KubeClient['listIfSmall'] = async (collection, limit) =>
    this.#preview.isImagined(collection) ? undefined : this.#real.listIfSmall(collection, limit);

  async create(into: Collection | Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    const created = await this.#write(into, object, options, () => this.#real.create(into, object, options));
    return 'subresource' in into && into.subresource ? created : this.#preview.remember(created);
  }

  async replace(target: Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    const imagined = this.#preview.inImaginedPlace(target);
    if (!imagined) return this.#noted(await this.#real.replace(target, object, options));
    return this.#preview.remember(await this.#imagine(target, object, options, imagined.metadata.uid));
  }

  async patch(target: Target, type: PatchType, patch: Json, options?: WriteOptions): Promise<KubeObject> {
    const imagined = type === 'apply' ? this.#preview.inImaginedPlace(target) : await this.#unknownToServer(target);
    if (imagined) return this.#preview.remember(patched(imagined, type, patch));
    const send = () => this.#real.patch(target, type, patch, options);
    if (type !== 'apply') return this.#noted(await send());
    const applied = await this.#write(target, patch as KubeObject, options, send);
    // A dry run gives no resource version to what it creates.
    return applied.metadata.resourceVersion ? applied : this.#preview.remember(applied);
  }

  delete: KubeClient['delete'] = async (target, options) => {
    const imagined = this.#preview.inImaginedPlace(target);
    this.#preview.hasWrites = true;
    this.#preview.forget(target);
    return imagined ?? this.#real.delete(target, options);
  };

  async #unknownToServer(target: Target): Promise<KubeObject | undefined> {
    const pretended = this.#preview.pretended(target);
    // A task with `check_mode: false` may have made it since.
    const isReal = pretended && !this.#preview.isImagined(target) && (await this.#real.get(target));
    return isReal ? undefined : pretended;
  }

  #noted(object: KubeObject): KubeObject {
    this.#preview.hasWrites = true;
    this.#preview.kinds.learn(object);
    return object;
  }

  /** Sends a write that may create the object, and imagines its outcome if the server lacks the place for it. */
  async #write(
    into: Collection,
    object: KubeObject,
    options: WriteOptions | undefined,
    send: () => Promise<KubeObject>,
  ) {
    try {
      return this.#noted(await send());
    } catch (error) {
      if (!isApiError(error, 404) || !this.#preview.isImagined(into)) throw error;
      return this.#imagine(into, object, options);
    }
  }

  async #imagine(into: Collection, object: KubeObject, options: WriteOptions | undefined, uid: string = randomUUID()) {
    const tried = this.#preview.imagines(into.resource) ? undefined : await this.#tryOut(into, object, options);
    const made = tried ?? (foldStringData(mergeJson({}, object)) as KubeObject);
    const name = made.metadata.name ?? `${made.metadata.generateName}${uid.slice(0, 5)}`;
    const namespace = into.resource.namespaced ? into.namespace : undefined;
    return { ...made, metadata: { ...made.metadata, name, namespace, uid } };
  }

  /** Gets the server's defaults and its verdict on the content. What it says of the stand-in namespace does not count. */
  async #tryOut({ resource }: Collection, object: KubeObject, options?: WriteOptions): Promise<KubeObject | undefined> {
    const path = pathOf({ resource, namespace: STAND_IN });
    const body = { ...object, metadata: { ...object.metadata, namespace: STAND_IN } };
    const query = {
      dryRun: 'All',
      fieldValidation: options?.fieldValidation ?? (this.scope.strict ? 'Strict' : 'Warn'),
    };
    try {
      // A bare request, since the real run will need no rights in that namespace.
      return (await this.#real.request({ method: 'POST', path, query, body })) as KubeObject;
    } catch (error) {
      if (!isApiError(error) || (isApiError(error, 400, 422) && !blamesNamespace(error.status))) throw error;
      return undefined;
    }
  }
}

const blamesNamespace = (status: JsonObject | undefined): boolean =>
  objectsAt(status, 'details.causes').some(({ field }) => String(field).endsWith('.namespace'));

function patched(imagined: KubeObject, type: PatchType, patch: Json): KubeObject {
  if (Array.isArray(patch)) return applyJsonPatch(imagined, patch.filter(isJsonObject)) as KubeObject;
  return predictPatch(
    imagined,
    isJsonObject(patch) ? patch : {},
    type === 'merge' ? type : 'strategic-merge',
  ) as KubeObject;
}
