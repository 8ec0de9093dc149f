// What a test suite does with wrappers: files of several objects, errors that point at a line, and a sandbox.
import { join } from 'node:path';
import { Connections } from '../../src/kube/connections.ts';
import {
  ConfigMap,
  Deployment,
  Resource,
  ResourceEditor,
  ResourceGroup,
  useSandbox,
} from '../../src/resources/index.ts';
import { createNamespace, deleteNamespace, getObject, testClient, uniqueName } from '../support/cluster.ts';
import { FaultProxy, refuseWith } from '../support/fault-proxy.ts';
import { scratchFolder } from '../support/play.ts';
import { smallCrd } from './cases.ts';

let namespace;
let client;
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient()]);
});
afterAll(() => deleteNamespace(namespace));

const fileOf = (text) => join(scratchFolder({ 'objects.yaml': text }), 'objects.yaml');
const documents = (...objects) => fileOf(objects.map((object) => `---\n${JSON.stringify(object)}\n`).join(''));
const map = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

describe('a file of several documents', () => {
  test("gives a group of each kind's own class, in which a CRD can come before its objects", async () => {
    const note = { apiVersion: `${uniqueName()}.example.com/v1`, kind: 'Note' };
    const list = { apiVersion: 'v1', kind: 'List', items: [map('b'), map('c')] };
    const file = documents(
      map('a'),
      null,
      smallCrd({ ...note, namespaced: true }),
      { ...note, metadata: { name: 'd' } },
      list,
    );
    const group = ResourceGroup.fromYamlFile(file, { client, namespace, labels: { suite: 'habits' } });
    const classes = ['ConfigMap', 'CustomResourceDefinition', 'Resource', 'ConfigMap', 'ConfigMap'];
    expect(group.members.map(({ constructor: { name } }) => name)).toEqual(classes);
    await group.use(async () => {
      expect((await getObject(note.apiVersion, 'Note', 'd', namespace)).metadata.labels).toEqual({ suite: 'habits' });
      expect(await getObject('v1', 'ConfigMap', 'c', namespace)).toBeDefined();
    });
    expect(await getObject('v1', 'ConfigMap', 'a', namespace)).toBeUndefined();
  });

  test('waits for discovery to list the kind of a CRD that is established', async () => {
    const note = { apiVersion: `${uniqueName()}.example.com/v1`, kind: 'Note' };
    const file = documents(smallCrd({ ...note, namespaced: true }), { ...note, metadata: { name: 'd' } });
    const proxy = await FaultProxy.start();
    proxy.inject(refuseWith(404, 'NotFound'), new RegExp(`^GET /apis/${note.apiVersion}$`), 3);
    const lagging = await new Connections({ env: {}, cwd: '/', kubeconfig: proxy.kubeconfig }).client();
    const group = ResourceGroup.fromYamlFile(file, { client: lagging, namespace });
    expect(await group.use(({ members }) => members[1].exists()).finally(() => proxy.close())).toBe(true);
  });

  test('is refused with all that is wrong in it', () => {
    expect(() => ResourceGroup.fromYamlFile(documents(map('a'), 'text', { kind: 'Pod' }))).toThrow(
      /objects.yaml is not valid:\n {2}object 2 needs `apiVersion` and `kind`\n {2}object 3 needs/,
    );
    expect(() => ResourceGroup.fromYamlFile(fileOf('# nothing\n'))).toThrow('it holds no object');
    expect(() => new ConfigMap({ yamlFile: documents(map('a'), map('b')) })).toThrow('`ResourceGroup.fromYamlFile`');
  });
});

describe("an error's stack has the caller's line, though nothing awaits the call there", () => {
  const missing = () => new Deployment({ name: 'missing', namespace, client });
  const refused = () => new ConfigMap({ name: 'Not A Name', namespace, client });
  const calls = {
    instance: () => missing().instance(),
    scale: () => missing().scale(1),
    waitReady: () => missing().waitReady({ timeout: 0 }),
    deploy: () => refused().deploy(),
    use: () => refused().use(() => undefined),
    events: () => missing().events().next(),
    get: () => Resource.get({ apiVersion: 'v1', kind: 'Nothing', client }).next(),
    group: () => new ResourceGroup([refused()]).deploy(),
    editor: () => new ResourceEditor([[missing(), {}]]).apply(),
  };

  test.each(Object.keys(calls))('%s', async (name) => {
    const error = await calls[name]().catch((thrown) => thrown);
    expect(error.stack.startsWith(`${error.name}: ${error.message}\n    at `)).toBe(true);
    expect(error.stack).toMatch(new RegExp(`at .*\\b${name}\\]? \\(.*habits.cluster.test.ts:\\d+`));
  });
});

describe('useSandbox', () => {
  const saved = { ...process.env };
  let [usual, sandbox] = [];
  beforeEach(async () => {
    [usual, sandbox] = await Promise.all([FaultProxy.start(), FaultProxy.start()]);
    Object.assign(process.env, { KUBECONFIG: usual.kubeconfig, K8S_AUTH_HOST: usual.url });
  });
  afterEach(async () => {
    useSandbox(undefined);
    process.env = { ...saved };
    await usual.close();
  });

  test('outranks the environment until it is withdrawn, even once the sandbox has stopped', async () => {
    const early = new ConfigMap({ name: uniqueName(), namespace });
    expect(await early.exists()).toBe(false);
    usual.reset();
    useSandbox(sandbox);
    await early.deploy();
    expect(sandbox.realWrites()).toHaveLength(1);
    await sandbox.close();
    await expect(early.cleanUp()).rejects.toThrow(sandbox.kubeconfig);
    expect(() => useSandbox(Promise.resolve(sandbox))).toThrow('a sandbox that has started');
    expect(usual.requests).toEqual([]);
    useSandbox(undefined);
    await early.cleanUp();
    expect(usual.realWrites()).toHaveLength(1);
  });
});
