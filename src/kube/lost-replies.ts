// Judges from the stored object whether a write whose reply was lost took effect.
import { isDeepStrictEqual } from 'node:util';
import { RunbookError } from '../data/errors.ts';
import { memberOf } from '../data/json-equality.ts';
import { applyJsonPatch, stepsOf } from '../data/json-patch.ts';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import { amountOf } from './quantity.ts';
import type { KubeObject } from './types.ts';

/** The server respells the quantities under these keys: `0.5` comes back as `500m`. */
const QUANTITIES = new Set(['limits', 'requests', 'hard']);

/** Whether what the server has could have come from what was sent, given that it adds defaults and drops zeros. */
function holds(stored: Json | undefined, sent: Json | undefined, isQuantity = false): boolean {
  if (sent === undefined || sent === null) return true;
  if (Array.isArray(sent)) {
    return sent.every((item) => Array.isArray(stored) && stored.some((each) => holds(each, item)));
  }
  if (!isJsonObject(sent)) {
    return stored === undefined ? !sent : stored === sent || (isQuantity && amountOf(stored) === amountOf(sent));
  }
  const fields = isJsonObject(stored) ? stored : {};
  return Object.entries(sent).every(([key, value]) => holds(fields[key], value, isQuantity || QUANTITIES.has(key)));
}

const encoded = (stringData: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, Buffer.from(`${text}`).toString('base64')]));

/** The part of a new object that the server keeps. */
export function createdContent(sent: KubeObject): JsonObject {
  const { metadata, status, stringData, ...content } = sent;
  const { labels, annotations, ownerReferences } = metadata;
  if (isJsonObject(stringData))
    content.data = { ...(isJsonObject(content.data) && content.data), ...encoded(stringData) };
  return { ...content, metadata: { labels, annotations, ownerReferences } };
}

/** Whether creating `sent` could have made `stored`. A false answer may only mean that the server respelled a value. */
export const couldBeCreatedFrom = (stored: KubeObject, sent: KubeObject): boolean =>
  holds(stored, createdContent(sent));

type Path = readonly string[];

function valueAt(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (step === undefined) return value;
  if (Array.isArray(value)) return valueAt(value.at(Number(step)), rest);
  return valueAt(memberOf(value, step), rest);
}

/** Undefined if the patch does not apply. */
function patchedLocally(before: Json, steps: readonly JsonObject[]): Json | undefined {
  try {
    return applyJsonPatch(before, steps);
  } catch (error) {
    if (error instanceof RunbookError) return undefined;
    throw error;
  }
}

/** Stricter than `holds`: what the patch removed must be gone, and a list must have the length that it left. */
function matches(found: Json | undefined, expected: Json | undefined): boolean {
  if (expected === undefined) return found === undefined;
  if (Array.isArray(expected) && expected.length !== (Array.isArray(found) ? found.length : 0)) return false;
  return holds(found, expected);
}

const pointerTo = (place: Path): string =>
  place.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/**
 * Whether the patch was applied, judged by the object before and after. The server respells values, so where they
 * differ from the expected ones, `changesNothing` is asked about a patch that would put those in.
 */
export async function patchOutcome(
  patch: readonly Json[],
  before: Json,
  after: Json,
  changesNothing: (patch: Json) => Promise<boolean>,
): Promise<'applied' | 'not-applied' | 'unknown'> {
  const steps = patch.filter(isJsonObject).filter(({ op }) => op !== 'test');
  // A change to an item shifts its neighbours, so the whole list is what it touches.
  const places = steps
    .flatMap(({ op, path, from }) => (op === 'move' ? [stepsOf(path), stepsOf(from)] : [stepsOf(path)]))
    .map((path) => (/^(-|-?\d+)$/.test(path.at(-1) ?? '') ? path.slice(0, -1) : path));
  if (places.every((place) => isDeepStrictEqual(valueAt(after, place), valueAt(before, place)))) return 'not-applied';
  const expected = patchedLocally(before, steps);
  if (expected === undefined) return 'unknown';
  const corrections = places
    .filter((place) => !matches(valueAt(after, place), valueAt(expected, place)))
    .map((place) => ({ op: 'add', path: pointerTo(place), value: valueAt(expected, place) }));
  if (corrections.length === 0) return 'applied';
  // What the patch removed is there again.
  if (corrections.some(({ value }) => value === undefined)) return 'unknown';
  return (await changesNothing(corrections)) ? 'applied' : 'unknown';
}
