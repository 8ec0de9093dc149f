import { resolve } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';

export interface Home {
  /** Undefined for a configuration given as a mapping. */
  readonly file: string | undefined;
  /** Where relative paths start. */
  readonly directory: string;
}

/** A mapping in a kubeconfig. Its errors name the field, and never show a value, which may be a credential. */
export class Section {
  readonly home: Home;
  readonly #fields: JsonObject;
  readonly #place: string;

  constructor(value: Json | undefined, home: Home, place = '') {
    this.home = home;
    this.#place = place;
    if (!isJsonObject(value ?? {})) throw this.invalid('', 'must be a mapping');
    this.#fields = isJsonObject(value) ? value : {};
  }

  get keys(): string[] {
    return Object.keys(this.#fields);
  }

  json(key: string): Json | undefined {
    return this.#fields[key] ?? undefined;
  }

  text(key: string): string | undefined {
    const value = this.json(key);
    if (typeof value === 'object') throw this.invalid(key, 'must be text');
    return value === undefined || value === '' ? undefined : String(value);
  }

  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(this.home.directory, path);
  }

  flag(key: string): boolean | undefined {
    const value = this.json(key);
    if (value === undefined || typeof value === 'boolean') return value;
    throw this.invalid(key, 'must be true or false, without quotes');
  }

  texts(key: string): string[] {
    const items = this.#list(key);
    if (items.some((item) => typeof item === 'object')) throw this.invalid(key, 'must be a list of texts');
    return items.map(String);
  }

  section(key: string): Section {
    return new Section(this.json(key), this.home, this.#placeOf(key));
  }

  sections(key: string): Section[] {
    return this.#list(key).map((item, index) => new Section(item, this.home, `${this.#placeOf(key)}[${index}]`));
  }

  invalid(key: string, rule: string, hint?: string): RunbookError {
    const config = this.home.file ? `the kubeconfig ${this.home.file}` : 'the kubeconfig';
    const place = this.#placeOf(key);
    return new RunbookError('credentials', place ? `in ${config}, \`${place}\` ${rule}` : `${config} ${rule}`, {
      hint,
    });
  }

  #list(key: string): Json[] {
    const value = this.json(key) ?? [];
    if (!Array.isArray(value)) throw this.invalid(key, 'must be a list');
    return value;
  }

  #placeOf(key: string): string {
    return [this.#place, key].filter(Boolean).join('.');
  }
}
