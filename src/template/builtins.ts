// The built-in filters and tests, under every spelling of their names.
import { didYouMean, RunbookError } from '../data/errors.ts';
import type { Filter, Test } from './contracts.ts';
import { FILTERS } from './filters/index.ts';
import { TESTS } from './tests/index.ts';

export type ExtensionKind = 'filter' | 'test';

const COLLECTION = /^(?:ansible\.(?:builtin|legacy|utils)|community\.(?:general|kubernetes)|kubernetes\.core)\./;

const tableOf = (kind: ExtensionKind): ReadonlyMap<string, Filter | Test> => (kind === 'filter' ? FILTERS : TESTS);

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
