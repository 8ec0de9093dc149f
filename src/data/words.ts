// Words as a POSIX shell splits and quotes them, with no expansion of any kind.
import { RunbookError } from './errors.ts';

/** Python's `shlex.split`. With `comments`, an unquoted `#` hides the rest of its line. */
export function splitWords(text: string, comments = false): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let at = 0; at < text.length; ) {
    const character = text.charAt(at);
    const isComment = comments && character === '#';
    if (isComment || ' \t\r\n'.includes(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      at = isComment ? text.indexOf('\n', at) + 1 || text.length : at + 1;
    } else {
      const [piece, end] = readPiece(text, at);
      word = (word ?? '') + piece;
      at = end;
    }
  }
  return word === undefined ? words : [...words, word];
}

/** One character, escape or quotation, and where it ends. */
function readPiece(text: string, start: number): [piece: string, end: number] {
  const first = text.charAt(start);
  if (first === '\\') {
    if (start + 1 === text.length) throw new RunbookError('syntax', 'the backslash at the end has nothing to escape');
    return [text.charAt(start + 1), start + 2];
  }
  if (first !== '"' && first !== "'") return [first, start + 1];
  let end = start + 1;
  while (end < text.length && text[end] !== first) end += first === '"' && text[end] === '\\' ? 2 : 1;
  if (end >= text.length) throw new RunbookError('syntax', `No closing quotation: a ${first} is never closed`);
  const body = text.slice(start + 1, end);
  return [first === '"' ? body.replace(/\\(["\\])/g, '$1') : body, end + 1];
}

/** Python's `shlex.quote`. */
export const quoteWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
