import type { ApiResource, KubeObject } from '../../kube/types.ts';
import { objectsAt, textAt, valueAt } from '../../resources/status.ts';

const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** The kinds that a run's CustomResourceDefinitions define, whether or not the server serves them yet. */
export class CustomKinds {
  readonly #byDefinition = new Map<string | undefined, { definition: KubeObject; kinds: ApiResource[] }>();

  /** Any other object is passed over. */
  learn(object: KubeObject): void {
    if (isCrd(object))
      this.#byDefinition.set(object.metadata.name, { definition: object, kinds: kindsDefinedBy(object) });
  }

  note(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (after) this.learn(after);
    else if (before && isCrd(before)) this.#byDefinition.delete(before.metadata.name);
  }

  find(apiVersion: string, kind: string): ApiResource | undefined {
    const hasVersion = (api: ApiResource) =>
      api.apiVersion === apiVersion || (apiVersion === 'v1' && api.version === 'v1');
    return this.all().find((api) => hasVersion(api) && isSpelledAs(api, kind));
  }

  all(): ApiResource[] {
    return [...this.#byDefinition.values()].flatMap(({ kinds }) => kinds);
  }

  definitionOf({ plural, group }: ApiResource): KubeObject | undefined {
    return this.#byDefinition.get(`${plural}.${group}`)?.definition;
  }
}

/** By its kind, plural, singular or short name, in any case. */
export const isSpelledAs = (api: ApiResource, kind: string): boolean =>
  [api.kind.toLowerCase(), api.plural, api.singular, ...api.shortNames].includes(kind.trim().toLowerCase());

const isCrd = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === 'CustomResourceDefinition' && apiVersion === 'apiextensions.k8s.io/v1';

function kindsDefinedBy({ spec }: KubeObject): ApiResource[] {
  const text = (path: string) => textAt(spec, path) ?? '';
  const texts = (path: string) => [valueAt(spec, path) ?? []].flat().map(String);
  return objectsAt(spec, 'versions')
    .filter(({ served }) => served)
    .map(({ name, subresources }) => ({
      apiVersion: `${text('group')}/${name}`,
      group: text('group'),
      version: String(name),
      kind: text('names.kind'),
      plural: text('names.plural'),
      singular: text('names.singular'),
      shortNames: texts('names.shortNames'),
      categories: texts('names.categories'),
      namespaced: text('scope') === 'Namespaced',
      verbs: VERBS,
      subresources: Object.keys(subresources ?? {}),
    }));
}
