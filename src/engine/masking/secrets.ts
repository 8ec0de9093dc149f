// The values that a run must not show, and their removal from text.

import type { Source } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import { isDict, isInt, isList, type Value } from '../../data/value.ts';
import { type Span, searchDecoded, searchUnfolded } from './decoding.ts';
import { type Field, fieldsOf, isReadable } from './fields.ts';
import { isPlainWord, MINIMUM_LENGTH, SpellingIndex, spellingsOf, unfoldedSpellingsOf } from './spellings.ts';

const LONG_TEXT = 1024;
export const MASK = '********';

/** What masking needs to know of the modules. */
export interface MaskingRules {
  /** The secrets that one value holds by its own form, as a Secret's manifest does. Members are asked for apart. */
  secretsIn(value: Value): readonly Field[];
  isModuleName(name: string): boolean;
}

const NO_RULES: MaskingRules = { secretsIn: () => [], isModuleName: () => false };

export class Secrets {
  readonly #parent: Secrets | undefined;
  readonly #rules: MaskingRules;
  /** Indexed only if there is ever something to mask. */
  readonly #waiting = new Set<string>();
  readonly #added = new Set<string>();
  readonly #index = new SpellingIndex();
  readonly #unfoldedIndex = new SpellingIndex();
  /** Plain words, which are secret only as the values of these keys. */
  readonly #keysOfWords = new Map<string, Set<string>>();
  readonly #wordIndex = new SpellingIndex();
  /** Secrets that may yet be rendered, with their keys. */
  readonly #templates = new Map<string, string | undefined>();
  /** The texts in which the rules have found secrets, so that none is parsed twice. */
  readonly #manifests = new Set<string>();
  readonly #sources = new WeakSet<Source>();

  constructor(parent?: Secrets, rules = parent ? parent.#rules : NO_RULES) {
    this.#parent = parent;
    this.#rules = rules;
  }

  /** `key` is the value's name in a Secret or a vault. Within a vault, that is the whole path, joined by `/`. */
  readonly add = (secret: string, key?: string): void => {
    if (/\{[{%#]/.test(secret)) this.#templates.set(secret, key);
    if (secret.length < MINIMUM_LENGTH || this.#added.has(secret)) return;
    const word = secret.trim();
    if (typeof key !== 'string' || !isPlainWord(word) || MAY_BE_CREDENTIAL.test(key)) {
      this.#added.add(secret);
      this.#waiting.add(secret);
      return;
    }
    this.#keysOfWords.set(word, (this.#keysOfWords.get(word) ?? new Set<string>()).add(key.replace(/^.*\//, '')));
    this.#wordIndex.add(word);
    this.#index.add(Buffer.from(secret).toString('base64'));
  };

  /** Every text and number in a value. */
  addAll(value: Value, key?: string): void {
    if (isList(value)) for (const item of value) this.addAll(item, key);
    else if (isDict(value)) for (const [name, item] of value) this.addAll(item, `${key ?? ''}/${str(name)}`);
    else if (typeof value === 'string' || isInt(value)) this.add(str(value), key);
  }

  /** What a secret template gives is secret too. */
  addRendered(template: string, value: Value): void {
    const templates = (this.#parent ?? this).#templates;
    if (templates.has(template)) this.addAll(value, templates.get(template));
  }

  /** Adds what the rules find in a value, and in `depth` levels of its members. */
  addFoundIn(value: Value, depth = 0): void {
    if (
      typeof value === 'string'
        ? this.#manifests.size > 0 && this.#manifests.has(value)
        : !isList(value) && !isDict(value)
    )
      return;
    const found = this.#rules.secretsIn(value);
    for (const [secret, key] of found) this.add(secret, key);
    if (typeof value === 'string' && found.length > 0) this.#manifests.add(value);
    if (depth > 0 && (isList(value) || isDict(value)))
      for (const item of value.values()) this.addFoundIn(item, depth - 1);
  }

  /** The same for a file that is about to be quoted. True if it holds any. */
  addFoundInSource(source: Source): boolean {
    if (!this.#sources.has(source)) this.addFoundIn(source.text);
    this.#sources.add(source);
    return this.#manifests.has(source.text);
  }

  get isEmpty(): boolean {
    return this.#added.size + this.#keysOfWords.size === 0 && (this.#parent?.isEmpty ?? true);
  }

  /** True of a plain word that is secret under this key or, if none is given, under any. */
  isSecretWord(text: string, key?: string): boolean {
    const keys = text.length < LONG_TEXT && this.#keysOfWords.size > 0 ? this.#keysOfWords.get(text.trim()) : undefined;
    return (keys && (key === undefined || keys.has(key))) || (this.#parent?.isSecretWord(text, key) ?? false);
  }

  /** `replace` gets each stretch of secret text. */
  mask(text: string, replace: (secret: string) => string = () => MASK): string {
    if (text.length < MINIMUM_LENGTH || this.isEmpty) return text;
    // A list of Secrets is mostly this, and then needs no search.
    if (text.length > LONG_TEXT && this.#added.has(Buffer.from(text, 'base64').toString())) return replace(text);
    const spans = searchDecoded(text, (decoded) => this.#search(decoded));
    let masked = '';
    let shownFrom = 0;
    for (const [start, end] of merged(spans.filter((span) => !this.#isInModuleName(text, span)))) {
      masked += text.slice(shownFrom, start) + replace(text.slice(start, end));
      shownFrom = end;
    }
    return masked + text.slice(shownFrom);
  }

  #search(text: string): Span[] {
    if (this.#waiting.size > 0) this.#indexWaiting();
    let found = this.#index.search(text);
    if (!this.#unfoldedIndex.isEmpty) {
      found = found.concat(searchUnfolded(text, (unfolded) => this.#unfoldedIndex.search(unfolded)));
    }
    if (!this.#wordIndex.isEmpty) {
      found = found.concat(this.#wordIndex.search(text).filter((span) => this.#isUnderItsKey(text, span)));
    }
    const inherited = this.#parent ? this.#parent.#search(text) : [];
    return found.length === 0 ? inherited : found.concat(inherited);
  }

  #indexWaiting(): void {
    for (const secret of this.#waiting) {
      for (const part of [secret, ...secretFieldsOf(secret)]) {
        for (const spelling of spellingsOf(part)) this.#index.add(spelling);
        for (const spelling of unfoldedSpellingsOf(part)) this.#unfoldedIndex.add(spelling);
      }
    }
    this.#waiting.clear();
  }

  #isUnderItsKey(text: string, [start, end]: Span): boolean {
    const key = /([\w.-]+)["']?[ \t]*(?:=|:[ \t"'])[ \t"']*$/.exec(text.slice(Math.max(0, start - 100), start))?.[1];
    return key !== undefined && !/[\w.:/-]/.test(text.charAt(end)) && this.isSecretWord(text.slice(start, end), key);
  }

  /** A mask there would only point the secret out. A short name counts where it is a key, or stands in backquotes. */
  #isInModuleName(text: string, [start, end]: Span): boolean {
    if (end - start > 100) return false;
    const [before, after] = [text.slice(Math.max(0, start - 100), start), text.slice(end, end + 100)];
    const [head, tail] = [/[\w.]*$/.exec(before)?.[0] ?? '', /^(?:\.?\w)*/.exec(after)?.[0] ?? ''];
    const name = head + text.slice(start, end) + tail;
    return this.#rules.isModuleName(name) && (name.includes('.') || /^(?:`|:(?:\s|$))/.test(after.slice(tail.length)));
  }
}

/** A document's credentials, and what looks random. The other fields of a manifest or a kubeconfig are names. */
function secretFieldsOf(secret: string): string[] {
  const hasNames = /\bapiVersion"?:/.test(secret);
  const isSecret = ([value, key]: Field) =>
    isCredentialKey(key) || /(?:pass|pwd?|secret|auth)$/i.test(key) || (!hasNames && !isReadable(value));
  return fieldsOf(secret).flatMap((field) => (isSecret(field) && !field[0].includes('{{') ? field[0] : []));
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const [start, end] of spans.sort(([one], [other]) => one - other)) {
    const last = apart.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else apart.push([start, end]);
  }
  return apart;
}

/** A value that is known to be secret stays so wherever it is, if its key so much as hints at a credential. */
const MAY_BE_CREDENTIAL = /^$|pass|pw|secret|token|key|auth|cred|cookie|private|pin|salt|seed|otp|phrase/i;

/** Such as `adminPassword`, `client_secret` and `X-Api-Key`, but not `existingSecret` or `secretName`, which are names. */
const CREDENTIAL_KEY =
  /(?:pass(?:word|wd|phrase)|token|authorization|cookie|^secret|(?:client|shared)[-_]?secret|(?:api|access|secret|private|license|client)[-_]?key(?:-data)?)$/i;

export const isCredentialKey = (key: string): boolean => CREDENTIAL_KEY.test(key);

/** The texts and numbers that lie, at any depth, under a key that `isSecret`, each with the rest of the way to it. */
export function fieldsUnder(value: Value, isSecret: (key: string) => boolean, path?: string): Field[] {
  if (isList(value)) return value.flatMap((item) => fieldsUnder(item, isSecret, path));
  if (!isDict(value))
    return path !== undefined && (typeof value === 'string' || isInt(value)) ? [[str(value), path]] : [];
  const pathTo = (key: string) => (path !== undefined ? `${path}/${key}` : isSecret(key) ? '' : undefined);
  return [...value].flatMap(([key, item]) => fieldsUnder(item, isSecret, pathTo(str(key))));
}

export const secretsUnder = (value: Value, isSecret: (key: string) => boolean): string[] =>
  fieldsUnder(value, isSecret).map(([secret]) => secret);
