// YAML's errors, in the words of somebody who writes playbooks.
import type { YAMLError } from 'yaml';
import { RunbookError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { Origin, type Source } from '../origin.ts';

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
  [/Missing , /, ['a comma is missing here']],
  [/Nested mappings/, ['unquoted text cannot hold a colon followed by a space', 'put the whole value in quotes']],
  [/on same line with key/, ['a list cannot start on the line of its key', 'move it down, or quote it if it is text']],
  [/Not a YAML token/, ['text cannot follow `|` or `>` on the same line', 'move it down, or quote the whole value']],
  [/^BAD_INDENT All|block sequence|Sequence item without|Implicit keys need/, MISALIGNED],
  [/followed by map values/, ['expected `key: value` here', 'a key needs a colon and a space after it']],
];

/** What may stand before a value on its line. */
const BEFORE_VALUE = /^[\s-]*(?:[^\s'"#{-][^#{]*?:\s+)?(?=\{[{%])/;

/** Jinja that YAML took for a mapping explains any error on its line. */
export function locatedError(origin: Origin, wording: Wording): RunbookError {
  const isTemplate = BEFORE_VALUE.test(origin.lineText.slice(0, 500));
  const [message, hint] = isTemplate ? UNQUOTED_TEMPLATE : (invisibleCause(origin, wording) ?? wording);
  return new RunbookError('syntax', message, { origin, hint });
}

/** A line that looks well aligned, and is not. */
function invisibleCause({ lineText }: Origin, wording: Wording): Wording | undefined {
  if (wording !== MISALIGNED) return undefined;
  if (/^ *\t/.test(lineText)) return TAB;
  const hasNoBreakSpace = /^[ -]*\u00a0|:\u00a0/.test(lineText);
  return hasNoBreakSpace ? ['this line holds a no-break space', 'type a plain space in its place'] : undefined;
}

export function syntaxError({ code, message, pos }: YAMLError, source: Source): RunbookError {
  const origin = new Origin(source, Math.min(pos[0], source.text.length));
  const known = WORDINGS.find(([pattern]) => pattern.test(`${code} ${message}`))?.[1];
  if (!/Nested mappings|Implicit keys need/.test(message)) {
    const startsLine = origin.lineText.slice(0, origin.column - 1).trim() === '';
    return locatedError(origin, known ?? (startsLine && code === 'UNEXPECTED_TOKEN' ? MISALIGNED : [message]));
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

export const tooLong = (origin: Origin): RunbookError =>
  new RunbookError('limit', `the YAML document has more than the limit of ${LIMITS.yamlTokens} words and marks`, {
    origin,
    hint: 'split it into several files',
  });
