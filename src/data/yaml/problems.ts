// YAML's errors, in the words of somebody who writes playbooks.
import type { ErrorCode, YAMLError } from 'yaml';
import { RunbookError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { Origin, type Source } from '../origin.ts';

type Wording = readonly [message: string, hint?: string];

const MISALIGNED: Wording = ['this line is not aligned with the lines around it', 'check its indentation'];
const STRAY_COLON: Wording = [
  'a key cannot start here',
  'put the value in quotes if it holds `: `; otherwise check the indentation of the next line',
];
const NOT_A_KEY: Wording = [
  'expected `key: value` here',
  'check the indentation, and that a colon and a space follow the key',
];

const WORDINGS: Partial<Record<ErrorCode, Wording>> = {
  TAB_AS_INDENT: ['a tab cannot indent YAML', 'indent with spaces'],
  BAD_INDENT: MISALIGNED,
  BLOCK_AS_IMPLICIT_KEY: STRAY_COLON,
  MULTILINE_IMPLICIT_KEY: NOT_A_KEY,
};

export function syntaxError(error: YAMLError, source: Source): RunbookError {
  const origin = new Origin(source, Math.min(error.pos[0], source.text.length));
  if (
    /(?:^\s*|[:-]\s+)\{[{%]/.test(origin.lineText) &&
    !/['"].*\{[{%]/.test(origin.lineText.split(/\{[{%]/)[0] + '{{')
  ) {
    return unquotedTemplate(origin);
  }
  const [message, hint] = WORDINGS[error.code] ?? [error.message];
  return new RunbookError('syntax', message, { origin, hint });
}

export const unquotedTemplate = (origin: Origin): RunbookError =>
  new RunbookError('syntax', 'YAML reads a value that starts with `{` as a mapping, not as a template', {
    origin,
    hint: 'put the whole value in quotes: "{{ ... }}"',
  });

export const tooDeep = (origin: Origin): RunbookError =>
  new RunbookError('limit', `the YAML is nested deeper than the limit of ${LIMITS.yamlDepth}`, { origin });
