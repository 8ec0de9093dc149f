// Writes src/resources/models again, from a sandbox's OpenAPI and from the commits that kinds/upstream.mjs pins.
// Clones are kept in the folder given. Its `crds` gets the CustomResourceDefinitions, for RUNBOOK_TEST_CRDS.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import yaml from 'js-yaml';
import { connect } from '../dist/index.js';
import { startSandbox } from '../dist/sandbox.js';
import { importSource } from './import-source.mjs';
import { KUBERNETES, PROJECTS } from './kinds/upstream.mjs';
import { root } from './schemas.mjs';

const folder = resolve(process.argv[2] ?? join(homedir(), '.cache/runbook/upstream'));
const { kindsOfDefinition, modelsSource, pascalCase, PublishedSchemas, Schema, servedKinds } = await importSource(
  'generator',
  ['generate/models', 'generate/sources', 'resources/openapi', 'resources/declaring/from-schema'],
);

/** In a schema that was made from Go, such a default is only the zero value, and the server still demands the field. */
const withoutZeroDefaults = (text) =>
  JSON.parse(text, (key, value) =>
    key === 'default' && /^(""|\{\}|0|false)$/.test(JSON.stringify(value)) ? undefined : value,
  );

const CLIENT_TYPES = new Set(
  readdirSync(join(root, 'node_modules/@kubernetes/client-node/dist/gen/models')).map((file) =>
    basename(file, '.d.ts'),
  ),
);

/** `io.k8s.api.apps.v1.ReplicaSet` is `V1ReplicaSet`. Where two groups have a name, the group comes first. */
function clientTypeOf(definition) {
  const [group, version, name] = definition.split('.').slice(-3).map(pascalCase);
  return [group + version + name, version + name].find((type) => CLIENT_TYPES.has(type));
}

async function readKubernetes(client) {
  const { gitVersion } = await client.request({ method: 'GET', path: '/version' });
  if (!gitVersion.startsWith(`v${KUBERNETES.version}.`)) throw new Error(`the sandbox has Kubernetes ${gitVersion}`);
  const published = new PublishedSchemas(client);
  const served = await servedKinds(client);
  const documents = await Promise.all(served.map(({ apiVersion }) => published.definitions(apiVersion)));
  const definitions = withoutZeroDefaults(JSON.stringify(Object.assign({}, ...documents)));
  const schemaOf = ($ref) => new Schema({ $ref }, definitions);
  const typed = Object.keys(definitions).filter(clientTypeOf).sort();
  const kinds = KUBERNETES.kinds.flatMap((kind) => served.filter((api) => api.kind === kind));
  const withSchema = async (api) => {
    // As `runbook generate` names a namesake. The core group keeps the plain name.
    const isSecond = api.group && kinds.some(({ kind, group }) => kind === api.kind && !group);
    const name = isSecond ? pascalCase(`${api.kind} ${api.group}`) : api.kind;
    return { ...api, name, schema: schemaOf((await published.of(api)).name) };
  };
  return {
    stock: new Map(typed.map((name) => [clientTypeOf(name), schemaOf(name)])),
    kinds: await Promise.all(kinds.map(withSchema)),
  };
}

function readFile({ repository, commit }, path) {
  const clone = join(folder, repository, commit);
  const git = (...args) =>
    execFileSync('git', args, { encoding: 'utf8', maxBuffer: 2 ** 26, stdio: ['ignore', 'pipe', 'inherit'] });
  if (!existsSync(join(clone, 'shallow'))) {
    git('init', '--quiet', '--bare', clone);
    git('-C', clone, 'fetch', '--quiet', '--depth=1', '--filter=blob:none', `https://github.com/${repository}`, commit);
  }
  return git('-C', clone, 'show', `${commit}:${path}`);
}

/** KubeVirt's operator puts its CustomResourceDefinitions together at run time, from a schema and these settings. */
function definitionAround(schema, { group, version, kind, subresources }) {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: version, served: true, storage: true, schema, subresources }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, names: { kind, plural }, scope: 'Namespaced', versions },
  };
}

function readKind(project, source) {
  const { path = source, key, definition, served } = source;
  const text = readFile(project, path);
  if (definition) {
    const schema = new Schema({ $ref: definition }, withoutZeroDefaults(text).definitions);
    return { ...served, apiVersion: `${served.group}/${served.version}`, name: served.kind, schema };
  }
  const document = yaml.load(key ? new RegExp(`"${key}": \`([^\`]*)\`,`).exec(text)[1] : text);
  const crd = served ? definitionAround(document, served) : document;
  writeFileSync(join(folder, 'crds', `${crd.metadata.name}.yaml`), yaml.dump(crd));
  const [stored] = kindsOfDefinition(crd);
  return { ...stored, name: stored.kind };
}

const write = (name, source) => writeFileSync(join(root, 'src/resources/models', `${name}.ts`), source);

const sandbox = await startSandbox({ onProgress: console.error });
const { stock, kinds } = await connect({ kubeconfig: sandbox.kubeconfig, env: {} })
  .then(readKubernetes)
  .finally(sandbox.stop);
write('kubernetes', modelsSource(kinds, stock, `the OpenAPI of Kubernetes ${KUBERNETES.version}`));

mkdirSync(join(folder, 'crds'), { recursive: true });
for (const [name, project] of Object.entries(PROJECTS)) {
  const all = [
    ...(project.kinds ?? []).map((source) => readKind(project, source)),
    ...(project.typesOnly ?? []).map((source) => ({ ...readKind(project, source), typesOnly: true })),
  ];
  write(name, modelsSource(all, stock, `${project.repository} at ${project.commit.slice(0, 12)}`));
}
console.log(`RUNBOOK_TEST_CRDS=${join(folder, 'crds')}`);
