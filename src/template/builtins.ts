// The built-in filters and tests, under every spelling of their names.

import { didYouMean, RunbookError } from '../data/errors.ts';
import type { Filter, TemplateHost, Test } from './api.ts';
import { define, type TestTable } from './filters/define.ts';
import { DICT_FILTERS } from './filters/dicts.ts';
import { ENCODING_FILTERS } from './filters/encoding.ts';
import { JSON_QUERY_FILTERS } from './filters/json-query.ts';
import { KUBERNETES_FILTERS } from './filters/kubernetes.ts';
import { LIST_FILTERS } from './filters/lists.ts';
import { NUMBER_FILTERS } from './filters/numbers.ts';
import { ORDERING_FILTERS } from './filters/ordering.ts';
import { PATH_FILTERS } from './filters/paths.ts';
import { REGEX_FILTERS } from './filters/regex.ts';
import { SELECTION_FILTERS } from './filters/selection.ts';
import { SERIALIZATION_FILTERS } from './filters/serialization.ts';
import { TEXT_FILTERS } from './filters/text.ts';
import { WEB_FILTERS } from './filters/web.ts';
import { asText } from './python/arguments.ts';
import { TESTS } from './tests.ts';

/** By short name. */
const FILTERS: ReadonlyMap<string, Filter> = new Map(
  [
    DICT_FILTERS,
    ENCODING_FILTERS,
    WEB_FILTERS,
    JSON_QUERY_FILTERS,
    KUBERNETES_FILTERS,
    LIST_FILTERS,
    NUMBER_FILTERS,
    ORDERING_FILTERS,
    PATH_FILTERS,
    REGEX_FILTERS,
    SELECTION_FILTERS,
    SERIALIZATION_FILTERS,
    TEXT_FILTERS,
  ].flatMap((table) => Object.entries(table)),
);

const exists = (kind: ExtensionKind, name: string, plugin: Filter | undefined, host: TemplateHost) =>
  Boolean(plugin ?? findBuiltin(kind, name)) || (host.existsInAnsible?.(kind, name) ?? false);

/** Tests of whether a filter or a test exists. */
const NAME_TESTS: TestTable = {
  filter: define(asText, {}, (name, _, { templar: { host } }) => exists('filter', name, host.findFilter(name), host)),
  test: define(asText, {}, (name, _, { templar: { host } }) => exists('test', name, host.findTest(name), host)),
};

const ALL_TESTS: ReadonlyMap<string, Test> = new Map(Object.entries({ ...TESTS, ...NAME_TESTS }));

export type ExtensionKind = 'filter' | 'test';

const COLLECTION = /^(?:ansible\.(?:builtin|legacy|utils)|community\.(?:general|kubernetes)|kubernetes\.core)\./;

const tableOf = (kind: ExtensionKind): ReadonlyMap<string, Filter | Test> => (kind === 'filter' ? FILTERS : ALL_TESTS);

export const shortName = (name: string): string => name.replace(COLLECTION, '');

export const findBuiltin = (kind: ExtensionKind, name: string): Filter | Test | undefined =>
  tableOf(kind).get(shortName(name));

export const builtinNames = (kind: ExtensionKind): string[] => [...tableOf(kind).keys()];

export function unknownExtension(kind: ExtensionKind, name: string): RunbookError {
  const other = kind === 'filter' ? 'test' : 'filter';
  const hint = findBuiltin(other, name)
    ? `\`${name}\` is a ${other}: write \`${other === 'test' ? 'is' : '|'} ${name}\``
    : didYouMean(shortName(name), builtinNames(kind));
  return new RunbookError('unsupported', `No ${kind} named '${name}'.`, { hint });
}
