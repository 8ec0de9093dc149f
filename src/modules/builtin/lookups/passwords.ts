// The lookups that make random text: `password` and `random_string`.

import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expandPath } from '../../../data/files.ts';
import { type MaybePromise, mapInOrder } from '../../../data/maybe.ts';
import { ScalarNode } from '../../../data/node.ts';
import { Origin } from '../../../data/origin.ts';
import { str } from '../../../data/python.ts';
import { isList, type Value } from '../../../data/value.ts';
import type { Lookup, TaskContext } from '../../../engine/module.ts';
import { realPath, siblingOf, statOf } from '../../../system/files.ts';
import { type Bound, param } from '../../../template/python/arguments.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { refuse } from '../../../template/python/errors.ts';
import { Random } from '../../../template/python/random.ts';
import { checkLength, defineLookup, knownOptions, option, splitTerm, textsOf } from '../../lookup.ts';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const DIGITS = '0123456789';
const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const WHITESPACE = ' \t\n\r\v\f';

/** The names of Python's `string` module. */
const ALPHABETS = new Map([
  ['ascii_letters', LOWER + UPPER],
  ['ascii_lowercase', LOWER],
  ['ascii_uppercase', UPPER],
  ['digits', DIGITS],
  ['hexdigits', `${DIGITS}abcdefABCDEF`],
  ['octdigits', '01234567'],
  ['printable', DIGITS + LOWER + UPPER + PUNCTUATION + WHITESPACE],
  ['punctuation', PUNCTUATION],
  ['whitespace', WHITESPACE],
]);

function randomCharacters(length: number, alphabet: string, random: Random): string[] {
  const characters = [...alphabet];
  if (length > 0 && characters.length === 0) refuse('there are no characters to choose from');
  checkLength(length);
  return Array.from({ length }, () => characters[random.index(characters.length)] ?? '');
}

const PASSWORD_OPTIONS = {
  length: option.integer(20),
  chars: param.value(['ascii_letters', 'digits', '.,:-_']),
  seed: option.text,
  encrypt: (value: Value | undefined, name: string) =>
    value ? param.choice('sha512_crypt', 'sha256_crypt')(value, name) : undefined,
};

type PasswordOptions = Bound<typeof PASSWORD_OPTIONS>;

const password: Lookup = {
  names: ['ansible.builtin.password'],
  run: (terms, keywords, context) =>
    mapInOrder(textsOf(terms), (term) => {
      const [name, options] = splitTerm(term, PASSWORD_OPTIONS, knownOptions(PASSWORD_OPTIONS, keywords, context));
      const path = resolve(context.directory, expandPath(name.trim(), context.environment));
      const stored = path !== '/dev/null' && statOf(path) ? readPasswordFile(path, context) : undefined;
      const secret = stored?.secret ?? generate(options);
      const salt =
        stored?.salt ??
        (options.encrypt && randomCharacters(16, `${LOWER}${UPPER}${DIGITS}./`, new Random(null)).join(''));
      context.addSecret(secret);
      if (path !== '/dev/null' && (!stored || salt !== stored.salt))
        writePasswordFile(path, salt ? `${secret} salt=${salt}` : secret);
      return options.encrypt && salt ? hashed(secret, options.encrypt, salt, context) : secret;
    }),
};

function generate({ length, chars, seed }: PasswordOptions): string {
  // In text, commas separate the names, and two together stand for a comma.
  const names = isList(chars) ? chars.map(str) : [str(chars).includes(',,') ? ',' : '', ...str(chars).split(',')];
  const alphabet = names.map((name) => ALPHABETS.get(name) ?? name).join('');
  return randomCharacters(length, alphabet.replace(/["']/g, ''), new Random(seed ?? null)).join('');
}

function readPasswordFile(path: string, context: TaskContext): { secret: string; salt: string | undefined } {
  const text = bytesToText(context.readFile(path)).trimEnd();
  const [, secret = text, salt] = /^(.*) salt=(\S+)(?: ident=\S+)?$/s.exec(text) ?? [];
  return { secret, salt };
}

function writePasswordFile(path: string, line: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const target = realPath(path);
  const draft = siblingOf(target);
  writeFileSync(draft, textToBytes(`${line}\n`), { flag: 'wx', mode: 0o600 });
  renameSync(draft, target);
}

function hashed(secret: string, scheme: string, salt: string, { templar }: TaskContext): MaybePromise<Value> {
  const text = 'secret | ansible.builtin.password_hash(scheme, salt)';
  const expression = new ScalarNode(text, new Origin({ name: '<password lookup>', text }));
  return templar.with(new Map(Object.entries({ secret, scheme, salt }))).evaluate(expression);
}

const randomString = defineLookup(
  ['community.general.random_string'],
  {
    length: option.integer(8),
    upper: option.flag(true),
    lower: option.flag(true),
    numbers: option.flag(true),
    special: option.flag(true),
    min_upper: option.integer(0),
    min_lower: option.integer(0),
    min_numeric: option.integer(0),
    min_special: option.integer(0),
    override_special: option.text,
    override_all: option.text,
    ignore_similar_chars: option.flag(false),
    similar_chars: param.text('il1LoO0'),
    base64: option.flag(false),
    seed: option.text,
  },
  (_, options, context) => {
    const unwanted = options.ignore_similar_chars ? options.similar_chars : '';
    const clear = (alphabet: string) => [...alphabet].filter((character) => !unwanted.includes(character)).join('');
    const upper = { alphabet: clear(UPPER), used: options.upper, least: options.min_upper };
    const lower = { alphabet: clear(LOWER), used: options.lower, least: options.min_lower };
    const digits = { alphabet: clear(DIGITS), used: options.numbers, least: options.min_numeric };
    const special = {
      alphabet: options.override_special || clear(PUNCTUATION),
      used: options.special,
      least: options.min_special,
    };
    // Both orders are Ansible's, so that a seed gives the same text.
    const all =
      options.override_all || [upper, lower, digits, special].map((kind) => (kind.used ? kind.alphabet : '')).join('');
    const random = new Random(options.seed ?? null);
    const kinds = options.override_all ? [] : [digits, lower, upper, special];
    const required = kinds.flatMap(({ least, alphabet }) => randomCharacters(least, alphabet, random));
    const characters = randomCharacters(options.length - required.length, all, random);
    if (options.seed !== undefined) characters.unshift(...required);
    else for (const character of required) characters.splice(random.index(characters.length + 1), 0, character);
    const text = characters.join('');
    context.addSecret(text);
    return [options.base64 ? Buffer.from(text).toString('base64') : text];
  },
);

export const passwordLookups = [password, randomString];
