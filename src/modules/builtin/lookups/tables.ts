// The `csvfile` and `ini` lookups.

import { RunbookError } from '../../../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../../../data/maybe.ts';
import { Origin, type Source } from '../../../data/origin.ts';
import { str } from '../../../data/python.ts';
import type { Value } from '../../../data/value.ts';
import type { Lookup, TaskContext } from '../../../engine/module.ts';
import { param } from '../../../template/python/arguments.ts';
import { refuse } from '../../../template/python/errors.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { requireFile } from '../../local.ts';
import { knownOptions, option, splitTerm } from '../../lookup.ts';
import { BOM, encodingNamed } from '../files/encoding.ts';

function read({ file, encoding }: { file: string; encoding: string }, context: TaskContext): Source {
  const name = requireFile('files', file, context);
  const text = encodingNamed(encoding).decode(context.readFile(name));
  return { name, text: text.slice(text.startsWith(BOM) ? 1 : 0).replace(/\r\n?/g, '\n') };
}

const CSV_OPTIONS = {
  file: param.text('ansible.csv'),
  encoding: param.text('utf-8'),
  delimiter: param.text('TAB'),
  col: option.integer(1),
  keycol: option.integer(0),
  default: param.value(null),
};

const csvfile: Lookup = {
  names: ['ansible.builtin.csvfile'],
  run: (terms, keywords, context) =>
    (terms.length > 0 ? terms : ['']).flatMap((term) => {
      const [key, options] = splitTerm(str(term), CSV_OPTIONS, knownOptions(CSV_OPTIONS, keywords, context));
      if (!key) refuse('csvfile needs a key to search for');
      const rows = csvRows(read(options, context).text, options.delimiter === 'TAB' ? '\t' : options.delimiter);
      const row = rows.find((each) => each.at(options.keycol) === key.trim());
      if (!row) return options.default ?? [];
      return row.at(options.col) ?? refuse(`the row of \`${key}\` in ${options.file} has no column ${options.col}`);
    }),
};

export function csvRows(text: string, delimiter: string): string[][] {
  if ([...delimiter].length !== 1) refuse('`delimiter` must be one character, or TAB');
  const separator = `\\u{${delimiter.codePointAt(0)?.toString(16)}}`;
  const field = new RegExp(`(?:"((?:[^"]|"")*)"?)?([^${separator}\\n]*)(${separator}|\\n|$)`, 'gu');
  const rows: string[][] = [];
  let row: string[] = [];
  for (const [whole, quoted = '', bare = '', end] of text.matchAll(field)) {
    if (whole === '' && row.length === 0) break;
    row.push(quoted.replaceAll('""', '"') + bare);
    if (end === delimiter) continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

const INI_OPTIONS = {
  file: param.text('ansible.ini'),
  encoding: param.text('utf-8'),
  type: param.choice('ini', 'properties'),
  section: param.text('global'),
  re: option.flag(false),
  default: param.value(''),
  case_sensitive: option.flag(false),
  allow_no_value: option.flag(false),
  allow_none: option.flag(false),
  interpolation: option.flag(true),
};

type Section = Map<string, string | null>;

const ini: Lookup = {
  names: ['ansible.builtin.ini'],
  run(terms, keywords, context) {
    const found = mapInOrder(terms, (term): MaybePromise<Value> => {
      const [text, options] = splitTerm(str(term), INI_OPTIONS, knownOptions(INI_OPTIONS, keywords, context));
      const fold = (name: string) => (options.case_sensitive ? name : name.toLowerCase());
      const first = options.type === 'properties' ? options.section : undefined;
      const sections = iniSections(read(options, context), first, fold, options.allow_no_value || options.allow_none);
      if (!sections.has(options.section)) refuse(`No section '${options.section}' in '${options.file}'.`);
      const section = new Map([...(sections.get('DEFAULT') ?? []), ...(sections.get(options.section) ?? [])]);
      const settingOf = (key: string) =>
        options.interpolation ? interpolated(key, section, fold, []) : section.get(key);
      const key = text.trim();
      if (!options.re) return (section.has(fold(key)) ? settingOf(fold(key)) : options.default) ?? [];
      const matching = compilePattern(key, { anchor: 'start' }).filter([...section.keys()], context.signal);
      return chain(matching, (names) => names.map((name) => settingOf(name) ?? ''));
    });
    return chain(found, (settings) => settings.flat());
  },
};

/** As Python's `configparser` reads it. `first` names the section of what comes before any header. */
function iniSections(source: Source, first: string | undefined, fold: (key: string) => string, allowBareKeys: boolean) {
  const sections = new Map<string, Section>();
  const open = (name: string): Section => sections.set(name, sections.get(name) ?? new Map()).get(name) ?? new Map();
  let section = first === undefined ? undefined : open(first);
  let last: { key: string; indent: number; gap: string } | undefined;
  for (const { 1: blanks = '', 2: line = '', index } of source.text.matchAll(/^([^\S\n]*)(.*?)[^\S\n]*$/gm)) {
    const fail = (problem: string): never => {
      throw new RunbookError('syntax', problem, { origin: new Origin(source, index) });
    };
    const header = /^\[(.+)\]/.exec(line)?.[1];
    if (/^[#;]/.test(line)) continue;
    if (line === '') {
      if (last) last.gap += '\n';
    } else if (section && last && blanks.length > last.indent) {
      section.set(last.key, `${section.get(last.key) ?? ''}${last.gap}${line}`);
      last.gap = '\n';
    } else if (header !== undefined) {
      section = open(header);
      last = undefined;
    } else {
      const [, name = line, value = null] = /^([^=:]*?)\s*[=:]\s*(.*)$/.exec(line) ?? [];
      if (value === null && !allowBareKeys) fail('this line has no `=`');
      if (section?.has(fold(name))) fail(`\`${name}\` is set twice in one section`);
      (section ?? fail('this line is in no [section]')).set(fold(name), value);
      last = { key: fold(name), indent: blanks.length, gap: '\n' };
    }
  }
  return sections;
}

function interpolated(
  key: string,
  section: Section,
  fold: (key: string) => string,
  above: readonly string[],
): string | undefined {
  if (above.includes(key)) refuse(`\`${key}\` refers to itself`);
  return section.get(key)?.replace(/%(?:%|\(([^)]+)\)s)?/g, (whole, name?: string) => {
    if (whole === '%%') return '%';
    const hint = 'write %% for a percent sign, or pass interpolation=false';
    if (name === undefined) return refuse(`the value of \`${key}\` has a lone %`, hint);
    return (
      interpolated(fold(name), section, fold, [...above, key]) ??
      refuse(`\`${key}\` refers to \`${name}\`, which is not set`, hint)
    );
  });
}

export const tableLookups = [csvfile, ini];
