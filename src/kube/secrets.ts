// Finds the values in traffic that no output may show.
import { isUtf8 } from 'node:buffer';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import type { Access, Observer } from './types.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const textsOf = (value: Json | undefined): string[] =>
  (isJsonObject(value) ? Object.values(value) : [value]).flatMap((item) =>
    typeof item === 'string' || typeof item === 'number' || typeof item === 'bigint' ? String(item) : [],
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
function secretValues(body: Json): string[] {
  if (Array.isArray(body)) {
    return body.filter(isJsonObject).flatMap(({ path, value }) => {
      const [, field] = String(path).split('/');
      return secretValues(field === undefined ? (value ?? null) : { [field]: value });
    });
  }
  if (!isJsonObject(body)) return [];
  // A ServiceAccount's token comes with the name of its namespace, which is in every other line of a log.
  const isToken = body.type === 'kubernetes.io/service-account-token';
  const data = isToken && isJsonObject(body.data) ? body.data.token : body.data;
  return [...textsOf(data).map(decoded), ...textsOf(body.stringData), ...secretValues(lastApplied(body))];
}

/** The decoded values of a Secret or of those in a list, and the token of a TokenRequest. */
export function secretsIn(object: Json | undefined): string[] {
  if (!isJsonObject(object)) return [];
  const { kind, items, status } = object;
  if (kind === 'Secret') return secretValues(object);
  if (kind === 'TokenRequest') return isJsonObject(status) ? textsOf(status.token) : [];
  return Array.isArray(items) ? items.flatMap(kind === 'SecretList' ? secretValues : secretsIn) : [];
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

export function secretObserver(addSecret: (secret: string) => void): Observer {
  return {
    onCredential: addSecret,
    onSend(body, access) {
      if (isAboutSecrets(access)) for (const secret of secretValues(body)) addSecret(secret);
    },
    onObject(object) {
      for (const secret of secretsIn(object)) addSecret(secret);
    },
  };
}
