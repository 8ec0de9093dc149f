// docs/kinds.md is made from the kinds' declarations. With RUNBOOK_UPDATE_DOCS=1, this test writes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { snakeCase } from '../../src/modules/kubernetes/k8s-resource-params.ts';
import { Resource } from '../../src/resources/index.ts';
import { definitions } from '../../src/resources/registry.ts';
import { WRAPPERS } from './cases.ts';

const PAGE = new URL('../../docs/kinds.md', import.meta.url);

const INTRODUCTION = `# Kinds

These kinds have a wrapper, which [the library](resources.md), \`k8s_resource\` and [\`wait_for\`](waiting.md) share.
This page is generated from their declarations: \`RUNBOOK_UPDATE_DOCS=1 npm run jest -- kinds-page\`.

The manifests and states of the custom kinds were tested on a real API server with their upstream CRDs, by writing
\`status\`. None of their controllers was run, and no server that has ImageStream.

A capitalised name alone means that this condition is \`True\`.`;

const PARAMETERS = `## Parameters

Every kind also takes \`labels\`, \`annotations\` and \`ownerReferences\`. Names are given as the library spells them, and
then as \`params\` does if that differs. An asterisk marks a required one. A place is given where it is not the
parameter's own name; \`derived\` means that [the kind works it out](resources.md#particular-kinds).`;

const code = (text) => `\`${text}\``;
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

function summaryOf({ kind, apiVersion, namespaced, readiness: { ready, failed, stuck, followUp } = {} }) {
  const helpers = Object.getOwnPropertyNames(WRAPPERS[kind].prototype).filter(
    (name) => !(name in Resource.prototype) && name !== 'beforeCleanUp',
  );
  return [
    `[${kind}](#${kind.toLowerCase()})`,
    code(apiVersion) + (namespaced ? '' : ', cluster-scoped'),
    [ready?.when, followUp?.when].filter(Boolean).join('; then ') || 'it exists',
    [failed?.when, stuck && `${stuck.when} after ${stuck.after} s`].filter(Boolean).join('; '),
    helpers.map(code).join(', '),
  ];
}

function typeOf({ type, choices, items, fields, minimum, format }) {
  if (choices) return choices.map(code).join(' or ');
  if (fields)
    return code(
      `{${Object.entries(fields)
        .map(([name, { required }]) => name + (required ? '*' : ''))
        .join(', ')}}`,
    );
  if (items) return items.type === 'mapping' && !items.fields ? `${type} of mappings` : `${type} of ${typeOf(items)}`;
  return format?.description ?? type + (minimum === undefined ? '' : ` ≥ ${minimum}`);
}

function sectionOf({
  kind,
  parameters,
  rules = {},
  libraryOnly = [],
  parametersAt = 'spec',
  fixedName,
  defaultNamespace,
  readiness,
}) {
  const rows = Object.entries(parameters).map(([name, { schema }]) => {
    const value = typeof schema.default === 'function' ? schema.default({ name: 'NAME' }) : schema.default;
    const spellings = [...new Set([name, snakeCase(name)])].map(code).join(', ');
    return [
      spellings + (schema.required ? ' \\*' : '') + (libraryOnly.includes(name) ? ' (library only)' : ''),
      typeOf(schema),
      value === undefined ? '' : code(JSON.stringify(value)),
      schema.path === null ? 'derived' : schema.path ? code(schema.path) : '',
    ];
  });
  const notes = [
    parametersAt === 'root' && "parameters go at the manifest's root, not under `spec`",
    fixedName && `its name is always ${code(fixedName)}, and its namespace by default ${code(defaultNamespace)}`,
    readiness?.timeout && `a wait until it is ready lasts ${readiness.timeout} s by default`,
    ...Object.keys(rules),
  ];
  const list = notes.filter(Boolean).map((note) => `- ${note[0].toUpperCase()}${note.slice(1)}.`);
  const columns = [0, 1, 2, 3].filter((column) => rows.some((row) => row[column]));
  const used = (row) => columns.map((column) => row[column]);
  return [
    `### ${kind}`,
    table(used(['Parameter', 'Type', 'Default', 'Place']), rows.map(used)),
    list.join('\n'),
  ].filter(Boolean);
}

test('docs/kinds.md matches the declarations', () => {
  const kinds = definitions().toSorted((a, b) => a.kind.localeCompare(b.kind, 'en'));
  const summary = table(['Kind', 'Version', 'Ready', 'Failed', 'Helpers'], kinds.map(summaryOf));
  const page = `${[INTRODUCTION, summary, PARAMETERS, ...kinds.flatMap(sectionOf)].join('\n\n')}\n`;
  if (process.env.RUNBOOK_UPDATE_DOCS) writeFileSync(PAGE, page);
  expect(readFileSync(PAGE, 'utf8')).toBe(page);
});
