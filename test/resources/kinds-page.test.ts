// docs/kinds.md is made from the kinds' declarations. With RUNBOOK_UPDATE_DOCS=1, this test writes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { snakeCase } from '../../src/modules/kubernetes/k8s-resource-params.ts';
import { Resource } from '../../src/resources/index.ts';
import { definitions } from '../../src/resources/registry.ts';
import { STOCK_VERSION, WRAPPERS } from './cases.ts';

const PAGE = new URL('../../docs/kinds.md', import.meta.url);

const INTRODUCTION = `# Kinds

This page lists the ${definitions().length} kinds that have [a wrapper](resources.md), with their readiness rules and parameters. The
library, \`k8s_resource\` and [\`wait_for\`](waiting.md) all use these wrappers.

<!-- Generated from the kinds' declarations by \`RUNBOOK_UPDATE_DOCS=1 npm run jest -- kinds-page\`. -->

The custom kinds were tested on a real API server with their upstream CRDs, but without their controllers: the tests
write \`status\` themselves. ImageStream and Project were not tested on a server that serves them.

In the tables:

- A capitalised name on its own, such as Available, means that the condition of that type is \`True\`.
- "Phase" means \`status.phase\`.
- "Still … after 120 s" means that the state is a failure only once the wait has lasted that long.
- Helpers are extra methods of the kind's class in the library.
- A dagger (†) marks a cluster-scoped kind.`;

const PARAMETERS = `## Parameters

A kind's parameters are the fields of its \`spec\`, as \`kubectl explain\` lists them. If it has no \`spec\`, they are its
top-level fields. Every kind also takes \`labels\`, \`annotations\` and \`ownerReferences\`. A field is renamed if its name
clashes with one of the wrapper's own options: a Subscription's \`spec.name\` is \`specName\`, and a ClusterServiceVersion
has \`specLabels\` and \`specAnnotations\`.

The kinds below also have shorthand parameters, defaults or validation rules. In their tables:

- If a parameter has two names, the first is for the library and the second is for \`params\` in \`k8s_resource\`.
- An asterisk marks a required parameter or field.
- "Manifest path" shows where the value goes, if that is not the field of the same name. "Derived" means that the
  wrapper builds other fields from it, as [Particular kinds](resources.md#particular-kinds) describes.`;

/** A kind is under the first heading that matches its `apiVersion`. */
const HEADINGS = {
  Kubernetes: STOCK_VERSION,
  OpenShift: /openshift\.io/,
  'Operator Lifecycle Manager': /^operators\./,
  'KubeVirt and Forklift': /kubevirt|forklift/,
  Others: /./,
};

const code = (text) => `\`${text}\``;
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

const hasOwnParameters = ({ takesPartialParameters: isGenerated, parameters, rules }) =>
  !isGenerated &&
  (rules || Object.values(parameters).some(({ schema }) => 'path' in schema || 'default' in schema || schema.encode));

function nameOf([name, { definition }]) {
  return (
    (hasOwnParameters(definition) ? `[${name}](#${name.toLowerCase()})` : name) + (definition.namespaced ? '' : '†')
  );
}

function summaryOf([name, Wrapper]) {
  const {
    apiVersion,
    readiness: { ready, failed, stuck, followUp },
  } = Wrapper.definition;
  const helpers = Object.getOwnPropertyNames(Wrapper.prototype).filter(
    (member) => !(member in Resource.prototype) && member !== 'beforeCleanUp',
  );
  return [
    nameOf([name, Wrapper]),
    code(apiVersion),
    [ready?.when, followUp?.when].filter(Boolean).join('; then '),
    [failed?.when, stuck && `${stuck.when} after ${stuck.after} s`].filter(Boolean).join('; '),
    helpers.map(code).join(', '),
  ];
}

function overviewOf(heading, wrappers) {
  const ruled = wrappers.filter(([, { definition }]) => definition.readiness);
  const plain = wrappers.filter((one) => !ruled.includes(one)).map(nameOf);
  return [
    `## ${heading}`,
    table(['Kind', 'API version', 'Ready when', 'Failed when', 'Helpers'], ruled.map(summaryOf)),
    ...(plain.length > 0 ? [`These kinds are ready as soon as they exist: ${plain.join(', ')}.`] : []),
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
    parametersAt === 'root' && 'parameters go at the top level of the manifest, not under `spec`',
    fixedName && `its name is always ${code(fixedName)}, and its namespace defaults to ${code(defaultNamespace)}`,
    readiness?.timeout && `the default timeout for becoming ready is ${readiness.timeout} s`,
    ...Object.keys(rules),
  ];
  const list = notes.filter(Boolean).map((note) => `- ${note[0].toUpperCase()}${note.slice(1)}.`);
  const columns = [0, 1, 2, 3].filter((column) => rows.some((row) => row[column]));
  const used = (row) => columns.map((column) => row[column]);
  return [
    `### ${kind}`,
    table(used(['Parameter', 'Type', 'Default', 'Manifest path']), rows.map(used)),
    list.join('\n'),
  ].filter(Boolean);
}

test('the README has the number of kinds', () => {
  expect(readFileSync(new URL('../../README.md', import.meta.url), 'utf8')).toContain(`${definitions().length} kinds`);
});

test('docs/kinds.md matches the declarations', () => {
  const wrappers = Object.entries(WRAPPERS)
    .filter(([, { definition }]) => definition)
    .sort(([a], [b]) => a.localeCompare(b, 'en'));
  const headingOf = ([, { definition }]) =>
    Object.keys(HEADINGS).find((one) => HEADINGS[one].test(definition.apiVersion));
  const overviews = Object.keys(HEADINGS).flatMap((heading) =>
    overviewOf(
      heading,
      wrappers.filter((one) => headingOf(one) === heading),
    ),
  );
  const sections = wrappers
    .map(([, { definition }]) => definition)
    .filter(hasOwnParameters)
    .flatMap(sectionOf);
  const page = `${[INTRODUCTION, ...overviews, PARAMETERS, ...sections].join('\n\n')}\n`;
  if (process.env.RUNBOOK_UPDATE_DOCS) writeFileSync(PAGE, page);
  expect(readFileSync(PAGE, 'utf8')).toBe(page);
});
