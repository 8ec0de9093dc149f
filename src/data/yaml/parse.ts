// Parses text into the `yaml` package's syntax trees, with every scalar left as text.
import { Composer, CST, type Document, Lexer, Parser, type YAMLError } from 'yaml';
import { RunbookError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { Origin, type Source } from '../origin.ts';

// PyYAML lets a quoted scalar or a flow collection go on at any indentation, and real playbooks rely on it.
// The `yaml` package has no option for that, so we override some of its lexer's private methods.

type Step = Generator<string, string | null>;

interface PrivateLexer extends Pick<Lexer, 'lex'> {
  /** The least indentation at which the next line continues the current value. */
  indentNext: number;
  readonly buffer: string;
  readonly pos: number;
  pushCount(length: number): Generator<string, number>;
  pushUntil(isEnd: (character: string) => boolean): Generator<string, number>;
  parseFlowCollection(): Step;
  parseQuotedScalar(): Step;
}

const ALIAS_KEY = /^(\*[\w-]+):(?:\s|$)/;

class LenientLexer extends (Lexer as unknown as new () => PrivateLexer) {
  override parseFlowCollection(): Step {
    return this.#atAnyIndent(super.parseFlowCollection());
  }

  override parseQuotedScalar(): Step {
    return this.#atAnyIndent(super.parseQuotedScalar());
  }

  /** For PyYAML an alias ends before a colon, so `*name: value` has it as a key. */
  override *pushUntil(isEnd: (character: string) => boolean): Generator<string, number> {
    const [, name] =
      this.buffer[this.pos] === '*' ? (ALIAS_KEY.exec(this.buffer.slice(this.pos, this.pos + 200)) ?? []) : [];
    return yield* name ? this.pushCount(name.length) : super.pushUntil(isEnd);
  }

  *#atAnyIndent(step: Step): Step {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}

export const UNPRINTABLE = /[^\t\n\r\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

export function* parseDocuments(source: Source): Generator<Document.Parsed> {
  refuseUnprintable(source);
  const composer = new Composer({
    schema: 'failsafe',
    uniqueKeys: false,
    strict: false,
    resolveKnownTags: false,
    keepSourceTokens: true,
  });
  for (const document of composer.compose(tokensOf(source))) {
    const error = firstError(document);
    if (error) throw syntaxError(error, source);
    yield document;
  }
  const error = firstError(composer.streamInfo());
  if (error) throw syntaxError(error, source);
}

/** A line that starts with `%` would otherwise be dropped with a warning. */
const firstError = ({ errors, warnings }: Pick<Document, 'errors' | 'warnings'>): YAMLError | undefined =>
  errors[0] ?? warnings.find(({ code }) => code === 'BAD_DIRECTIVE');

function* tokensOf(source: Source): Generator<CST.Token> {
  const parser = new Parser();
  let previous = '';
  let count = 0;
  for (const lexeme of new LenientLexer().lex(source.text)) {
    if (previous !== CST.SCALAR) {
      if (lexeme[0] === '"' || lexeme[0] === "'") checkQuoted(lexeme, new Origin(source, parser.offset));
      if (lexeme === CST.FLOW_END) checkBrackets(parser, source);
      // For PyYAML the dash in `[-f, -]` is text.
      if (lexeme === '-' && isOpenBracket(parser.stack.at(-1))) yield* parser.next(CST.SCALAR);
    }
    yield* parser.next(lexeme);
    previous = lexeme;
    count = lexeme === '---' && parser.stack.length <= 1 ? 0 : count + 1;
    if (count > LIMITS.yamlTokens) throw tooLong(new Origin(source, parser.offset));
    // Besides collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.yamlDepth + 2) throw tooDeep(new Origin(source, parser.offset));
  }
  checkBrackets(parser, source);
  yield* parser.end();
}

const isOpenBracket = (token: CST.Token | undefined): token is CST.FlowCollection =>
  token?.type === 'flow-collection' && token.end.length === 0;

/** What is left open is reported where it opens. The composer would point at the end of the file. */
function checkBrackets(parser: Parser, source: Source): void {
  const open = parser.stack.findLast(isOpenBracket);
  if (open) throw locatedError(new Origin(source, open.offset), [`this \`${open.start.source}\` is never closed`]);
}

const TEXT_FOLLOWS = /[ \t]*[^\s:,\]}#]/y;

function checkQuoted(lexeme: string, origin: Origin): void {
  const quote = lexeme.charAt(0);
  const isClosed = lexeme
    .slice(1)
    .replace(quote === '"' ? /\\./gs : /''/g, '')
    .endsWith(quote);
  TEXT_FOLLOWS.lastIndex = origin.offset + lexeme.length;
  if (isClosed && !TEXT_FOLLOWS.test(origin.source.text)) return;
  if (!isClosed || lexeme.includes('\n')) throw locatedError(origin, [`this ${quote} is never closed`]);
  const hint = 'put the whole value in the other kind of quotes; inside brackets, add a comma';
  throw locatedError(new Origin(origin.source, TEXT_FOLLOWS.lastIndex - 1), ['text follows a closing quote', hint]);
}

function refuseUnprintable(source: Source): void {
  const found = UNPRINTABLE.exec(source.text);
  if (!found) return;
  const origin = new Origin(source, found.index);
  // The `file` lookup keeps each byte that is not UTF-8 as a lone surrogate, as Python does.
  if (/[\udc80-\udcff]/.test(found[0])) {
    throw new RunbookError('syntax', 'this YAML is not UTF-8 text', { origin, hint: 'save its file as UTF-8' });
  }
  const code = found[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  throw new RunbookError('syntax', `YAML cannot hold the control character U+${code}`, {
    origin,
    hint: `remove it, or write it as \\u${code} inside double quotes`,
  });
}

// YAML's errors, in the words of somebody who writes playbooks.

type Wording = readonly [message: string, hint?: string];

const MISALIGNED: Wording = ['this line does not fit the lines above it', 'check its indentation'];
const TAB: Wording = ['a tab cannot indent YAML', 'indent with spaces'];
const UNQUOTED_TEMPLATE: Wording = [
  'YAML reads a value that starts with `{` as a mapping, not as a template',
  'put the whole value in quotes: "{{ ... }}"',
];

/** By the `yaml` package's code and message. The first that matches counts. */
const WORDINGS: readonly (readonly [RegExp, Wording])[] = [
  [/^TAB_AS_INDENT/, TAB],
  [/^BAD_DQ_ESCAPE/, ['this backslash starts no escape that double quotes know', 'double it, or use single quotes']],
  [/^BAD_SCALAR_START|Unknown directive/, ['unquoted text cannot start with this character', 'put it in quotes']],
  [/^TAG_RESOLVE_FAILED/, ['this is not a valid tag', 'if it is text that starts with `!`, put it in quotes']],
  [/Missing , /, ['a comma is missing here']],
  [/Nested mappings/, ['unquoted text cannot hold a colon followed by a space', 'put the whole value in quotes']],
  [/on same line with key/, ['a list cannot start on the line of its key', 'move it down, or quote it if it is text']],
  [/Not a YAML token/, ['text cannot follow `|` or `>` on the same line', 'move it down, or quote the whole value']],
  [/^BAD_INDENT All|block sequence|Sequence item without|Implicit keys need/, MISALIGNED],
  [/followed by map values/, ['expected `key: value` here', 'a key needs a colon and a space after it']],
];

/** What may stand before a value on its line. */
const BEFORE_VALUE = /^[\s-]*(?:[^\s'"#{-][^#{]*?:\s+)?(?=\{[{%])/;

/** If the line has an unquoted template, that is the cause, whatever the parser said. */
function locatedError(origin: Origin, wording: Wording): RunbookError {
  const isTemplate = BEFORE_VALUE.test(origin.lineText.slice(0, 500));
  const [message, hint] = isTemplate ? UNQUOTED_TEMPLATE : (invisibleCause(origin, wording) ?? wording);
  return new RunbookError('syntax', message, { origin, hint });
}

/** A tab or a no-break space makes a line look aligned when it is not. */
function invisibleCause({ lineText }: Origin, wording: Wording): Wording | undefined {
  if (wording !== MISALIGNED) return undefined;
  if (/^ *\t/.test(lineText)) return TAB;
  const hasNoBreakSpace = /^[ -]*\u00a0|:\u00a0/.test(lineText);
  return hasNoBreakSpace ? ['this line holds a no-break space', 'type a plain space in its place'] : undefined;
}

function syntaxError({ code, message, pos }: YAMLError, source: Source): RunbookError {
  const origin = new Origin(source, Math.min(pos[0], source.text.length));
  const known = WORDINGS.find(([pattern]) => pattern.test(`${code} ${message}`))?.[1];
  if (!/Nested mappings|Implicit keys need/.test(message)) {
    // Some messages end in the text at fault, which may be a secret.
    const unquoted = message.replace(/: .*/s, '');
    const startsLine = origin.lineText.slice(0, origin.column - 1).trim() === '';
    return locatedError(origin, known ?? (startsLine && code === 'UNEXPECTED_TOKEN' ? MISALIGNED : [unquoted]));
  }
  return runOnError(origin, known ?? MISALIGNED, code === 'MULTILINE_IMPLICIT_KEY');
}

/** Unquoted text ran on into a `key:`. If the text is a value, the key is out of place; if not, it lacks a colon. */
function runOnError(start: Origin, onOneLine: Wording, startsAsKey: boolean): RunbookError {
  const { source, offset } = start;
  const colon = new Origin(source, offset + Math.max(0, source.text.slice(offset).search(/:(?:\s|$)/)));
  if (!startsAsKey) return locatedError(colon, colon.line === start.line ? onOneLine : MISALIGNED);
  if (/^\s*- /.test(start.lineText)) return locatedError(start, MISALIGNED);
  return locatedError(start, ['expected `key: value` here', 'a key needs a colon and a plain space after it']);
}

export const unquotedTemplate = (origin: Origin): RunbookError => locatedError(origin, UNQUOTED_TEMPLATE);

export const tooDeep = (origin: Origin): RunbookError =>
  new RunbookError('limit', `the YAML is nested deeper than the limit of ${LIMITS.yamlDepth}`, { origin });

const tooLong = (origin: Origin): RunbookError =>
  new RunbookError('limit', `the YAML document has more than the limit of ${LIMITS.yamlTokens} words and marks`, {
    origin,
    hint: 'split it into several files',
  });
