// Delimiters and whitespace settings, and the `#jinja2:` line that overrides them.
import { didYouMean } from '../../data/errors.ts';
import type { Syntax } from '../api.ts';
import { decodeEscapes, TemplateSyntaxError } from './tokens.ts';

export interface Dialect extends Syntax {
  readonly keepTrailingNewline: boolean;
}

export const DEFAULT_DIALECT: Dialect = {
  variableStart: '{{',
  variableEnd: '}}',
  blockStart: '{%',
  blockEnd: '%}',
  commentStart: '{#',
  commentEnd: '#}',
  trimBlocks: true,
  lstripBlocks: false,
  newline: '\n',
  keepTrailingNewline: false,
};

const HEADER = '#jinja2:';

const SETTINGS = new Map<string, keyof Dialect>([
  ['variable_start_string', 'variableStart'],
  ['variable_end_string', 'variableEnd'],
  ['block_start_string', 'blockStart'],
  ['block_end_string', 'blockEnd'],
  ['comment_start_string', 'commentStart'],
  ['comment_end_string', 'commentEnd'],
  ['trim_blocks', 'trimBlocks'],
  ['lstrip_blocks', 'lstripBlocks'],
  ['newline_sequence', 'newline'],
  ['keep_trailing_newline', 'keepTrailingNewline'],
]);

export function hasMarkup(text: string, dialect: Dialect = DEFAULT_DIALECT): boolean {
  const { variableStart, blockStart, commentStart } = dialect;
  return (
    text.includes(variableStart) || text.includes(blockStart) || text.includes(commentStart) || text.startsWith(HEADER)
  );
}

export function dialectOf(syntax: Partial<Syntax> | undefined): Dialect {
  if (!syntax) return DEFAULT_DIALECT;
  const given = Object.entries(syntax).filter(([, value]) => value !== undefined);
  return { ...DEFAULT_DIALECT, ...Object.fromEntries(given) };
}

/** The dialect that holds for a text, and the offset at which its body starts. */
export function readHeader(text: string, base: Dialect): { dialect: Dialect; start: number } {
  if (!text.startsWith(HEADER)) return { dialect: checked(base), start: 0 };
  const end = text.indexOf('\n');
  if (end < 0) throw new TemplateSyntaxError(`missing newline after the '${HEADER}' line`, 0);
  let dialect = base;
  let at = HEADER.length;
  for (const pair of text.slice(at, end).split(',')) {
    dialect = { ...dialect, ...readSetting(pair, at) };
    at += pair.length + 1;
  }
  return { dialect: checked(dialect), start: end + 1 };
}

const QUOTED = /^(['"]).*\1$/;

/** Ansible refuses this from 2.19 on. */
export const hasQuotedFlag = (text: string): boolean =>
  text.startsWith(HEADER) && /^.*(_blocks|_newline)\s*:\s*['"]/.test(text);

function readSetting(pair: string, at: number): Partial<Dialect> {
  const colon = pair.indexOf(':');
  if (colon < 0) throw new TemplateSyntaxError(`expected 'name: value' in the '${HEADER}' line`, at);
  const [name, written] = [pair.slice(0, colon).trim(), pair.slice(colon + 1).trim()];
  const setting = SETTINGS.get(name);
  if (!setting)
    throw new TemplateSyntaxError(`unsupported '${HEADER}' setting '${name}'`, at, didYouMean(name, SETTINGS.keys()));
  if (typeof DEFAULT_DIALECT[setting] === 'boolean') {
    // Before 2.19, Ansible takes quoted text by its truth, so even "false" is on.
    if (QUOTED.test(written)) return { [setting]: written.length > 2 };
    if (written !== 'True' && written !== 'False') throw new TemplateSyntaxError(`${name} must be True or False`, at);
    return { [setting]: written === 'True' };
  }
  if (!QUOTED.test(written)) throw new TemplateSyntaxError(`${name} must be a quoted string`, at);
  return { [setting]: decodeEscapes(written.slice(1, -1), at) };
}

function checked(dialect: Dialect): Dialect {
  if (dialect === DEFAULT_DIALECT) return dialect;
  const starts = [dialect.variableStart, dialect.blockStart, dialect.commentStart];
  if ([...starts, dialect.variableEnd, dialect.blockEnd, dialect.commentEnd].includes('')) {
    throw new TemplateSyntaxError('a delimiter cannot be empty', 0);
  }
  if (new Set(starts).size < starts.length) {
    throw new TemplateSyntaxError('block, variable and comment start strings must be different', 0);
  }
  if (!['\n', '\r\n', '\r'].includes(dialect.newline)) {
    throw new TemplateSyntaxError(String.raw`newline_sequence must be '\n', '\r\n' or '\r'`, 0);
  }
  return dialect;
}
