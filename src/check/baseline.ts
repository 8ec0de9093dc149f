// The findings that a team has accepted. Each is known by its file, message and source line, and never by a line number.

import { createHash } from 'node:crypto';
import { dirname, isAbsolute, relative } from 'node:path';
import { messageOf, RunbookError } from '../data/errors.ts';
import { readSource } from '../data/files.ts';
import { isJsonObject } from '../data/plain.ts';
import type { Diagnostic } from './diagnostics.ts';

const VERSION = 1;
const FIELDS = ['file', 'severity', 'message', 'line', 'above'] as const;

/** `line` and `above` are hashes of the finding's line and of the one before, so that the file quotes no source. */
type Entry = Readonly<Record<(typeof FIELDS)[number], string>>;

export interface Comparison {
  readonly added: readonly Diagnostic[];
  readonly accepted: number;
  /** Entries for which there is no finding any more. */
  readonly gone: number;
}

const hashOf = (line: string): string =>
  createHash('sha256')
    .update(line.replace(/^\s*- |\s/g, ''))
    .digest('hex')
    .slice(0, 8);

/** Paths start at the baseline's folder, so that it fits any checkout. */
function entryOf({ severity, problem: { message, origin } }: Diagnostic, folder: string): Entry {
  const before = origin?.source.text.slice(0, origin.offset - origin.column + 1).trimEnd() ?? '';
  return {
    file: origin && isAbsolute(origin.file) ? relative(folder, origin.file) : (origin?.file ?? ''),
    severity,
    message: message.replaceAll(`${folder}/`, '').replace(/(?<=\bline )\d+|(?<=\.\w+:)\d+(:\d+)?/g, 'N'),
    line: hashOf(origin?.lineText ?? ''),
    above: hashOf(before.slice(before.lastIndexOf('\n') + 1)),
  };
}

export function formatBaseline(diagnostics: readonly Diagnostic[], path: string): string {
  const findings = diagnostics.map((each) => entryOf(each, dirname(path)));
  return `${JSON.stringify({ version: VERSION, findings }, null, 2)}\n`;
}

const isEntry = (value: unknown): value is Entry =>
  isJsonObject(value) && FIELDS.every((field) => typeof value[field] === 'string');

export class Baseline {
  readonly #folder: string;
  readonly #entries: readonly Entry[];

  constructor(path: string) {
    const source = readSource(path);
    const refuse = (reason: string) =>
      new RunbookError('not-found', `${path} is not a baseline: ${reason}`, {
        hint: '--update-baseline writes it anew',
      });
    let content: unknown;
    try {
      content = JSON.parse(source.text);
    } catch (error) {
      throw refuse(messageOf(error));
    }
    if (!isJsonObject(content) || content.version !== VERSION) throw refuse(`its \`version\` is not ${VERSION}`);
    const findings: unknown = content.findings;
    if (!Array.isArray(findings) || !findings.every(isEntry)) throw refuse('its `findings` are damaged');
    this.#folder = dirname(path);
    this.#entries = findings;
  }

  /** An entry accepts one finding. The line above tells equal findings apart, so that the new one is reported. */
  compare(diagnostics: readonly Diagnostic[]): Comparison {
    const unused = new Map<string, Entry[]>();
    const keyOf = ({ file, message, line }: Entry) => `${file}\n${message}\n${line}`;
    for (const entry of this.#entries) unused.set(keyOf(entry), [...(unused.get(keyOf(entry)) ?? []), entry]);
    const take = (diagnostic: Diagnostic, needsSamePlace: boolean): boolean => {
      const found = entryOf(diagnostic, this.#folder);
      const candidates = unused.get(keyOf(found)) ?? [];
      const index = candidates.findIndex(
        ({ severity, above }) =>
          (severity === 'error' || found.severity === 'warning') && (!needsSamePlace || above === found.above),
      );
      return index >= 0 && candidates.splice(index, 1).length > 0;
    };
    const added = diagnostics.filter((each) => !take(each, true)).filter((each) => !take(each, false));
    const accepted = diagnostics.length - added.length;
    return { added, accepted, gone: this.#entries.length - accepted };
  }
}
