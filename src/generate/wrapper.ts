// The source of one wrapper: a generated part between two marks, and a class after it that belongs to the user.
import { aliasOf, bodyOf, isReserved } from '../resources/declaring/from-schema.ts';
import type { KindSchema, Schema } from '../resources/openapi.ts';
import { docComment, indented, keyOf, membersOf, quoted } from './parameters.ts';

const BEGIN = '// runbook generate: begin';
const END = '// runbook generate: end';
const GENERATED_PART = new RegExp(`^${BEGIN} (\\S+)[^]*?^${END}`, 'm');

/** As kubectl names a kind, such as `Deployment.apps`. */
export const identityOf = ({ kind, group }: Pick<KindSchema, 'kind' | 'group'>): string =>
  group ? `${kind}.${group}` : kind;

/** The kind that a file was generated for. Undefined if it has no generated part. */
export const identityIn = (source: string): string | undefined => GENERATED_PART.exec(source)?.[1];

export function newWrapper(kind: KindSchema, className: string): string {
  const declaration = [...docComment(kind.schema), `export class ${className} extends generated {}`];
  return `${generatedPart(kind)}\n\n${declaration.join('\n')}\n`;
}

export function regenerated(source: string, kind: KindSchema): string {
  const lineEnd = source.includes('\r\n') ? '\r\n' : '\n';
  return source.replace(GENERATED_PART, () => generatedPart(kind).replaceAll('\n', lineEnd));
}

function generatedPart(definition: KindSchema): string {
  const { apiVersion, kind, namespaced, schema } = definition;
  const body = bodyOf(schema);
  const [spec, status] = [schema.fields.get('spec'), schema.fields.get('status')];
  // The parameters are the fields of `spec`, unless there is more to the object than that.
  const holder = spec && body.length === 1 && spec.fields.size > 0 ? spec : undefined;
  const fields = holder ? [...holder.fields] : body;
  const { preamble, parameters } = parametersOf(new Map(fields), holder ? 'spec' : undefined);
  const model = [
    holder ? 'spec: param.object(fields).required(),' : '...fields,',
    ...(status ? membersOf(schema, [['status', status]]) : []),
  ];
  const settings = [
    `apiVersion: ${quoted(apiVersion)},`,
    `kind: ${quoted(kind)},`,
    `namespaced: ${namespaced},`,
    ...(holder ? [] : ["parametersAt: 'root',"]),
    ...parameters,
    ...(status ? ["readiness: 'conventions',"] : []),
    'model: param.object({',
    ...indented(model),
    '}),',
  ];
  return [
    `${BEGIN} ${identityOf(definition)}`,
    '// Generating again replaces this part, and keeps the rest of the file.',
    "import { defineKind, param } from 'runbook/resources';",
    '',
    'const fields = {',
    ...indented(membersOf(holder ?? schema, fields)),
    '};',
    '',
    ...preamble,
    'const generated = defineKind({',
    ...indented(settings),
    '});',
    END,
  ].join('\n');
}

/** A field with the name of a common option, such as `spec.name`, becomes the parameter `specName`. */
function parametersOf(fields: ReadonlyMap<string, Schema>, parent: string | undefined) {
  const renamed = [...fields]
    .filter(([name]) => isReserved(name))
    .map(([name, field]) => ({
      name,
      field,
      alias: aliasOf(name, parent, fields),
      path: parent ? `${parent}.${name}` : name,
    }));
  if (renamed.length === 0) return { preamble: [], parameters: ['parameters: fields,'] };
  const taken = renamed.map(({ name, alias }) => `${keyOf(name)}: ${alias}`);
  const members = renamed.flatMap(({ field, alias, path }) => [
    ...docComment(field),
    `${alias}: ${alias}.at(${quoted(path)}),`,
  ]);
  return {
    preamble: [`const { ${taken.join(', ')}, ...otherFields } = fields;`, ''],
    parameters: ['parameters: {', ...indented(['...otherFields,', ...members]), '},'],
  };
}
