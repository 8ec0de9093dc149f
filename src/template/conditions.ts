// Conditions and bare expressions, and the braces that older roles write in them. Data never becomes code.
import { RunbookError } from '../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import type { Origin } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { Value } from '../data/value.ts';
import { Evaluation, type Job, jobOf, Session, type Setting } from './evaluation.ts';
import { originWithin } from './runtime/frame.ts';
import { DEFAULT_DIALECT, hasMarkup } from './syntax/dialect.ts';
import { SyntaxFault } from './syntax/fault.ts';
import { Lexer } from './syntax/lexer.ts';

/** An expression, or else a template whose pieces make one. */
export type Condition = { readonly job: Job; readonly pieces?: readonly (string | Job)[] };

export function readCondition(written: string, origin: Origin): Condition {
  const text = written.trim();
  const job = jobOf(text, origin, { form: 'condition' });
  if (!hasMarkup(text) || !(job.template instanceof SyntaxFault)) return { job };
  const whole = jobOf(text, origin, { form: 'inline' });
  return whole.template instanceof SyntaxFault ? { job: whole } : { job: whole, pieces: piecesOf(whole) };
}

/** The text and the `{{ }}` of a template. One with statements is a single piece. */
function piecesOf(whole: Job): (string | Job)[] {
  const { text, origin } = whole;
  const tokens = new Lexer(text, 0, DEFAULT_DIALECT, true).template();
  if (tokens.some((token) => token.kind === 'open' && token.text === '{%')) return [whole];
  let start = 0;
  return tokens.flatMap((token): (string | Job)[] => {
    if (token.kind === 'text') return [token.text];
    if (token.kind === 'open') start = token.at;
    if (token.kind !== 'close') return [];
    return [jobOf(`${text.slice(start, token.at)}}}`, originWithin(origin, text, start), { form: 'inline' })];
  });
}

interface Insertion {
  readonly value: Value;
  readonly trusted: boolean;
}

function renderPiece(setting: Setting, piece: string | Job): MaybePromise<Insertion> {
  if (typeof piece === 'string') return { value: piece, trusted: true };
  const session = new Session();
  const onlyText = !(piece.template instanceof SyntaxFault) && piece.template.printsOnlyText;
  return chain(new Evaluation({ ...setting, session }, { ...piece, result: 'typed' }).run(true), (value) => ({
    value,
    trusted: onlyText || !session.readData,
  }));
}

export function evaluateCondition(setting: Setting, { job, pieces }: Condition): MaybePromise<Value> {
  if (!pieces) return new Evaluation(setting, job).run(true);
  return chain(
    mapInOrder(pieces, (piece) => renderPiece(setting, piece)),
    (insertions) => {
      const [only] = insertions.length === 1 ? insertions : [];
      if (only && (typeof only.value !== 'string' || only.value.trim() === '')) return only.value;
      const text = insertions.reduce((before, next) => before + spell(next, before, job.origin), '');
      return new Evaluation(setting, jobOf(text, job.origin, { form: 'spliced' })).run(true);
    },
  );
}

/** Matches text that ends outside any string literal. */
const OUTSIDE_QUOTES = /^(?:[^'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*$/s;

function spell({ value, trusted }: Insertion, before: string, origin: Origin): string {
  if (trusted && typeof value === 'string') return value;
  if (!OUTSIDE_QUOTES.test(before)) {
    // A backslash of the author's must not undo the first escape.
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
