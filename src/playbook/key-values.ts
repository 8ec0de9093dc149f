// The `name=value` form of arguments, in which quotes and templates keep their blanks.

import { resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { LETTER_ESCAPES } from '../data/literal.ts';
import { DictNode, type Entry, ScalarNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import type { Key } from '../data/value.ts';
import { readYaml } from '../data/yaml/read.ts';
import type { ProjectFiles } from './project-files.ts';
import { asMapping, asVariables, isText } from './shapes.ts';
import type { VariableNodes } from './tree.ts';

interface KeyValues {
  readonly options: DictNode;
  /** The text that is left once the options are taken out. */
  readonly rest: ScalarNode | undefined;
}

const TEMPLATE = String.raw`\{\{[^]*?\}\}|\{%[^]*?%\}|\{#[^]*?#\}`;
const quoted = (quote: string): string => String.raw`${quote}(?:\\[^]|[^\\${quote}])*${quote}`;
const WORD = new RegExp(String.raw`(?:${TEMPLATE}|${quoted('"')}|${quoted("'")}|\\[^\n]|\S)+`, 'g');
/** A backslash that stands alone at the end of a line joins it to the next. */
const WORD_OR_CONTINUATION = new RegExp(String.raw`(\\ *\n)|${WORD.source}`, 'g');
const OPTION = new RegExp(String.raw`^((?:${TEMPLATE}|[\w.-])+)=([^]*)$`);
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5}|0010[\da-fA-F]{4})|([\\'"abfnrtv]))/g;

/** Escapes are read inside templates too, before Jinja sees them. */
function unquote(text: string): string {
  const bare = /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
  return bare.replace(ESCAPE, (whole, byte?: string, unit?: string, point?: string, letter?: string) => {
    if (letter) return LETTER_ESCAPES[letter] ?? letter;
    const code = byte ?? unit ?? point;
    return code ? String.fromCodePoint(Number.parseInt(code, 16)) : whole;
  });
}

/** `isOption` picks the words that are options, for modules whose bare text may hold `=` too. */
export function parseKeyValues(
  { value: written, origin, tag }: ScalarNode & { value: string },
  isOption: (name: string) => boolean = () => true,
): KeyValues {
  const text = written.replace(WORD_OR_CONTINUATION, (match, continuation?: string) => (continuation ? '' : match));
  const entries = new Map<Key, Entry>();
  let rest = '';
  let copiedTo = 0;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const [, name, value] = OPTION.exec(word) ?? [];
    if (name === undefined || value === undefined || !isOption(name)) continue;
    const place = origin.within(text, index);
    if (/^["']/.test(value) && !value.includes(value.charAt(0), 1)) {
      throw new RunbookError('syntax', `the quote after \`${name}=\` is never closed`, { origin: place });
    }
    entries.set(name, { key: new ScalarNode(name, place, tag), value: new ScalarNode(unquote(value), place, tag) });
    rest += text.slice(copiedTo, index).replace(/ $/, '');
    copiedTo = index + word.length;
  }
  rest = entries.size === 0 ? text : (rest + text.slice(copiedTo)).trimStart();
  return {
    options: new DictNode(entries, origin),
    rest: rest.trim() === '' ? undefined : new ScalarNode(rest, origin, tag),
  };
}

/** Splits `debug msg=hello`, as `action` has it, into the module and its arguments. */
export function splitFirstWord({ value: text, origin, tag }: ScalarNode & { value: string }): [ScalarNode, ScalarNode] {
  const [first] = text.matchAll(WORD);
  const end = first ? first.index + first[0].length : 0;
  return [new ScalarNode(first?.[0] ?? '', origin, tag), new ScalarNode(text.slice(end).trimStart(), origin, tag)];
}

/** The `-e` arguments: `@file`, YAML or JSON, or `name=value` words. The last one wins. */
export function parseExtraVars(args: readonly string[], files: ProjectFiles, cwd: string): VariableNodes {
  return files.combine(args.map((text) => parseExtraVarsArgument(text, files, cwd)));
}

function parseExtraVarsArgument(text: string, files: ProjectFiles, cwd: string): VariableNodes {
  if (text.startsWith('@')) return files.readVariables(resolve(cwd, text.slice(1)));
  const source = { name: '<--extra-vars>', text };
  const node = /^\s*[[{]/.test(text) ? readYaml(source) : new ScalarNode(text, new Origin(source));
  if (!isText(node)) return asVariables(node && asMapping(node, '--extra-vars'), '--extra-vars');
  const { options, rest } = parseKeyValues(node);
  if (!rest) return asVariables(options, '--extra-vars');
  const hint = text.includes('=')
    ? `quote a value that holds blanks: -e 'name="two words"'`
    : `write name=value, or @${text} to read a file`;
  throw new RunbookError('usage', '--extra-vars holds a word that is not name=value', { origin: rest.origin, hint });
}
