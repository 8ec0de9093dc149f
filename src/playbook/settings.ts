// Typed access to one setting: from its environment variable, or else from ansible.cfg.
import { dirname, resolve } from 'node:path';
import { type Problem, RunbookError } from '../data/errors.ts';
import { type Environment, expandPath } from '../data/files.ts';
import { type Origin, type Source, significantLines } from '../data/origin.ts';
import { parseBoolean } from '../data/python.ts';

/** A bare `name` is that key in `[defaults]`, and the variable `ANSIBLE_NAME`. */
type Name = string | { readonly section?: string; readonly key: string; readonly variable?: string };

interface Setting {
  readonly label: string;
  readonly text: string;
  /** Undefined for an environment variable. */
  readonly origin?: Origin;
}

const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/s, '$2');

export class Settings {
  readonly #entries: ReadonlyMap<string, Setting>;
  readonly #cwd: string;
  readonly #env: Environment;
  readonly #warnings: Problem[];

  constructor(file: Source | undefined, cwd: string, env: Environment, warnings: Problem[]) {
    this.#entries = file ? parseIni(file) : new Map();
    this.#cwd = cwd;
    this.#env = env;
    this.#warnings = warnings;
  }

  text(name: Name): string | undefined {
    const setting = this.#find(name);
    return setting?.origin ? unquote(setting.text) : setting?.text;
  }

  flag(name: Name): boolean | undefined {
    const setting = this.#find(name);
    if (!setting) return undefined;
    const value = parseBoolean(setting.text);
    if (value === undefined && setting.text !== '') {
      const message = `${setting.label} is \`${setting.text}\`, which is not a boolean and counts as false`;
      this.#warnings.push({ code: 'usage', message, origin: setting.origin, hint: commentHint(setting) });
    }
    return value ?? false;
  }

  integer(name: Name, least: number): number | undefined {
    const setting = this.#find(name);
    if (!setting?.text) return undefined;
    const value = Number(setting.text);
    if (Number.isInteger(value) && value >= least) return value;
    throw invalid(setting, `a whole number, ${least} or more`);
  }

  choice<const Choice extends string>(name: Name, choices: readonly Choice[]): Choice | undefined {
    const setting = this.#find(name);
    if (!setting?.text) return undefined;
    const value = choices.find((choice) => choice === unquote(setting.text));
    if (value === undefined) throw invalid(setting, `one of ${choices.join(', ')}`);
    return value;
  }

  list(name: Name): string[] {
    const items = this.#find(name)?.text.split(',') ?? [];
    return items.map((item) => unquote(item.trim())).filter(Boolean);
  }

  path(name: Name): string | undefined {
    const setting = this.#find(name);
    return setting?.text ? this.#resolve(setting.text, setting) : undefined;
  }

  paths(name: Name, separator = ':'): string[] | undefined {
    const setting = this.#find(name);
    const parts = setting?.text.split(separator).filter((part) => part.trim() !== '');
    return parts?.map((part) => this.#resolve(part.trim(), setting));
  }

  /** A path in the file starts at the file's folder, and one in a variable at the working directory. */
  #resolve(path: string, setting: Setting | undefined): string {
    const base = setting?.origin ? dirname(setting.origin.file) : this.#cwd;
    return resolve(base, expandPath(path.split('{{CWD}}').join(this.#cwd), this.#env));
  }

  #find(name: Name): Setting | undefined {
    const full = typeof name === 'string' ? { key: name, variable: `ANSIBLE_${name.toUpperCase()}` } : name;
    const { section = 'defaults', key, variable }: Exclude<Name, string> = full;
    const text = variable && this.#env[variable];
    if (variable && text !== undefined) return { label: variable, text };
    return this.#entries.get(`[${section}] ${key}`) ?? this.#entries.get(`[DEFAULT] ${key}`);
  }
}

const commentHint = ({ text, origin }: Setting): string | undefined =>
  origin && text.includes('#') ? 'a comment after a value starts with `;`, not `#`' : undefined;

const invalid = (setting: Setting, expected: string): RunbookError =>
  new RunbookError('usage', `${setting.label} must be ${expected}, not \`${setting.text}\``, {
    origin: setting.origin,
    hint: commentHint(setting),
  });

/** The dialect of Python's configparser. The keys of the result are `[section] key`. */
function parseIni(source: Source): Map<string, Setting> {
  const entries = new Map<string, Required<Setting>>();
  let section: string | undefined;
  let last: Required<Setting> | undefined;
  for (const [whole, origin] of significantLines(source)) {
    const line = whole.replace(/\s;.*/, '').trimEnd();
    const header = /^\[(.+)\]/.exec(line);
    if (last && origin.column > last.origin.column) last = { ...last, text: `${last.text}\n${line}`.trim() };
    else if (header) [section, last] = [header[1], undefined];
    else {
      last = parseEntry(line, section, origin);
      if (entries.has(last.label)) throw new RunbookError('syntax', `${last.label} is set twice`, { origin });
    }
    if (last) entries.set(last.label, last);
  }
  return entries;
}

function parseEntry(line: string, section: string | undefined, origin: Origin): Required<Setting> {
  if (section === undefined) {
    throw new RunbookError('syntax', 'a setting comes before any section', {
      origin,
      hint: 'put `[defaults]` above it',
    });
  }
  const [, key, text = ''] = /^([^=:]+)[=:](.*)/.exec(line) ?? [];
  if (key === undefined) throw new RunbookError('syntax', 'expected `name = value` or `[section]`', { origin });
  return { label: `[${section}] ${key.trim().toLowerCase()}`, text: text.trim(), origin };
}
