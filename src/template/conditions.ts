// Conditions and bare expressions. Older roles put `{{ }}` in them, which works unless data would become code.
import { RunbookError } from '../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import type { Origin } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { Value } from '../data/value.ts';
import { Evaluation, type Invocation, type RenderRequest, requestOf, Session } from './evaluation.ts';
import { originWithin } from './runtime/frame.ts';
import { DEFAULT_DIALECT, hasMarkup } from './syntax/dialect.ts';
import { Lexer } from './syntax/lexer.ts';
import { TemplateSyntaxError } from './syntax/tokens.ts';

/** An expression, or else a template whose pieces make one. */
export type Condition = { readonly request: RenderRequest; readonly pieces?: readonly (string | RenderRequest)[] };

export function readCondition(written: string, origin: Origin): Condition {
  const text = written.trim();
  const request = requestOf(text, origin, { form: 'condition' });
  if (!hasMarkup(text) || !(request.template instanceof TemplateSyntaxError)) return { request };
  const whole = requestOf(text, origin, { form: 'inline' });
  return whole.template instanceof TemplateSyntaxError
    ? { request: whole }
    : { request: whole, pieces: piecesOf(whole) };
}

/** The text and the `{{ }}` of a template. One with statements is a single piece. */
function piecesOf(whole: RenderRequest): (string | RenderRequest)[] {
  const { text, origin } = whole;
  const tokens = new Lexer(text, 0, DEFAULT_DIALECT, true).template();
  if (tokens.some((token) => token.kind === 'open' && token.text === '{%')) return [whole];
  let start = 0;
  return tokens.flatMap((token): (string | RenderRequest)[] => {
    if (token.kind === 'text') return [token.text];
    if (token.kind === 'open') start = token.at;
    if (token.kind !== 'close') return [];
    return [requestOf(`${text.slice(start, token.at)}}}`, originWithin(origin, text, start), { form: 'inserted' })];
  });
}

interface Insertion {
  readonly value: Value;
  readonly trusted: boolean;
}

function renderPiece(invocation: Invocation, piece: string | RenderRequest): MaybePromise<Insertion> {
  if (typeof piece === 'string') return { value: piece, trusted: true };
  const session = new Session();
  const onlyText = !(piece.template instanceof TemplateSyntaxError) && piece.template.printsOnlyText;
  return chain(new Evaluation({ ...invocation, session }, { ...piece, result: 'typed' }).run(true), (value) => ({
    value,
    trusted: onlyText || !session.readData,
  }));
}

export function evaluateCondition(invocation: Invocation, { request, pieces }: Condition): MaybePromise<Value> {
  if (!pieces) return new Evaluation(invocation, request).run(true);
  return chain(
    mapInOrder(pieces, (piece) => renderPiece(invocation, piece)),
    (insertions) => {
      const [only] = insertions.length === 1 ? insertions : [];
      if (only && (typeof only.value !== 'string' || only.value.trim() === '')) return only.value;
      const text = insertions.reduce((before, next) => before + toSource(next, before, request.origin), '');
      return new Evaluation(invocation, requestOf(text, request.origin, { form: 'spliced' })).run(true);
    },
  );
}

/** Matches text that ends outside any string literal. */
const OUTSIDE_QUOTES = /^(?:[^'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*$/s;

/** An inserted value as source text. Text from data is escaped inside quotes, and refused outside them. */
function toSource({ value, trusted }: Insertion, before: string, origin: Origin): string {
  if (trusted && typeof value === 'string') return value;
  if (!OUTSIDE_QUOTES.test(before)) {
    // A backslash just before the insertion must not cancel its first escape.
    const dangling = /(?<!\\)(?:\\\\)*\\$/.test(before) ? '\\' : '';
    return dangling + str(value ?? '').replace(/['"\\\r]/g, (special) => (special === '\r' ? '\\r' : `\\${special}`));
  }
  if (typeof value !== 'string') return str(value);
  throw untrusted(origin);
}

export const untrusted = (origin: Origin): RunbookError =>
  new RunbookError('template', 'Encountered untrusted template or expression: data is never evaluated as code', {
    origin,
    hint: 'leave out the braces and compare the value itself, or pass it through `| bool`',
  });
