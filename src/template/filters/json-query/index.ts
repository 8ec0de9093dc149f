import jmespath from 'jmespath';
import { messageOf } from '../../../data/errors.ts';
import { param } from '../../python/arguments.ts';
import { refuse } from '../../python/errors.ts';
import { asIs, define, type FilterTable } from '../define.ts';
import { evaluate, type Query } from './evaluate.ts';

/** The library does not refuse a query that stops after a dot, but leaves a gap in its tree. */
const hasGap = (node: unknown): boolean =>
  node === undefined || (typeof node === 'object' && node !== null && Object.values(node).some(hasGap));

function parse(text: string): Query {
  let query: Query;
  try {
    // The library's type declarations leave `compile` out.
    query = (jmespath as unknown as { compile(text: string): Query }).compile(text);
  } catch (error) {
    return refuse(`invalid JMESPath query '${text}': ${messageOf(error)}`);
  }
  return hasGap(query) ? refuse(`invalid JMESPath query '${text}': a name is missing`) : query;
}

export const JSON_QUERY_FILTERS: FilterTable = {
  json_query: define(asIs, { expr: param.text() }, (value, { expr }) => evaluate(parse(expr), value)),
};
