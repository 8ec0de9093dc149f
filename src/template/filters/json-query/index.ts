import jmespath from 'jmespath';
import { messageOf } from '../../../data/errors.ts';
import { param } from '../../python/arguments.ts';
import { refuse } from '../../python/errors.ts';
import { asIs, define, type FilterTable } from '../define.ts';
import { evaluate, type Query } from './evaluate.ts';

function parse(text: string): Query {
  try {
    // The library's type declarations leave `compile` out.
    return (jmespath as unknown as { compile(text: string): Query }).compile(text);
  } catch (error) {
    return refuse(`invalid JMESPath query '${text}': ${messageOf(error)}`);
  }
}

export const JSON_QUERY_FILTERS: FilterTable = {
  json_query: define(asIs, { expr: param.text() }, (value, { expr }) => evaluate(parse(expr), value)),
};
