// The items of a loop, and the variables that each one brings.

import { RunbookError } from '../../data/errors.ts';
import { mapInOrder } from '../../data/maybe.ts';
import { DictNode, ListNode, literalValue, ScalarNode, type SourceNode } from '../../data/node.ts';
import { toValue } from '../../data/plain.ts';
import { repr, str, typeName } from '../../data/python.ts';
import { isDict, isList, type List, type Value } from '../../data/value.ts';
import { given, isVariableName } from '../../playbook/shapes.ts';
import type { Loop } from '../../playbook/tree.ts';
import { type Binding, plainOf, type Templar, Trusted } from '../../template/api.ts';
import { OMIT, requireDefined } from '../../template/markers.ts';
import { spelledCollectionHint } from '../../template/python/errors.ts';
import { amountOf, flagOf, textOf } from '../variables/keywords.ts';
import { type Place, templarAt } from '../variables/place.ts';

export interface Items {
  readonly values: List;
  readonly name: string;
  readonly pauseSeconds: number;
  /** The item itself, its index if asked for, and the rest. They are added to its result too. */
  variablesFor(index: number): Map<string, Binding>;
}

export async function itemsOf(loop: Loop, place: Place, templar = templarAt(place)): Promise<Items> {
  const { control } = loop;
  const { values, isTrusted } = await (loop.lookup
    ? lookedUp(loop, str(loop.lookup.value), templar, place)
    : listed(loop, templar));
  const name = (await variableName(loop, 'loop_var', templar)) ?? 'item';
  const indexName = await variableName(loop, 'index_var', templar);
  const isExtended = await flagOf(given(control, 'extended'), templar);
  const allitems = (await flagOf(given(control, 'extended_allitems'), templar)) === false ? undefined : values;
  const variablesFor = (index: number): Map<string, Binding> => {
    const item = values[index] ?? null;
    const variables = new Map<string, Binding>([[name, isTrusted(item) ? new Trusted(item) : item]]);
    variables.set('ansible_loop_var', name);
    if (indexName) variables.set(indexName, index).set('ansible_index_var', indexName);
    return isExtended ? variables.set('ansible_loop', position(values, index, allitems)) : variables;
  };
  return { values, name, pauseSeconds: (await amountOf(given(control, 'pause'), templar)) ?? 0, variablesFor };
}

interface Source {
  readonly values: List;
  isTrusted(item: Value): boolean;
}

async function listed({ source }: Loop, templar: Templar): Promise<Source> {
  const rendered = await templar.renderTracked(source);
  const values = plainOf(rendered);
  if (isList(values)) return { values, isTrusted: () => rendered instanceof Trusted };
  const hint = isDict(values) ? 'pipe a mapping to `dict2items`' : "for a lookup, use `query('name', ...)`";
  throw new RunbookError('argument', `\`loop\` needs a list, but this gives a ${typeName(values)}`, {
    ...source,
    hint: spelledCollectionHint(values) ?? hint,
  });
}

/** A lookup may read the world, so an item is an author's text only if all its strings were among the terms. */
async function lookedUp({ source, lookup }: Loop, name: string, templar: Templar, { run }: Place): Promise<Source> {
  try {
    const skipsUndefined = run.project.catalog.lookup(name)?.skipsUndefined;
    const rendered = await templar.renderTracked(skipsUndefined ? await definedPart(source, templar) : source);
    const terms = plainOf(rendered);
    const isAuthored = (text: string) => rendered instanceof Trusted || stringsIn(literalValue(source)).includes(text);
    const found = await templar.host.lookup(name, isList(terms) ? terms : [terms], new Map(), templar, isAuthored);
    const values = found.map(requireDefined);
    const authored = new Set(rendered instanceof Trusted ? stringsIn(terms) : []);
    return { values, isTrusted: (item) => stringsIn(item).every((text) => authored.has(text)) };
  } catch (error) {
    if (error instanceof RunbookError) error.origin ??= lookup?.origin;
    throw error;
  }
}

async function definedPart(node: SourceNode, templar: Templar): Promise<SourceNode> {
  if (node instanceof ListNode) {
    return new ListNode(await mapInOrder(node.items, (item) => definedPart(item, templar)), node.origin);
  }
  if (node instanceof DictNode) {
    const entries = new Map(node.entries);
    for (const [name, { key, value }] of entries) entries.set(name, { key, value: await definedPart(value, templar) });
    return new DictNode(entries, node.origin);
  }
  try {
    await templar.render(node);
    return node;
  } catch (error) {
    if (error instanceof RunbookError && error.code === 'undefined') return new ScalarNode(OMIT, node.origin);
    throw error;
  }
}

function stringsIn(value: Value): string[] {
  if (isList(value)) return value.flatMap(stringsIn);
  if (isDict(value)) return [...value].flatMap(stringsIn);
  return typeof value === 'string' ? [value] : [];
}

async function variableName({ control }: Loop, keyword: string, templar: Templar): Promise<string | undefined> {
  const node = given(control, keyword);
  const name = await textOf(node, templar);
  if (name === undefined || isVariableName(name)) return name;
  throw new RunbookError('structure', `${repr(name)} cannot be the name of a variable`, { origin: node?.origin });
}

function position(values: List, index: number, allitems: List | undefined): Value {
  const { length } = values;
  const place = toValue({
    index: index + 1,
    index0: index,
    first: index === 0,
    last: index === length - 1,
    length,
    revindex: length - index,
    revindex0: length - index - 1,
    nextitem: values[index + 1],
    previtem: values[index - 1],
  });
  return allitems ? new Map([...place, ['allitems', allitems]]) : place;
}
