import type { ArgumentProblem } from '../../engine/module.ts';
import { parseFieldSelector, parseLabelSelector, selectorProblem } from '../../kube/selectors.ts';

interface SelectorArgs {
  readonly label_selectors?: readonly string[] | undefined;
  readonly field_selectors?: readonly string[] | undefined;
}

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

export const checkSelectors = ({ label_selectors = [], field_selectors = [] }: SelectorArgs): ArgumentProblem[] => [
  ...problemsOf('label_selectors', label_selectors, parseLabelSelector),
  ...problemsOf('field_selectors', field_selectors, parseFieldSelector),
];
