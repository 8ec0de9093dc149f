// Checks of the options that choose objects.

import { RunbookError } from '../../data/errors.ts';
import type { ArgumentProblem } from '../../engine/module.ts';
import { parseFieldSelector, parseLabelSelector, selectorProblem } from '../../kube/selectors.ts';
import type { ObjectMeta } from '../../kube/types.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';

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

type Choice = string | readonly string[] | null | undefined;

/** True of an option that is given, but holds nothing. A selector of commas alone matches everything too. */
export const isBlank = (given: Choice): boolean => given !== undefined && /^[\s,]*$/.test(String(given ?? ''));

const BLANK_HINT = 'check the variable that it comes from; to do without the option, leave it out or give `omit`';

/** For a module that writes. A blank selector matches everything, and usually comes from an empty variable. */
export function checkWriteSelectors(args: SelectorArgs): ArgumentProblem[] {
  const blanks = (['label_selectors', 'field_selectors'] as const).flatMap((option): ArgumentProblem[] => {
    const index = args[option]?.findIndex(isBlank) ?? -1;
    const message = 'a selector is blank, and so would match every object';
    return index < 0 ? [] : [{ code: 'selector', message, hint: BLANK_HINT, path: [option, index] }];
  });
  return blanks.length > 0 ? blanks : checkSelectors(args);
}

/** Keeps a write from reaching other objects than were meant. Here an empty list is blank too. */
export function refuseBlank({ api }: ServedKind, options: Readonly<Record<string, Choice>>): void {
  for (const [option, given] of Object.entries(options)) {
    if (!isBlank(given) || (option === 'namespace' && !api.namespaced)) continue;
    const message = `\`${option}\` is blank, so it does not say which ${api.kind} is meant`;
    throw new RunbookError('argument', message, { hint: BLANK_HINT });
  }
}

/** A definition's name and namespace, or else the options that stood in for them. Blanks are kept. */
export const addressAsWritten = ({ name, namespace }: ObjectMeta, options: Address) => ({
  name: name === undefined ? options.name : name,
  namespace: namespace === undefined ? options.namespace : namespace,
});
