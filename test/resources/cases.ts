// The cases of fixtures/, and the CRDs that the custom kinds need.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import * as resources from '../../src/resources/index.ts';
import { createObject, eventually, getObject, testClient, uniqueName } from '../support/cluster.ts';

export const WRAPPERS = { ...resources };

/** Matches the `apiVersion` of Kubernetes's own kinds. */
export const STOCK_VERSION = /^(\w+\/)?v\d$|^(?!gateway|snapshot).*\.k8s\.io\//;

export const readCases = (file) => yaml.load(readFileSync(new URL(`fixtures/${file}.yml`, import.meta.url), 'utf8'));

const customCases = readCases('custom-kinds');
export const cases = [...customCases, ...readCases('built-in-kinds')];

/** A case with names of its own. */
export function instantiate(given, namespace: string) {
  const { apiVersion, namespaced, fixedName } = WRAPPERS[given.kind].definition;
  const unique = fixedName ?? uniqueName('case');
  const text = JSON.stringify(given).replaceAll('NAMESPACE', namespace).replaceAll('NAME', unique);
  const { kind, params, at, dryRun, name = unique, ...rest } = JSON.parse(text);
  const whole = (body) => ({
    apiVersion,
    kind,
    ...body,
    metadata: { name, ...(namespaced && { namespace }), ...body.metadata },
  });
  const manifest = whole(rest.manifest ?? (at === 'root' ? params : { spec: params }));
  return { kind, name, params, dryRun, manifest, stored: rest.stored ? whole(rest.stored) : manifest };
}

/** Allows the fields that these values have, and no others. */
function schemaOf(values) {
  if (values.every(Array.isArray)) return { type: 'array', items: schemaOf(values.flat()) };
  const keys = values.flatMap((value) => (typeof value === 'object' ? Object.keys(value) : []));
  if (keys.length === 0) return { 'x-kubernetes-preserve-unknown-fields': true };
  if (keys.some((key) => key.includes('/'))) return { type: 'object', additionalProperties: { type: 'string' } };
  const propertyOf = (key) => [key, schemaOf(values.filter((value) => key in value).map((value) => value[key]))];
  return { type: 'object', properties: Object.fromEntries(keys.map(propertyOf)) };
}

export function smallCrd({ apiVersion, kind, namespaced }, { specs = [{}], status = true, isOpen = false } = {}) {
  const [group, name] = apiVersion.split('/');
  const plural = kind
    .toLowerCase()
    .replace(/(?<!a)y$/, 'ie')
    .replace(/s?$/, 's');
  const contents = isOpen ? schemaOf([{}]) : { properties: { spec: schemaOf(specs), status: schemaOf([{}]) } };
  const openAPIV3Schema = { type: 'object', ...contents };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    // The server asks for this annotation in the groups under k8s.io.
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for a test' } },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      versions: [
        { name, served: true, storage: true, schema: { openAPIV3Schema }, subresources: status ? { status: {} } : {} },
      ],
    },
  };
}

export async function installCrd(crd) {
  // Test files run side by side on one cluster, so another may have been first.
  await createObject(crd).catch((error) => expect(error).toMatchObject({ statusCode: 409 }));
  const { group, versions, names } = crd.spec;
  const client = await testClient();
  await eventually(() => client.findResource(`${group}/${versions.find(({ served }) => served).name}`, names.kind));
}

export function realCrds() {
  const folder = process.env.RUNBOOK_TEST_CRDS;
  if (!folder) return [];
  const files = readdirSync(folder).filter((file) => /\.ya?ml$/.test(file));
  return files.map((file) => yaml.load(readFileSync(join(folder, file), 'utf8')));
}

/** The real ones if RUNBOOK_TEST_CRDS names their folder. Otherwise small ones, with the fields that the cases expect. */
export async function installCustomKinds() {
  const own = [...new Set(customCases.map(({ kind }) => kind))].map((kind) => {
    const specs = customCases.filter((one) => one.kind === kind).map((one) => one.manifest?.spec ?? one.params);
    return smallCrd(WRAPPERS[kind].definition, { specs, status: !['DataSource', 'DataImportCron'].includes(kind) });
  });
  const companions = ['NodeNetworkConfigurationEnactment', 'NodeNetworkState'].map((kind) =>
    smallCrd({ apiVersion: 'nmstate.io/v1beta1', kind, namespaced: false }),
  );
  const real = new Map(realCrds().map((crd) => [crd.metadata.name, crd]));
  await Promise.all([...own, ...companions].map((crd) => installCrd(real.get(crd.metadata.name) ?? crd)));
}

/** Pods are refused until their namespace has its account. */
export const untilAccountExists = (namespace: string) =>
  eventually(() => getObject('v1', 'ServiceAccount', 'default', namespace));

/** A wrapper of this kind with a name of its own, and the parameters of the kind's first case unless others are given. */
export async function wrapperOf(kind: string, namespace: string, params?: object) {
  const first = instantiate(
    cases.find((one) => one.kind === kind),
    namespace,
  );
  return new WRAPPERS[kind]({ name: first.name, namespace, client: await testClient(), ...(params ?? first.params) });
}

export const conditions = (...entries: string[]) =>
  entries.map((entry) => {
    const [type, status = 'True', reason = 'Testing', message = `about ${type}`] = entry.split('|');
    return { type, status, reason, message, lastTransitionTime: '2030-01-01T00:00:00Z' };
  });

/** A status whose conditions are about this generation. */
export const at = (observedGeneration, ...entries: string[]) => ({
  conditions: conditions(...entries).map((one) => ({ ...one, observedGeneration })),
});

/** Plays the controller. */
export async function writeStatus(wrapper, status) {
  const { subresources } = await (await testClient()).findResource(wrapper.apiVersion, wrapper.kind);
  const subresource = subresources.includes('status') ? 'status' : undefined;
  return wrapper.patch('merge', { status }, { subresource, fieldValidation: 'Strict' });
}

/** Starts a wait, and resolves once that has looked and found that it must go on. */
export function begun(start): Promise<{ result: Promise<unknown> }> {
  return new Promise((resolve, reject) => {
    const result = start({ timeout: 30, onProgress: () => resolve({ result }) });
    result.then(() => reject(new Error('the wait ended at its first look')), reject);
  });
}
