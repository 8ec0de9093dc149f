import { ConfigMap, Resource, ResourceEditor, Secret, ServiceAccount } from '../../src/resources/index.ts';
import { createNamespace, deleteNamespace, testClient, uniqueName } from '../support/cluster.ts';

let namespace;
let client;
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient()]);
});
afterAll(() => deleteNamespace(namespace));

const make = (Kind, params = {}) => new Kind({ name: uniqueName(), namespace, client, ...params });
const configMap = (params = {}) => make(ConfigMap, params);
const dataOf = async (wrapper) => (await wrapper.instance()).data;

test('restores changed, added and removed leaves, and lists whole', async () => {
  const map = await configMap({ data: { a: '1', b: '2' } }).deploy();
  const account = await make(ServiceAccount, { secrets: [{ name: 'a' }, { name: 'b' }] }).deploy();
  {
    await using _ = await new ResourceEditor([
      [map, { data: { a: 'x', b: null, c: '3' } }],
      [account, { secrets: [{ name: 'c' }] }],
    ]).apply();
    expect(await dataOf(map)).toEqual({ a: 'x', c: '3' });
  }
  expect(await dataOf(map)).toEqual({ a: '1', b: '2' });
  expect((await account.instance()).secrets).toEqual([{ name: 'a' }, { name: 'b' }]);
});

test('removes a mapping that it made, and does not leave it empty', async () => {
  const service = await make(Resource, { apiVersion: 'v1', kind: 'Service', spec: { clusterIP: 'None' } }).deploy();
  const patch = { spec: { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: 5 } } } };
  const sent = [];
  const watched = make(Resource, {
    apiVersion: 'v1',
    kind: 'Service',
    name: service.name,
    client: client.with({ observers: [{ onSend: (body) => sent.push(body) }] }),
  });
  await new ResourceEditor([[watched, patch]]).use(() => {});
  expect(sent.at(-1).spec).toEqual({ sessionAffinity: 'None', sessionAffinityConfig: null });
});

test("restores a Secret's stringData", async () => {
  const secret = await make(Secret, { stringData: { a: 'old' } }).deploy();
  await new ResourceEditor([[secret, { stringData: { a: 'new', b: 'new' } }]]).use(() => {});
  expect(await dataOf(secret)).toEqual({ a: btoa('old') });
});

test('skips a patch that changes nothing, and so restores nothing', async () => {
  const map = await configMap({ data: { a: '1' } }).deploy();
  await new ResourceEditor([[map, { data: { a: '1', b: null } }]]).use(() => map.update({ data: { a: 'theirs' } }));
  expect(await dataOf(map)).toEqual({ a: 'theirs' });
});

test('after a conflict, backs up what the rival wrote', async () => {
  const rival = await configMap({ data: { a: '1' } }).deploy();
  const map = configMap({ name: rival.name });
  map.instance = async () => {
    const stale = await rival.instance();
    delete map.instance;
    await rival.update({ data: { a: 'rival' } });
    return stale;
  };
  expect(await new ResourceEditor([[map, { data: { a: 'ours' } }]]).use(() => dataOf(map))).toEqual({ a: 'ours' });
  expect(await dataOf(map)).toEqual({ a: 'rival' });
});

test("replaces whole objects, and takes the caller's backups", async () => {
  const [one, two] = await Promise.all([1, 2].map(() => configMap({ data: { a: '1' } }).deploy()));
  const editor = new ResourceEditor(
    [one, two].map((map) => [map, { data: { b: '2' } }]),
    { mode: 'replace', backups: [[two, { data: { c: '3' } }]] },
  );
  expect(await editor.use(() => dataOf(one))).toEqual({ b: '2' });
  expect([await dataOf(one), await dataOf(two)]).toEqual([{ a: '1' }, { c: '3' }]);
});

test('undoes the earlier patches when a later one fails', async () => {
  const map = await configMap({ data: { a: '1' } }).deploy();
  await expect(
    new ResourceEditor([
      [map, { data: { a: '2' } }],
      [configMap(), {}],
    ]).apply(),
  ).rejects.toThrow('does not exist');
  expect(await dataOf(map)).toEqual({ a: '1' });
});
