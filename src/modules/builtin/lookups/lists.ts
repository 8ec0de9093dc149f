// The lookups that only rearrange their terms, such as the one behind `with_items`.

import { randomInt } from 'node:crypto';
import { parseBoolean, repr } from '../../../data/python.ts';
import { type Dict, isDict, isList, type List, type Value } from '../../../data/value.ts';
import { asDict, asList, asText } from '../../../template/python/arguments.ts';
import { iterate } from '../../../template/python/collections.ts';
import { refuse } from '../../../template/python/errors.ts';
import { checkLength, defineLookup, option } from '../../lookup.ts';

const flattenOnce = (terms: List): List => terms.flat();
const flattenAll = (terms: List): List => terms.flatMap((term) => (isList(term) ? flattenAll(term) : term));

/** Where a list is expected, one string is a list of one. */
const membersOf = (term: Value): List => (typeof term === 'string' ? [term] : iterate(term));

const list = defineLookup(['ansible.builtin.list'], {}, (terms) => terms);

const items = defineLookup(['ansible.builtin.items'], {}, flattenOnce);

const flattened = defineLookup(['community.general.flattened', 'ansible.builtin.flattened'], {}, flattenAll);

const indexedItems = defineLookup(['ansible.builtin.indexed_items'], {}, (terms) =>
  flattenOnce(terms).map((item, index) => [index, item]),
);

const dict = defineLookup(['ansible.builtin.dict'], {}, (terms) =>
  terms.flatMap((term) => Array.from(asDict(term, 'a term of `dict`'), ([key, value]) => ({ key, value }))),
);

const randomChoice = defineLookup(['ansible.builtin.random_choice'], {}, (terms) =>
  terms.length === 0 ? [] : [terms[randomInt(terms.length)] ?? null],
);

function listsOf(terms: List): List[] {
  return terms.length > 0 ? terms.map(membersOf) : refuse('at least one list is needed');
}

const together = defineLookup(['ansible.builtin.together'], {}, (terms) => {
  const lists = listsOf(terms);
  const length = Math.max(...lists.map((each) => each.length));
  return Array.from({ length }, (_, index) => flattenOnce(lists.map((each) => each[index] ?? null)));
});

function product(terms: List): List[] {
  const lists = listsOf(terms);
  checkLength(lists.reduce((length, each) => length * each.length, 1));
  return lists.reduce<List[]>((rows, each) => rows.flatMap((row) => each.map((item) => [...row, item])), [[]]);
}

const nested = defineLookup(['ansible.builtin.nested'], {}, (terms) =>
  product(terms).map((row) => flattenOnce(row.length > 1 ? flattenOnce(row) : row)),
);

const cartesian = defineLookup(['community.general.cartesian', 'ansible.builtin.cartesian'], {}, (terms) =>
  product(terms).map(flattenOnce),
);

const subelements = defineLookup(
  ['ansible.builtin.subelements'],
  { skip_missing: option.flag(false) },
  (terms, options) => {
    const [elements, key, flags = new Map(), ...extra] = terms;
    if (elements === undefined || key === undefined || extra.length > 0) {
      return refuse('subelements takes a list or a dictionary, a key, and perhaps a dictionary of flags');
    }
    const path = asText(key, 'the key').split('.');
    const skipMissing = options.skip_missing || parseBoolean(asDict(flags, 'the flags').get('skip_missing') ?? false);
    if (isDict(elements) && wasSkipped(elements)) return [];
    return (isDict(elements) ? [...elements.values()] : asList(elements, 'the first term')).flatMap((each) => {
      const element = asDict(each, 'each element');
      if (wasSkipped(element)) return [];
      const [rest, members] = takeOut(element, path) ?? [];
      if (members) return members.map((member) => [rest ?? null, member]);
      return skipMissing ? [] : refuse(`could not find '${path.join('.')}' key in iterated item ${repr(element)}`);
    });
  },
);

/** Elements are often the registered results of a loop, and some of those were skipped. */
const wasSkipped = (element: Dict): boolean => (element.get('skipped') ?? false) !== false;

/** The element without the list at `path`, and that list. */
function takeOut(element: Dict, [key = '', ...deeper]: readonly string[]): [Dict, List] | undefined {
  const inner = element.get(key);
  if (inner === undefined) return undefined;
  if (deeper.length === 0) return [new Map([...element].filter(([name]) => name !== key)), asList(inner, `\`${key}\``)];
  const taken = isDict(inner) ? takeOut(inner, deeper) : undefined;
  return taken && [new Map(element).set(key, taken[0]), taken[1]];
}

export const listLookups = [
  list,
  items,
  flattened,
  indexedItems,
  dict,
  randomChoice,
  together,
  nested,
  cartesian,
  subelements,
];
