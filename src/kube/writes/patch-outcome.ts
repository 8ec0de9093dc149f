// Whether a JSON patch was carried out, judged by the object before and after.
import { isDeepStrictEqual } from 'node:util';
import { RunbookError } from '../../data/errors.ts';
import { memberOf } from '../../data/json-equality.ts';
import { applyJsonPatch, stepsOf } from '../../data/json-patch.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { holds } from './holds.ts';

type Path = readonly string[];

function valueAt(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (step === undefined) return value;
  if (Array.isArray(value)) return valueAt(value.at(Number(step)), rest);
  return valueAt(memberOf(value, step), rest);
}

/** Undefined if the patch does not apply. */
function foreseen(before: Json, steps: readonly JsonObject[]): Json | undefined {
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

export function patchOutcome(patch: readonly Json[], before: Json, after: Json): 'applied' | 'not-applied' | 'unknown' {
  const steps = patch.filter(isJsonObject).filter(({ op }) => op !== 'test');
  // A change to an item shifts its neighbours, so the whole list is what it touches.
  const places = steps
    .flatMap(({ op, path, from }) => (op === 'move' ? [stepsOf(path), stepsOf(from)] : [stepsOf(path)]))
    .map((path) => (/^(-|-?\d+)$/.test(path.at(-1) ?? '') ? path.slice(0, -1) : path));
  if (places.every((place) => isDeepStrictEqual(valueAt(after, place), valueAt(before, place)))) return 'not-applied';
  const expected = foreseen(before, steps);
  if (expected === undefined) return 'unknown';
  return places.every((place) => matches(valueAt(after, place), valueAt(expected, place))) ? 'applied' : 'unknown';
}
