import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import yaml from 'js-yaml';
import * as resources from '../../src/resources/index.ts';
import { definitions } from '../../src/resources/registry.ts';
import { cases, instantiate, WRAPPERS } from './cases.ts';

const { ConfigMap, CronJob, Resource, Secret, defineKind, param } = resources;
const here = { name: 'x', namespace: 'shop' };

function problemsOf(kind, params) {
  try {
    new WRAPPERS[kind]({ ...here, ...params }).toManifest();
    return [];
  } catch (error) {
    expect(error).toBeInstanceOf(resources.InvalidResourceError);
    return error.problems;
  }
}

test.each(cases)('$kind builds its manifest without a cluster ($#)', (given) => {
  const { kind, name, params, manifest } = instantiate(given, 'shop');
  const wrapper = new WRAPPERS[kind]({ name, namespace: 'shop', ...params });
  expect(wrapper.toManifest()).toStrictEqual(manifest);
  expect(yaml.load(wrapper.toYaml())).toEqual(manifest);
});

test('the cases set every hand-written parameter that a stock server takes in a new object', () => {
  const handWritten = definitions().filter(({ takesPartialParameters }) => !takesPartialParameters);
  const unset = handWritten.flatMap(({ kind, parameters }) =>
    Object.keys(parameters)
      .filter((name) => !cases.some((one) => one.kind === kind && name in one.params))
      .map((name) => `${kind}.${name}`),
  );
  expect(unset.sort()).toEqual([
    'CustomResourceDefinition.preserveUnknownFields',
    'Node.configSource',
    'Pod.ephemeralContainers',
    'Pod.hostnameOverride',
    'Pod.overhead',
    'Pod.runtimeClassName',
  ]);
});

const template = { name: 'reboot' };
const claim = { size: '1Gi', accessModes: ['ReadWriteOnce'] };
const cron = { schedule: '@daily', managedDataSource: 'a' };

test.each([
  ['CatalogSource', { sourceType: 'grpc' }, ['needs `image` or `address`']],
  ['CatalogSource', { sourceType: 'internal' }, ['needs `configMap`']],
  ['CatalogSource', { sourceType: 'git' }, ['`sourceType` must be one of grpc, configmap, internal']],
  ['ControllerRevision', { revision: -1, data: {} }, ['`revision` must be at least 0']],
  [
    'CronJob',
    { name: '', suspend: 'no' },
    ['`name` is required', '`schedule` is', '`jobTemplate` is', 'true or false'],
  ],
  ['ConfigMap', { data: { a: 1 }, labels: { b: true } }, ['`labels.b` must be a string', '`data.a` must be a string']],
  ['Endpoints', { ports: [{ port: 80 }] }, ['a subset needs']],
  ['Endpoints', { subsets: [{ addresses: [] }] }, ['a subset needs']],
  ['Endpoints', { subsets: [], ports: [] }, ['`subsets` excludes']],
  ['DataVolume', {}, ['`source` and `sourceRef`', '`size` is required', '`accessModes` must have exactly one']],
  ['DataVolume', { ...claim, source: { blank: {}, upload: {} } }, ['exactly one key']],
  [
    'DataVolume',
    { ...claim, source: { gcs: { url: 'a', certConfigMap: 'b' } } },
    ['`source.gcs.certConfigMap` is not'],
  ],
  ['DataVolume', { source: { blank: {} }, pvc: {}, storage: {} }, ['exclude each other']],
  ['DataVolume', { source: 'http', accessModes: 'ReadWriteOnce' }, ['a mapping', 'a list', '`size` is required']],
  ['DataSource', { source: {} }, ['exactly one of `pvc`']],
  ['DataImportCron', { ...cron, url: 'a', imageStream: 'b' }, ['exactly one of', 'needs `pullMethod`']],
  ['DataImportCron', { ...cron, template: {}, size: '1Gi' }, ['`template` excludes']],
  [
    'DataImportCron',
    { ...cron, url: 'a', garbageCollect: 'Always', importsToKeep: -1 },
    ['Outdated, Never', 'least 0'],
  ],
  ['Hook', { playbook: 'a', aap: { jobTemplateId: 1 } }, ['`playbook` needs `image`']],
  ['Hook', {}, ['exactly one of `image` and `aap`']],
  ['Migration', { plan: {} }, ['`plan.name` is required']],
  ['Migration', { plan: { name: '' }, cutover: '2030-01-31T12:00:00' }, ['must be a name', 'with its offset']],
  ['Migration', { plan: { name: 'a' }, cutover: new Date(Number.NaN) }, ['with its offset']],
  ['KubeDescheduler', { deschedulingIntervalSeconds: 0 }, ['the name `cluster`', 'at least 1']],
  [
    'KubeDescheduler',
    { name: undefined, profiles: ['CompactAndScale', 'LongLifecycle'] },
    ['CompactAndScale excludes'],
  ],
  ['KubeDescheduler', { name: undefined, profiles: ['LongLifecycle', 'LongLifecycle'] }, ['twice']],
  ['MachineSet', { replicas: 1.5 }, ['`clusterName` is required', 'an integer']],
  ['MachineConfigPool', { maxUnavailable: 'half' }, ['a percentage']],
  [
    'NodeHealthCheck',
    { minHealthy: 1, maxUnhealthy: 0 },
    ['`selector` is', '`minHealthy` and', '`remediationTemplate` and'],
  ],
  [
    'NodeHealthCheck',
    {
      selector: {},
      minHealthy: '51%',
      escalatingRemediations: ['59s', '5m'].map((timeout) => ({ remediationTemplate: template, order: 1, timeout })),
    },
    ['an order of its own', 'at least 60s'],
  ],
  [
    'NodeNetworkConfigurationPolicy',
    { nodeSelector: { matchLabels: {} } },
    ['`nodeSelector.matchLabels` must be a string'],
  ],
  ['NodeNetworkConfigurationPolicy', { interfaces: [{ name: 'a', ipv4: { autoDns: true } }] }, ['mean `auto-dns`']],
])('%s reports all that is wrong with %j', (kind, params, expected) => {
  expect(problemsOf(kind, params)).toEqual(expected.map((part) => expect.stringContaining(part)));
});

test('a field that the kind does not list passes through', () => {
  const { spec } = new CronJob({ ...here, schedule: '@daily', jobTemplate: {}, brandNew: false }).toManifest();
  expect(spec.brandNew).toBe(false);
});

test('a manifest shares nothing with its parameters or with the next one', () => {
  const data = { a: '1' };
  const wrapper = new ConfigMap({ ...here, data });
  wrapper.toManifest().data.a = '2';
  expect([data.a, wrapper.toManifest().data.a]).toEqual(['1', '1']);
});

test('a revision takes a wrapper as its data', () => {
  const data = new ConfigMap({ ...here, data: { a: '1' } });
  expect(new resources.ControllerRevision({ ...here, revision: 1, data }).toManifest().data).toEqual(data.toManifest());
});

test('a descheduler has its name and namespace by default', () => {
  expect(String(new resources.KubeDescheduler({}))).toBe('KubeDescheduler openshift-kube-descheduler-operator/cluster');
});

test('setInterface replaces by name', () => {
  const interfaces = [{ name: 'a', mtu: 1 }, { name: 'b' }];
  const policy = new resources.NodeNetworkConfigurationPolicy({ name: 'x', interfaces });
  policy.setInterface({ name: 'c' }).setInterface({ name: 'a', state: 'up' }).setInterface({ name: 'c', mtu: 2 });
  expect(policy.toManifest().spec.desiredState.interfaces).toEqual([
    { name: 'a', state: 'up' },
    { name: 'b' },
    { name: 'c', mtu: 2 },
  ]);
});

test('printing a wrapper or its errors shows no Secret data', () => {
  const secret = new Secret({ ...here, stringData: { key: 'hunter2' } });
  const error = new resources.WaitTimeoutError('late', [secret.toManifest()]);
  const problems = problemsOf('Secret', { stringData: ['hunter2'] });
  expect(inspect([secret, error, problems], { depth: null }) + JSON.stringify([secret, error])).not.toContain(
    'hunter2',
  );
  expect(error.objects[0].stringData.key).toBe('hunter2');
});

test("a caller's own kind needs nothing but the public exports", () => {
  class Widget extends defineKind({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    namespaced: false,
    parameters: {
      size: param.oneOf('s', 'm').required(),
      colour: param.string().default('red').at('spec.look.colour'),
    },
    rules: { 'a small one must be red': ({ size, colour }) => size !== 's' || colour === 'red' },
  }) {}
  expect(new Widget({ ...here, size: 's' }).toManifest()).toEqual({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'x' },
    spec: { size: 's', look: { colour: 'red' } },
  });
  expect(() => new Widget({ ...here, size: 's', colour: 'blue' }).toManifest()).toThrow('a small one must be red');
});

describe('a whole object', () => {
  const folder = mkdtempSync(join(tmpdir(), 'runbook-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const fileWith = (text) => {
    writeFileSync(join(folder, 'a.yml'), text);
    return join(folder, 'a.yml');
  };
  const manifest = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'own', resourceVersion: '7', labels: { a: '1' } },
  };

  test('keeps its name, gets a namespace and labels, and loses its resourceVersion', () => {
    const { metadata } = new ConfigMap({ ...here, manifest, labels: { b: '2' } }).toManifest();
    expect(metadata).toEqual({ name: 'own', namespace: 'shop', labels: { a: '1', b: '2' } });
  });

  test('comes from a file with a BOM and CRLF, whose namespace wins', () => {
    const yamlFile = fileWith('\ufeff---\r\nkind: ConfigMap\r\nmetadata: {name: own, namespace: its}\r\n---\r\n');
    expect(new ConfigMap({ ...here, yamlFile }).toManifest()).toEqual({
      ...manifest,
      metadata: { name: 'own', namespace: 'its' },
    });
  });

  test('can be of any kind for the base class', () => {
    expect(String(new Resource({ manifest, namespace: 'shop' }))).toBe('ConfigMap shop/own');
    expect(() => new Resource(here)).toThrow('needs `apiVersion` and `kind`');
  });

  test.each([
    [() => new Secret({ manifest }), 'it is a ConfigMap of v1, not a Secret'],
    [() => new ConfigMap({ manifest: { ...manifest, apiVersion: 'example.com/v1' } }), 'of example.com/v1, not'],
    [() => new ConfigMap({ manifest, yamlFile: 'a.yml' }), 'exclude each other'],
    [() => new ConfigMap({ manifest, data: {} }), '`data` cannot be given with `manifest`'],
    [() => new ConfigMap({ yamlFile: fileWith('a: 1\n---\nb: 2\n') }), 'exactly one object'],
    [() => new ConfigMap({ yamlFile: join(folder, 'none.yml') }), 'no such file'],
  ])('is refused: %#', (construct, message) => expect(construct).toThrow(message));
});
