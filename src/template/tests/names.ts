// Tests of whether a filter or a test exists.
import { findBuiltin } from '../builtins.ts';
import { define, type TestTable } from '../filters/define.ts';
import { asText } from '../python/arguments.ts';

export const NAME_TESTS: TestTable = {
  filter: define(asText, {}, (name, _, { templar }) =>
    Boolean(templar.host.findFilter(name) ?? findBuiltin('filter', name)),
  ),
  test: define(asText, {}, (name, _, { templar }) => Boolean(templar.host.findTest(name) ?? findBuiltin('test', name))),
};
