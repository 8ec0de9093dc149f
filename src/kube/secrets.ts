// Finds the values in traffic and in manifests that no output may show.
import { isUtf8 } from 'node:buffer';
import { RunbookError } from '../data/errors.ts';
import { whyUnprintable } from '../data/limits.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../data/plain.ts';
import { isDict, isList, type Value } from '../data/value.ts';
import { loadYamlDocuments } from '../data/yaml/read.ts';
import type { Access, Observer } from './types.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** By its kind, singular or plural, as a task may spell it. */
export const isSecretKind = (kind: string): boolean => /^secrets?$/i.test(kind);

const textsOf = (value: Json | undefined): string[] =>
  (isJsonObject(value) ? Object.values(value) : [value]).flatMap((item) =>
    typeof item === 'string' || typeof item === 'number' || typeof item === 'bigint' ? String(item) : [],
  );

/** The key is empty if the value has none. */
type SecretValue = readonly [value: string, key: string];

const entriesOf = (data: Json | undefined, decode = (text: string) => text): SecretValue[] =>
  Object.entries(isJsonObject(data) ? data : { '': data }).flatMap(([key, item]) =>
    isJsonObject(item) ? [] : textsOf(item).map((text): SecretValue => [decode(text), key]),
  );

/** Data that is not base64 was meant as text, and binary data can only ever be shown as base64. */
function decoded(data: string): string {
  const bytes = Buffer.from(data, 'base64');
  const isBase64 = bytes.toString('base64') === data.replace(/\s/g, '');
  return isBase64 && isUtf8(bytes) ? bytes.toString() : data;
}

function lastApplied({ metadata }: JsonObject): Json {
  const annotations = isJsonObject(metadata) ? metadata.annotations : undefined;
  const text = isJsonObject(annotations) ? annotations[LAST_APPLIED] : undefined;
  try {
    return typeof text === 'string' ? JSON.parse(text) : null;
  } catch {
    return null;
  }
}

/** The values of a Secret, or of a patch to one. The last-applied annotation may hold earlier ones. */
function secretValues(body: Json): SecretValue[] {
  if (Array.isArray(body)) {
    return body.filter(isJsonObject).flatMap(({ path, value }) => {
      const [, field, key] = String(path).split('/');
      return secretValues(
        field === undefined ? (value ?? null) : { [field]: key === undefined ? value : { [key]: value } },
      );
    });
  }
  if (!isJsonObject(body)) return [];
  // A ServiceAccount's token comes with the name of its namespace, which is in every other line of a log.
  const isToken = body.type === 'kubernetes.io/service-account-token';
  const data = isToken && isJsonObject(body.data) ? body.data.token : body.data;
  return [...entriesOf(data, decoded), ...entriesOf(body.stringData), ...secretValues(lastApplied(body))];
}

/** The decoded values of a Secret or of those in a list, and the token of a TokenRequest. */
export function secretsIn(object: Json | undefined): SecretValue[] {
  if (!isJsonObject(object)) return [];
  const { kind, items, status } = object;
  if (kind === 'Secret') return secretValues(object);
  if (kind === 'TokenRequest') return isJsonObject(status) ? entriesOf(status.token) : [];
  return Array.isArray(items) ? items.flatMap(kind === 'SecretList' ? secretValues : secretsIn) : [];
}

/** As YAML, JSON and Python spell it, even within a string of JSON. */
const SECRET_KIND = /\bkind\\?["']?\s*:\s*\\?["']?[Ss]ecret(?:List)?\b/;
const mentionsSecret = (value: Value): boolean =>
  typeof value === 'string' && value.includes('ecret') && SECRET_KIND.test(value);

/** The values of a Secret's manifest: as a mapping, in a text or its lines, or as `slurp` gives it. */
export function secretsInValue(value: Value): SecretValue[] {
  if (typeof value === 'string') return mentionsSecret(value) ? value.split(/^---.*$/m).flatMap(secretsInDocument) : [];
  if (isList(value)) {
    const isLines = value.some(mentionsSecret) && value.every((line) => typeof line === 'string');
    return isLines ? secretsInValue(value.join('\n')) : [];
  }
  if (!isDict(value)) return [];
  const [kind, content] = [value.get('kind'), value.get('content')];
  if (kind === 'Secret' || kind === 'SecretList') return whyUnprintable(value) ? [] : secretsIn(toJson(value));
  const isSlurped = typeof content === 'string' && value.get('encoding') === 'base64';
  return isSlurped ? secretsInValue(Buffer.from(content, 'base64').toString()) : [];
}

function secretsInDocument(text: string): SecretValue[] {
  if (!mentionsSecret(text)) return [];
  const [document = null] = parsed(text);
  const found = isDict(document) || isList(document) ? secretsWithin(document) : secretsByLayout(text);
  // The source of a template holds only the names of its secrets.
  return found.filter(([value]) => !/^\{\{.*\}\}$|^\{%.*%\}$/s.test(value));
}

function parsed(text: string): Value[] {
  try {
    return loadYamlDocuments(text);
  } catch (error) {
    if (error instanceof RunbookError) return [];
    throw error;
  }
}

const secretsWithin = (value: Value): SecretValue[] =>
  secretsInValue(value).concat(isDict(value) || isList(value) ? [...value.values()].flatMap(secretsWithin) : []);

/** `data` or `stringData`, with what follows in braces or on the lines that are indented further. */
const DATA =
  /\b(?:data|stringData)\\?["']?:\s*\{([^}]*)|^[-+]?([ \t]*)(?:data|stringData):.*((?:\r?\n[-+]?(?:\2[ \t].*|\t.*|(?=\r?\n)))*)/gm;
const FLOW_ENTRY = /([\w.-]+)\\?["']?:\s*(?:\\?"(.*?)\\?"(?=\s*(?:,|$))|'(.*?)'(?=\s*(?:,|$))|([^,\n]+))/gm;
const BLOCK_ENTRY = /^[-+]?\s*(?:([\w.-]+)["']?:[ \t]+)?["'*&!]?(.*?)["']?\r?$/gm;

/** For a manifest that does not parse: one with a mistake, or within a log, a message or the output of `diff`. */
function secretsByLayout(text: string): SecretValue[] {
  return Array.from(text.matchAll(DATA)).flatMap(([, flow, , block = '']) =>
    Array.from(
      flow === undefined ? block.matchAll(BLOCK_ENTRY) : flow.matchAll(FLOW_ENTRY),
      ([, key = '', ...values]): SecretValue => [decoded(values.join('').trim()), key],
    ),
  );
}

/** The credentials of every user in a kubeconfig, in use or not. */
export function credentialsIn({ users }: JsonObject): string[] {
  return (Array.isArray(users) ? users : []).flatMap((entry) => {
    const user = isJsonObject(entry) && isJsonObject(entry.user) ? entry.user : {};
    return [...textsOf(user.token), ...textsOf(user.password), ...textsOf(user['client-key-data']).map(decoded)];
  });
}

const isAboutSecrets = ({ target: { resource } }: Access): boolean =>
  resource.group === '' && resource.plural === 'secrets';

export function secretObserver(addSecret: (secret: string, key?: string) => void): Observer {
  return {
    onCredential: addSecret,
    onSend(body, access) {
      if (isAboutSecrets(access)) for (const secret of secretValues(body)) addSecret(...secret);
    },
    onObject(object) {
      for (const secret of secretsIn(object)) addSecret(...secret);
    },
  };
}
