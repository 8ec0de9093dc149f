// Whether a JSON patch was carried out, judged by the object before and after.
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { holds } from './holds.ts';

type Path = readonly string[];

const pathOf = (pointer: Json | undefined): Path =>
  String(pointer)
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

function valueAt(value: Json | undefined, [step, ...rest]: Path): Json | undefined {
  if (step === undefined) return value;
  if (Array.isArray(value)) return valueAt(value.at(Number(step)), rest);
  return isJsonObject(value) && Object.hasOwn(value, step) ? valueAt(value[step], rest) : undefined;
}

/** A copy with `value` at the path. In a list, it takes the place of `replaced` items. */
function edited(holder: Json | undefined, path: Path, replaced: 0 | 1, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const child = edited(valueAt(holder, [step]), rest, replaced, value);
  if (!Array.isArray(holder)) return { ...(isJsonObject(holder) && holder), [step]: child };
  const index = step === '-' ? holder.length : Number(step);
  return holder.toSpliced(index, rest.length > 0 ? 1 : replaced, ...(child === undefined ? [] : [child]));
}

function applyStep(document: Json | undefined, { op, path, from, value }: JsonObject): Json | undefined {
  if (op === 'add' || op === 'replace') return edited(document, pathOf(path), op === 'add' ? 0 : 1, value);
  if (op === 'remove') return edited(document, pathOf(path), 1, undefined);
  const source = op === 'move' ? edited(document, pathOf(from), 1, undefined) : document;
  return edited(source, pathOf(path), 0, valueAt(document, pathOf(from)));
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
    .flatMap(({ op, path, from }) => (op === 'move' ? [pathOf(path), pathOf(from)] : [pathOf(path)]))
    .map((path) => (/^(-|-?\d+)$/.test(path.at(-1) ?? '') ? path.slice(0, -1) : path));
  if (places.every((place) => isDeepStrictEqual(valueAt(after, place), valueAt(before, place)))) return 'not-applied';
  const expected = steps.reduce<Json | undefined>(applyStep, before);
  return places.every((place) => matches(valueAt(after, place), valueAt(expected, place))) ? 'applied' : 'unknown';
}
