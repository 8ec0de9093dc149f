// Reads text that spells a Python list or mapping, as `ast.literal_eval` does, with JSON's three words allowed.
import { RunbookError } from '../../data/errors.ts';
import { float, int, type Value } from '../../data/value.ts';
import { applySign } from '../operators.ts';
import { asKey } from '../python/hashing.ts';
import { TokenStream } from './stream.ts';
import { decodeEscapes, type Token } from './tokens.ts';

const WORDS = new Map([
  ['True', true],
  ['true', true],
  ['False', false],
  ['false', false],
  ['None', null],
  ['null', null],
]);

const TOKEN = new RegExp(
  [
    String.raw`(?<blank>\s+|#.*)`,
    String.raw`(?<prefix>[ur]?)(?<quoted>'(?:[^'\\\n]|\\[^])*'|"(?:[^"\\\n]|\\[^])*")`,
    String.raw`(?<fraction>(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)`,
    String.raw`(?<whole>0x[\da-f]+|0o[0-7]+|0b[01]+|[1-9](?:_?\d)*|0+)`,
    String.raw`\w+|[^]`,
  ].join('|'),
  'giy',
);

function* tokensOf(source: string): Generator<Token> {
  for (const { 0: text, index: at, groups = {} } of source.matchAll(TOKEN)) {
    const { blank, prefix = '', quoted, fraction, whole } = groups;
    if (quoted) {
      const body = quoted.slice(1, -1);
      yield { kind: 'string', text, at, value: prefix.toLowerCase() === 'r' ? body : decodeEscapes(body, at) };
    } else if (fraction) yield { kind: 'number', text, at, value: float(Number(text)) };
    else if (whole) yield { kind: 'number', text, at, value: int(BigInt(text.replaceAll('_', ''))) };
    else if (!blank) yield { kind: 'operator', text, at };
  }
}

/** Undefined if the text is anything else. */
export function readLiteral(text: string): Value | undefined {
  try {
    const stream = new TokenStream([...tokensOf(text)], text.length);
    const items = [readValue(stream)];
    if (stream.peek().kind === 'end') return items[0];
    while (stream.accept(',') && stream.peek().kind !== 'end') items.push(readValue(stream));
    return stream.peek().kind === 'end' ? items : undefined;
  } catch (error) {
    if (error instanceof RunbookError) return undefined;
    throw error;
  }
}

function readValue(stream: TokenStream): Value {
  const { kind, text, value = null } = stream.next();
  const readItem = () => stream.nested(() => readValue(stream));
  if (kind === 'number') return value;
  if (kind === 'string') return stream.peek().kind === 'string' ? `${value}${readItem()}` : value;
  if ((text === '-' || text === '+') && stream.peek().kind === 'number') return applySign(text === '-', readItem());
  if (text === '[') return stream.commaSeparated(']', readItem);
  if (text === '(') {
    const items = stream.commaSeparated(')', readItem);
    return items.length === 1 && !stream.sees(',', -2) ? (items[0] ?? null) : items;
  }
  if (text === '{') {
    const readEntry = () => [asKey(readItem()), stream.expect(':') && readItem()] as const;
    return new Map(stream.commaSeparated('}', readEntry));
  }
  const word = WORDS.get(text);
  return word === undefined ? stream.unexpected('a literal') : word;
}
