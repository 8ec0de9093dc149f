// Reads `schemas/`, with every `$ref` and `allOf` merged in, so that each schema stands alone.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

const JOINED_LISTS = ['required', 'x-exclusive', 'x-one-required'];
const JOINED_MAPS = ['properties', 'x-unsupported'];

function merge(base, extra) {
  const merged = { ...base, ...extra };
  for (const key of JOINED_LISTS) if (base[key] && extra[key]) merged[key] = [...base[key], ...extra[key]];
  for (const key of JOINED_MAPS) if (base[key] && extra[key]) merged[key] = { ...base[key], ...extra[key] };
  return merged;
}

function load(path, pointer = '') {
  const document = JSON.parse(readFileSync(path, 'utf8'));
  const steps = pointer.split('/').slice(1);
  return flatten(
    steps.reduce((schema, step) => schema[step], document),
    path,
  );
}

function flatten({ $schema, $defs, $ref, allOf = [], unevaluatedProperties, ...own }, path) {
  if (own.items) own.items = flatten(own.items, path);
  if (own.properties) {
    const options = Object.entries(own.properties).map(([name, option]) => [name, flatten(option, path)]);
    own.properties = Object.fromEntries(options);
  }
  if (unevaluatedProperties !== undefined) own.additionalProperties = unevaluatedProperties;
  const [file, pointer] = $ref?.split('#') ?? [];
  const referred = $ref ? load(file ? resolve(dirname(path), file) : path, pointer) : {};
  const shared = allOf.map((part) => flatten(part, path)).reduce(merge, {});
  const merged = [shared, referred, own].reduce(merge, {});
  // A schema's own options come first in the reference.
  return own.properties ? { ...merged, properties: { ...own.properties, ...merged.properties } } : merged;
}

export function readSchemas(folder, only = []) {
  return readdirSync(join(root, 'schemas', folder))
    .map((entry) => ({ name: basename(entry, '.json'), file: `schemas/${folder}/${entry}` }))
    .filter(({ name }) => only.length === 0 || only.includes(name))
    .map((schema) => ({ ...schema, definition: load(join(root, schema.file)) }));
}
