// From a schema to the source of `param` declarations. A schema's text enters it as a string literal or a comment only.
import type { Schema } from '../resources/openapi.ts';

const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;
const WIDTH = 100;
/** The default type argument is not exported, so a project that emits declarations could not name it. */
const ANY_MAPPING = 'param.model<Record<string, unknown>>()';

export function quoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'");
  return `'${escaped.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`)}'`;
}

export function keyOf(name: string): string {
  if (name === '__proto__') return `[${quoted(name)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quoted(name);
}

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const withBigIntegers = (_: string, value: unknown): unknown => (typeof value === 'bigint' ? String(value) : value);

const wrapped = (line: string): string[] =>
  line.match(new RegExp(`\\s*\\S.{0,${WIDTH}}(?=\\s|$)|\\s*\\S+`, 'g')) ?? [''];

/** The text can neither end the comment nor start a tag, such as `@ts-ignore` or `@internal`. */
export function docComment({ keywords: { description, default: fallback } }: Schema): string[] {
  const parts = [
    description,
    fallback === undefined ? '' : `The server's default is ${JSON.stringify(fallback, withBigIntegers)}.`,
  ];
  const lines = parts
    .flatMap((part) => (typeof part === 'string' && part.trim() ? part.trim().split(LINE_BREAK) : []))
    .map((line) =>
      line
        .replace(/[\p{Cc}\p{Cf}]/gu, ' ')
        .replaceAll('*/', '*\\/')
        .replace(/(?<!\w)@/g, '\\@'),
    )
    .flatMap((line) => wrapped(line).map((piece, index) => (index === 0 ? piece : piece.trimStart())));
  if (lines.length <= 1) return lines.map((line) => `/** ${line} */`);
  return ['/**', ...lines.map((line) => ` * ${line}`.trimEnd()), ' */'];
}

/** Lines of an object literal's members. `above` names the definitions that are being written already. */
export function membersOf(schema: Schema, fields: Iterable<[string, Schema]>, above: readonly string[] = []): string[] {
  return [...fields].flatMap(([name, field]) => {
    const lines = declarationOf(field, above) ?? [ANY_MAPPING];
    return [...docComment(field), ...around(`${keyOf(name)}: `, lines, schema.requires(name) ? '.required(),' : ',')];
  });
}

const around = (before: string, lines: readonly string[], after: string): string[] =>
  `${before}${lines.join('\n')}${after}`.split('\n');

/** No parameter takes every kind of value. */
function isUntyped(schema: Schema): boolean {
  const { types } = schema;
  return types.length === 0 || (types[0] === 'array' && isUntyped(schema.items));
}

function declarationOf(schema: Schema, outer: readonly string[]): string[] | undefined {
  const { types, name, choices = [], keywords } = schema;
  if (isUntyped(schema)) return undefined;
  if (types.length > 1) return ['param.intOrString()'];
  const above = name ? [...outer, name] : outer;
  if (types[0] === 'array') return around('param.list(', declarationOf(schema.items, above) ?? [], ')');
  if (types[0] === 'object') return name && outer.includes(name) ? [ANY_MAPPING] : mappingOf(schema, above);
  if (types[0] === 'boolean') return ['param.boolean()'];
  const literals = choices.flatMap((choice) =>
    typeof choice === 'string' ? quoted(choice) : typeof choice === 'number' ? String(choice) : [],
  );
  if (literals.length > 0) return [`param.oneOf(${literals.join(', ')})`];
  if (types[0] !== 'integer' && types[0] !== 'number') return ['param.string()'];
  return [`param.${types[0]}()${typeof keywords.minimum === 'number' ? `.min(${keywords.minimum})` : ''}`];
}

function mappingOf(schema: Schema, above: readonly string[]): string[] {
  const { fields, otherFields } = schema;
  // A field that may hold anything is let through as one that is not listed.
  const typed = [...fields].filter(([, field]) => !isUntyped(field));
  if (typed.length === 0) {
    const values = fields.size === 0 && otherFields ? declarationOf(otherFields, above) : undefined;
    return values ? around('param.map(', values, ')') : [ANY_MAPPING];
  }
  const maker = otherFields || typed.length < fields.size ? 'openObject' : 'object';
  return [`param.${maker}({`, ...indented(membersOf(schema, typed, above)), '})'];
}
