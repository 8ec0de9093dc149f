// RFC 6902, to predict what a patch does: in a preview, or after a lost reply. The server applies every real one.
import { RunbookError } from './errors.ts';
import { memberOf, sameJson } from './json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from './plain.ts';

type Edit = (parent: JsonObject | Json[], key: string) => Json;

export const stepsOf = (pointer: Json | undefined): string[] =>
  String(pointer)
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

function refuse(reason: string): never {
  throw new RunbookError('argument', `The JSON patch does not apply: ${reason}.`);
}

function child(parent: Json, key: string): Json {
  const found = Array.isArray(parent) ? parent.at(Number(key)) : memberOf(parent, key);
  return found === undefined ? refuse(`there is no \`${key}\``) : found;
}

/** A copy of `root` in which the parent of the path's last step is edited. */
function edited(root: Json, [key, ...rest]: readonly string[], edit: Edit): Json {
  if (key === undefined || (!Array.isArray(root) && !isJsonObject(root))) return refuse('a path leads nowhere');
  return rest.length === 0 ? edit(root, key) : replacing(edited(child(root, key), rest, edit))(root, key);
}

const adding =
  (value: Json): Edit =>
  (parent, key) => {
    if (!Array.isArray(parent)) return { ...parent, [key]: value };
    const at = key === '-' ? parent.length : Number(key);
    return at <= parent.length ? parent.toSpliced(at, 0, value) : refuse(`there is no \`${key}\``);
  };

const removing: Edit = (parent, key) => {
  child(parent, key);
  if (Array.isArray(parent)) return parent.toSpliced(Number(key), 1);
  return Object.fromEntries(Object.entries(parent).filter(([name]) => name !== key));
};

const replacing =
  (value: Json): Edit =>
  (parent, key) => {
    child(parent, key);
    return Array.isArray(parent) ? parent.with(Number(key), value) : { ...parent, [key]: value };
  };

function applyOperation(root: Json, { op, path, from, value = null }: JsonObject): Json {
  const [target, source] = [stepsOf(path), stepsOf(from)];
  if (op === 'add') return edited(root, target, adding(value));
  if (op === 'remove') return edited(root, target, removing);
  if (op === 'replace') return edited(root, target, replacing(value));
  if (op === 'copy') return edited(root, target, adding(source.reduce(child, root)));
  if (op === 'move') return edited(edited(root, source, removing), target, adding(source.reduce(child, root)));
  if (op !== 'test') return refuse(`\`${op}\` is not an operation`);
  return sameJson(target.reduce(child, root), value) ? root : refuse(`the test of ${path} failed`);
}

export const applyJsonPatch = (object: Json, operations: readonly JsonObject[]): Json =>
  operations.reduce<Json>(applyOperation, object);
