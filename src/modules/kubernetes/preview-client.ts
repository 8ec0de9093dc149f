// Check mode's client. The server answers whatever it can. Where an answer depends on what an earlier task only
// pretended to do, it is worked out here, and the server is asked for its defaults.
import { randomUUID } from 'node:crypto';
import { parseJson, stringifyJson } from '../../data/json.ts';
import { memberOf, sameJson } from '../../data/json-equality.ts';
import { applyJsonPatch } from '../../data/json-patch.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { type ApiError, isApiError } from '../../kube/api-error.ts';
import { pathOf } from '../../kube/paths.ts';
import type {
  ClientScope,
  Collection,
  KubeClient,
  KubeObject,
  PatchType,
  Query,
  Target,
  WriteOptions,
} from '../../kube/types.ts';
import { withGeneratedName } from '../../kube/writes.ts';
import { contentOf } from '../../resources/apply/diff.ts';
import { foldStringData, mergeJson, predictPatch } from '../../resources/apply/merge.ts';
import { mergePatchBetween, rebase } from '../../resources/apply/rebase.ts';
import { objectsAt } from '../../resources/status.ts';
import { type Preview, targetOf } from './preview.ts';

/** Every cluster has this namespace, so an object bound for an imagined one is tried out here. */
const STAND_IN = 'default';

/** An object as the run would have left it, and the server's, if it is an edit of that. */
interface Edited {
  readonly object: KubeObject;
  readonly stored: KubeObject | undefined;
}

export class PreviewClient implements KubeClient {
  readonly connection: object;
  readonly server: string;
  readonly defaultNamespace: string | undefined;
  readonly scope: ClientScope;
  readonly description: KubeClient['description'];
  readonly #real: KubeClient;
  readonly #preview: Preview;
  /** Otherwise it reads the cluster as it is, as Ansible does, and the preview only in imagined places. */
  readonly #seesWrites: boolean;

  constructor(real: KubeClient, preview: Preview, seesWrites: boolean) {
    this.connection = real.connection;
    this.server = real.server;
    this.defaultNamespace = real.defaultNamespace;
    this.scope = real.scope;
    this.description = real.description;
    this.#real = real;
    this.#preview = preview;
    this.#seesWrites = seesWrites;
  }

  with: KubeClient['with'] = (scope) => new PreviewClient(this.#real.with(scope), this.#preview, this.#seesWrites);
  follow: KubeClient['follow'] = (query, options) => this.#real.follow(query, options);
  allResources: KubeClient['allResources'] = (onUnavailable) => this.#real.allResources(onUnavailable);
  readText: KubeClient['readText'] = (target, query) => this.#real.readText(target, query);
  request: KubeClient['request'] = (request) => this.#real.request(request);
  connect: KubeClient['connect'] = (target, open) => this.#real.connect(target, open);
  openProxy: KubeClient['openProxy'] = () => this.#real.openProxy();
  skipped: KubeClient['skipped'] = (access) => this.#real.skipped(access);

  findResource: KubeClient['findResource'] = async (apiVersion, kind) =>
    (await this.#real.findResource(apiVersion, kind)) ?? this.#preview.kinds.find(apiVersion, kind);

  async get(target: Target): Promise<KubeObject | undefined> {
    const preview = this.#preview;
    const known = this.#seesWrites && !target.subresource && preview.find(target);
    if (known) return known.object;
    return (await this.#real.get(target)) ?? (preview.isImagined(target) ? preview.created(target) : undefined);
  }

  async list(query: Query): Promise<{ items: KubeObject[]; resourceVersion: string }> {
    const isServed = !this.#preview.isImaginedKind(query.resource);
    const real = isServed ? await this.#real.list(query) : { items: [], resourceVersion: '' };
    return { ...real, items: this.#withPretended(query, real.items) };
  }

  listIfSmall: KubeClient['listIfSmall'] = async (collection, limit) => {
    const items = this.#preview.isImagined(collection) ? undefined : await this.#real.listIfSmall(collection, limit);
    return items && this.#withPretended(collection, items);
  };

  async create(into: Collection | Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    const send = () => this.#real.create(into, object, options);
    if (!('name' in into && into.subresource)) return this.#creation(into, object, options, send);
    return this.#unknownToServer(into, options) ?? send();
  }

  async replace(target: Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    const edited = this.#edited(target, options);
    if (!edited) return this.#real.replace(target, object, options);
    const replaced = { ...foldStringData(object), status: target.subresource ? object.status : edited.object.status };
    return this.#withDefaults(target, edited, replaced, options);
  }

  async patch(target: Target, type: PatchType, patch: Json, options?: WriteOptions): Promise<KubeObject> {
    if (type === 'apply' && !target.subresource) return this.#apply(target, patch as KubeObject, options);
    const edited = this.#edited(target, options);
    if (!edited) return this.#real.patch(target, type, patch, options);
    return this.#withDefaults(target, edited, patched(edited.object, type, patch), options);
  }

  delete: KubeClient['delete'] = async (target, options) =>
    this.#unknownToServer(target, options) ?? this.#real.delete(target, options);

  #withPretended(query: Query, real: readonly KubeObject[]): KubeObject[] {
    const preview = this.#preview;
    const isSeen = (object: KubeObject) => {
      const target = targetOf(query.resource, object);
      return (this.#seesWrites || preview.isImagined(target)) && preview.find(target) !== undefined;
    };
    return [...real.filter((object) => !isSeen(object)), ...preview.select(query).filter(isSeen)];
  }

  /** Undefined unless the write was decided on a pretended object. */
  #edited(target: Target, { current }: WriteOptions = {}): Edited | undefined {
    const known = this.#preview.find(target);
    return current && known?.object === current ? { object: current, stored: known.stored } : undefined;
  }

  #unknownToServer(target: Target, options: WriteOptions | undefined): KubeObject | undefined {
    const edited = this.#edited(target, options);
    return edited?.stored ? undefined : edited?.object;
  }

  async #apply(target: Target, applied: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const send = () => this.#real.patch(target, 'apply', applied, options);
    // With `dryRun`, this is only the validation that comes before the write.
    const previous = options.dryRun ? undefined : this.#preview.noteApplied(target, options.fieldManager, applied);
    const edited = this.#edited(target, options);
    if (!edited) {
      // The server would apply it to the object that is to be deleted first.
      const isSuccessor = !options.current && this.#preview.find(target);
      return this.#creation(
        target,
        applied,
        options,
        isSuccessor ? () => this.#real.create(target, applied, options) : send,
      );
    }
    // What the manager applied last time, and now leaves out, goes.
    const { object, stored } = edited;
    const [from, to] = previous ? [previous, applied] : stored ? [stored, await send()] : [applied, applied];
    const trimmed = rebase(contentOf(foldStringData(from)), contentOf(foldStringData(to)), object).object;
    return this.#withDefaults(target, edited, patched(trimmed, 'strategic-merge', applied), options);
  }

  /** Gives a pretended object's next version the server's defaults and spellings, so that `changed` is right. */
  async #withDefaults(
    target: Target,
    { object, stored }: Edited,
    next: JsonObject,
    options?: WriteOptions,
  ): Promise<KubeObject> {
    const content = contentOf(next) as KubeObject;
    const ask = () => {
      if (!stored) return this.#createElsewhere(target, content, options, false);
      const patch = mergePatchBetween(contentOf(stored), content);
      return this.#real.patch(target, 'merge', patch, { fieldValidation: options?.fieldValidation, current: stored });
    };
    const answer = target.subresource || sameJson(content, contentOf(object)) ? undefined : await ask();
    const wanted = { ...contentOf(answer ?? content), status: next.status };
    return mergeJson(object, mergePatchBetween(contentOf(object, true), wanted)) as KubeObject;
  }

  /** Sends a write that may create the object, and imagines its outcome if only the preview stands in its way. */
  async #creation(
    into: Collection,
    object: KubeObject,
    options: WriteOptions | undefined,
    send: () => Promise<KubeObject>,
  ): Promise<KubeObject> {
    const { resource } = into;
    const namespace = resource.namespaced ? into.namespace : undefined;
    const { name = '' } = (
      object.metadata.name ? object : withGeneratedName(object, object.metadata.generateName ?? '')
    ).metadata;
    try {
      return await send();
    } catch (error) {
      if (!isApiError(error)) throw error;
      const isImagined = isApiError(error, 404) && this.#preview.isImagined(into);
      if (!isImagined && !this.#preview.explains(error, { resource, namespace, name })) throw error;
      const named = { ...object, metadata: { ...object.metadata, name, namespace } };
      const made =
        (await this.#createElsewhere(into, named, options, isImagined)) ?? foldStringData(mergeJson({}, named));
      return mergeJson(made, { metadata: { uid: randomUUID() } }) as KubeObject;
    }
  }

  /**
   * Gets the server's defaults from a creation elsewhere: in the stand-in namespace, or under another name.
   * A body that the server cannot decode always fails, and so does an invalid one with `checksValidity`. Any other
   * refusal gives undefined.
   */
  async #createElsewhere(
    into: Collection,
    object: KubeObject,
    options: WriteOptions | undefined,
    checksValidity: boolean,
  ) {
    const { resource } = into;
    if (this.#preview.isImaginedKind(resource)) return undefined;
    const { name = '', namespace } = object.metadata;
    const place = { resource, namespace: this.#preview.isImagined(into) ? STAND_IN : into.namespace };
    const trialName = checksValidity ? name : `preview-${randomUUID()}`;
    const body = { ...object, metadata: { ...object.metadata, name: trialName, namespace: place.namespace } };
    const query = {
      dryRun: 'All',
      fieldValidation: options?.fieldValidation ?? (this.scope.strict ? 'Strict' : 'Warn'),
    };
    try {
      // A bare request, since the real run will need no such rights.
      const made = await this.#real.request({ method: 'POST', path: pathOf(place), query, body });
      // Some defaults repeat the name.
      const renamed = parseJson(stringifyJson(made).replaceAll(trialName, () => name));
      return mergeJson(renamed, { metadata: { namespace: resource.namespaced ? namespace : undefined } });
    } catch (error) {
      if (!isApiError(error)) throw error;
      if (checksValidity ? isInvalid(error) : isUndecodable(error)) throw error;
      return undefined;
    }
  }
}

const isInvalid = ({ statusCode, status }: ApiError): boolean =>
  statusCode === 400 || (statusCode === 422 && !blamesNamespace(status));

/** A webhook refuses with 400 too, and may only mind the other name. */
const isUndecodable = (error: ApiError): boolean =>
  error.statusCode === 400 && error.message.includes('cannot be handled as a');

const blamesNamespace = (status: JsonObject | undefined): boolean =>
  objectsAt(status, 'details.causes').some(({ field }) => String(field).endsWith('.namespace'));

function patched(object: JsonObject, type: PatchType, patch: Json): JsonObject {
  if (Array.isArray(patch)) return applyJsonPatch(object, patch.filter(isJsonObject)) as JsonObject;
  const given = isJsonObject(patch) ? patch : {};
  if (type === 'merge') return predictPatch(object, given, type);
  return withoutDirectives(predictPatch(object, given, 'strategic-merge')) as JsonObject;
}

/** Of a strategic merge patch's directives, a deletion is carried out, and the others are dropped. */
function withoutDirectives(value: Json | undefined): Json {
  const stays = (member: Json | undefined) => member !== undefined && memberOf(member, '$patch') !== 'delete';
  if (Array.isArray(value)) return value.filter(stays).map(withoutDirectives);
  if (!isJsonObject(value)) return value ?? null;
  const members = Object.entries(value).filter(
    ([key, member]) =>
      stays(member) && !/^\$(patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key),
  );
  return Object.fromEntries(members.map(([key, member]) => [key, withoutDirectives(member)]));
}
