// The parts that a filter can take out of a secret which is a document: JSON, YAML, INI, `NAME=value` or a URL.
import { unescape as decodeUrl } from 'node:querystring';
import { LIMITS } from '../../data/limits.ts';
import { isJsonObject } from '../../data/plain.ts';
import { PARTS_WITHIN } from './spellings.ts';

export type Field = readonly [value: string, key: string];

const ASSIGNMENT = /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:[ \t])[ \t]*(?=("[^"\n]*"|'[^'\n]*'|[^\n]{1,512}))/g;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;
const LOGIN = /^[^\s:]+:(?!\/\/)(\S+)$/;

export function fieldsOf(secret: string): Field[] {
  const json = parsed(secret);
  return json === undefined ? fieldsOfText(secret.slice(0, PARTS_WITHIN).trim()) : fieldsOfJson(json, '', 0);
}

function parsed(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function fieldsOfJson(json: unknown, key: string, depth: number): Field[] {
  if (depth > LIMITS.yamlDepth) return [];
  if (Array.isArray(json)) return json.flatMap((item) => fieldsOfJson(item, key, depth + 1));
  if (isJsonObject(json)) return Object.entries(json).flatMap(([name, item]) => fieldsOfJson(item, name, depth + 1));
  if (typeof json !== 'string') return typeof json === 'number' ? [[String(json), key]] : [];
  // A registry's `auth` is `user:password` in base64.
  const password = key === 'auth' ? LOGIN.exec(Buffer.from(json, 'base64').toString())?.[1] : undefined;
  return [[json, key], ...(password ? [[password, 'password'] as const] : fieldsOf(json))];
}

function fieldsOfText(text: string): Field[] {
  const assigned = Array.from(text.matchAll(ASSIGNMENT), ([, key = '', value = '']) =>
    // An unquoted value may take the rest of its line, or end as one in a query or a connection string does.
    (/^(["']).*\1$/.test(value) ? [value.slice(1, -1)] : [value, value.replace(/[\s&;].*/, '')]).map(
      (each): Field => [each.trim(), key],
    ),
  );
  const inUrls = Array.from(text.matchAll(URL_PASSWORD), ([, password = '']) =>
    [password, decodeUrl(password)].map((each): Field => [each, 'password']),
  );
  const login = LOGIN.exec(text)?.[1];
  return [...assigned.flat(), ...inUrls.flat(), ...(login ? [[login, ''] as const] : [])];
}

/** Words and numbers, as in a host's name or a setting. What is drawn at random does not look like this. */
export const isReadable = (text: string): boolean =>
  text.split(/[^A-Za-z\d]+/).every((word) => /^(?:[a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,6}|[A-Z]{1,5})\d{0,5}$/.test(word));
