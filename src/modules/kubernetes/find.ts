import { unlessNotFound } from '../../kube/api-error.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Address, Filter, ServedKind } from '../../resources/registry.ts';
import { joinSelectors } from '../../resources/waiting/selection.ts';

interface FindArgs {
  readonly name?: string | undefined;
  readonly namespace?: string | undefined;
  readonly label_selectors?: readonly string[] | undefined;
  readonly field_selectors?: readonly string[] | undefined;
}

/** As in Ansible, a name makes selectors count for nothing, and an empty option is no option. */
export function filterOf({ name, namespace, label_selectors = [], field_selectors = [] }: FindArgs): Filter {
  if (name) return { name, namespace: namespace || undefined };
  const [labelSelector, fieldSelector] = [joinSelectors(...label_selectors), joinSelectors(...field_selectors)];
  return { namespace: namespace || undefined, labelSelector, fieldSelector };
}

/** Without a namespace, a name finds no namespaced object. */
export const canMatch = ({ api }: ServedKind, { name, namespace }: Filter): boolean =>
  !name || !api.namespaced || namespace !== undefined;

/** False without a whole address, and for a kind that can only be created, such as TokenReview. */
export const isReadable = ({ api }: ServedKind, { name, namespace }: Address): boolean =>
  Boolean(name) && (Boolean(namespace) || !api.namespaced) && api.verbs.includes('get');

/** One object is read by its name, which takes fewer rights than a list does. */
export async function findObjects(kind: ServedKind, filter: Filter): Promise<KubeObject[]> {
  if (!canMatch(kind, filter)) return [];
  if (filter.name) {
    const object = await kind.object(filter).read();
    return object ? [object] : [];
  }
  // A 404 means that the kind's definition has been deleted since it was discovered.
  return (await kind.list(filter).catch(unlessNotFound)) ?? [];
}
