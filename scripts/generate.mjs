// Turns each schema into a TypeScript file with its argument type and its precompiled ajv validator.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { readSchemas, root } from './schemas.mjs';

const SIMPLE_TYPES = { string: 'string', boolean: 'boolean', integer: 'number', number: 'number' };

function typeOf(schema) {
  if (schema['x-unrendered']) return 'SourceNode';
  if (schema.enum) return schema.enum.map((choice) => JSON.stringify(choice)).join(' | ');
  if (!schema.type) return 'Value';
  const forms = [schema.type].flat().map((type) => {
    if (type === 'array') return `readonly (${typeOf(schema.items ?? {})})[]`;
    if (type === 'object') return schema.properties ? objectType(schema) : 'Dict';
    return SIMPLE_TYPES[type];
  });
  return forms.join(' | ');
}

function objectType({ properties, required = [], additionalProperties }) {
  const members = Object.entries(properties).map(([name, option]) => {
    const always = required.includes(name) || option.default !== undefined;
    return `readonly ${JSON.stringify(name)}${always ? '' : '?'}: ${typeOf(option)};`;
  });
  return `{ ${members.join(' ')} }${additionalProperties ? ' & { readonly [name: string]: Value }' : ''}`;
}

const withoutDescriptions = (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value);

function moduleSource({ file, definition }) {
  const ajv = new Ajv({
    allErrors: true,
    strict: false,
    unicode: false,
    logger: false,
    code: { source: true, esm: true },
  });
  const compact = JSON.stringify(definition, withoutDescriptions);
  const validator = standaloneCode(ajv, ajv.compile(JSON.parse(compact)))
    .replace('export const validate =', 'const validate =')
    .replace(/export default \w+;/, '')
    .replaceAll('require("ajv/dist/runtime/equal").default', 'isDeepStrictEqual');
  return `// @ts-nocheck
// Generated from ${file} by \`npm run generate\`.
import { isDeepStrictEqual } from 'node:util';
import type { SourceNode } from '../../data/node.ts';
import type { Dict, Value } from '../../data/value.ts';
import type { CompiledSchema } from '../../engine/schema.ts';

export type Args = ${typeOf(definition)};
${validator}
export const schema: CompiledSchema<Args> = { definition: ${compact}, validate };
`;
}

const only = process.argv[1] === fileURLToPath(import.meta.url) ? process.argv.slice(2) : [];
for (const schema of readSchemas('modules', only)) {
  const path = join(root, 'src/modules/generated', `${schema.name}.ts`);
  const source = moduleSource(schema);
  mkdirSync(dirname(path), { recursive: true });
  if (!existsSync(path) || readFileSync(path, 'utf8') !== source) writeFileSync(path, source);
}
