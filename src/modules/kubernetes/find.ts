import type { ArgumentProblem } from '../../engine/module.ts';
import { isApiError } from '../../kube/api-error.ts';
import { parseFieldSelector, parseLabelSelector, selectorProblem } from '../../kube/selectors.ts';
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
  try {
    return await kind.list(filter);
  } catch (error) {
    // The kind's definition has been deleted since it was discovered.
    if (isApiError(error, 404)) return [];
    throw error;
  }
}

interface SelectorArgs {
  readonly label_selectors?: readonly string[] | undefined;
  readonly field_selectors?: readonly string[] | undefined;
}

/*GONE*/

/** The items are judged as the server gets them, joined: text given for a list is split even within `in (a,b)`. */
function problemsOf(option: string, items: readonly string[], parse: (text: string) => unknown): ArgumentProblem[] {
  const problem = selectorProblem(parse, items.join(','));
  if (!problem) return [];
  let { offset } = problem;
  let index = 0;
  for (const item of items) {
    if (offset <= item.length) break;
    offset -= item.length + 1;
    index += 1;
  }
  return [{ code: problem.code, message: problem.message, hint: problem.hint, path: [option, index], offset }];
}

/*GONE*/

/*GONE*/

export const checkSelectors = ({ label_selectors = [], field_selectors = [] }: SelectorArgs): ArgumentProblem[] => [
  ...problemsOf('label_selectors', label_selectors, parseLabelSelector),
  ...problemsOf('field_selectors', field_selectors, parseFieldSelector),
];
