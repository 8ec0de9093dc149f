import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';

type Path = readonly string[];

/** `a.b[0].c` and `a[dotted.key]`. */
const parsePath = (text: string): Path =>
  Array.from(text.matchAll(/\[([^\]]*)\]|[^.[]+/g), ([bare, bracketed]) => bracketed ?? bare);

/** A copy without these fields, and without any parent that their removal leaves empty. */
export function hideFields(object: JsonObject, fields: readonly string[] = []): JsonObject {
  return fields.length === 0 ? object : Object.fromEntries(visibleEntries(object, fields.map(parsePath)));
}

function visibleEntries(parent: JsonObject | Json[], paths: readonly Path[]): [string, Json][] {
  return Object.entries(parent).flatMap(([key, value]): [string, Json][] => {
    const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    const left = below.length === 0 ? value : whatIsLeft(value, below);
    return left === undefined ? [] : [[key, left]];
  });
}

function whatIsLeft(value: Json | undefined, paths: readonly Path[]): Json | undefined {
  if (paths.some((path) => path.length === 0)) return undefined;
  if (!Array.isArray(value) && !isJsonObject(value)) return value;
  const entries = visibleEntries(value, paths);
  if (entries.length === 0) return undefined;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
