import type { Test } from '../contracts.ts';
import { COMPARISON_TESTS } from './comparisons.ts';
import { FILE_TESTS } from './files.ts';
import { NAME_TESTS } from './names.ts';
import { RESULT_TESTS } from './results.ts';
import { TEXT_TESTS } from './text.ts';
import { TYPE_TESTS } from './types.ts';

/** By short name. */
export const TESTS: ReadonlyMap<string, Test> = new Map(
  [COMPARISON_TESTS, FILE_TESTS, NAME_TESTS, RESULT_TESTS, TEXT_TESTS, TYPE_TESTS].flatMap((table) =>
    Object.entries(table),
  ),
);
