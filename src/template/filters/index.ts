import type { Filter } from '../contracts.ts';
import { COMBINATORIC_FILTERS } from './combinatorics.ts';
import { COMMENT_FILTERS } from './comment.ts';
import { DEFAULT_FILTERS } from './defaults.ts';
import { DICT_FILTERS } from './dicts.ts';
import { ENCODING_FILTERS } from './encoding.ts';
import { HTML_FILTERS } from './html.ts';
import { JSON_QUERY_FILTERS } from './json-query/index.ts';
import { KUBERNETES_FILTERS } from './kubernetes.ts';
import { LIST_FILTERS } from './lists.ts';
import { MERGING_FILTERS } from './merging.ts';
import { NUMBER_FILTERS } from './numbers.ts';
import { ORDERING_FILTERS } from './ordering.ts';
import { PASSWORD_FILTERS } from './password-hash.ts';
import { PATH_FILTERS } from './paths.ts';
import { RANDOM_FILTERS } from './random.ts';
import { REGEX_FILTERS } from './regex.ts';
import { SELECTION_FILTERS } from './selection.ts';
import { SERIALIZATION_FILTERS } from './serialization.ts';
import { SET_FILTERS } from './sets.ts';
import { TEXT_FILTERS } from './text.ts';
import { TIME_FILTERS } from './time.ts';
import { UNIT_FILTERS } from './units.ts';
import { URL_FILTERS } from './urls.ts';
import { VAULT_FILTERS } from './vault.ts';
import { WRAPPING_FILTERS } from './wrapping.ts';

/** By short name. */
export const FILTERS: ReadonlyMap<string, Filter> = new Map(
  [
    COMBINATORIC_FILTERS,
    COMMENT_FILTERS,
    DEFAULT_FILTERS,
    DICT_FILTERS,
    ENCODING_FILTERS,
    HTML_FILTERS,
    JSON_QUERY_FILTERS,
    KUBERNETES_FILTERS,
    LIST_FILTERS,
    MERGING_FILTERS,
    NUMBER_FILTERS,
    ORDERING_FILTERS,
    PASSWORD_FILTERS,
    PATH_FILTERS,
    RANDOM_FILTERS,
    REGEX_FILTERS,
    SELECTION_FILTERS,
    SERIALIZATION_FILTERS,
    SET_FILTERS,
    TEXT_FILTERS,
    TIME_FILTERS,
    UNIT_FILTERS,
    URL_FILTERS,
    VAULT_FILTERS,
    WRAPPING_FILTERS,
  ].flatMap((table) => Object.entries(table)),
);
