// Text to the `yaml` package's syntax trees, with every scalar left as text.
import { Composer, type CST, type Document, Parser } from 'yaml';
import { RunbookError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { Origin, type Source } from '../origin.ts';
import { LenientLexer } from './lexer.ts';
import { syntaxError, tooDeep } from './problems.ts';

export const UNPRINTABLE = /[^\t\n\r\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

export function* parseDocuments(source: Source): Generator<Document.Parsed> {
  refuseUnprintable(source);
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, strict: false, resolveKnownTags: false });
  for (const document of composer.compose(tokensOf(source))) {
    const [error] = document.errors;
    if (error) throw syntaxError(error, source);
    yield document;
  }
  const [error] = composer.streamInfo().errors;
  if (error) throw syntaxError(error, source);
}

function* tokensOf(source: Source): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new LenientLexer().lex(source.text)) {
    yield* parser.next(lexeme);
    // Besides collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.yamlDepth + 2) throw tooDeep(new Origin(source, parser.offset));
  }
  yield* parser.end();
}

function refuseUnprintable(source: Source): void {
  const found = UNPRINTABLE.exec(source.text);
  if (!found) return;
  const code = found[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  throw new RunbookError('syntax', `YAML cannot hold the control character U+${code}`, {
    origin: new Origin(source, found.index),
    hint: `remove it, or write it as \\u${code} inside double quotes`,
  });
}
