// Writing and reading one part of an object: `subresource` of `k8s`, and `metadata_only` of `k8s_info`.
import { createObject, deleteObject, eventually, getObject, testClient, uniqueName } from '../../support/cluster.ts';
import { crdOf, deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const group = `${uniqueName('parts')}.example.test`;
const apiVersion = `${group}/v1`;
const WAYS = [{}, { force: true }, { apply: true, server_side_apply: { field_manager: 'm', force_conflicts: true } }];

beforeAll(async () => {
  await createObject(crdOf(group, 'Dial'));
  await eventually(async () => (await testClient()).findResource(apiVersion, 'Dial'));
});
afterAll(() => deleteObject(crdOf(group, 'Dial')));

describe.each(WAYS)('with %j', (way) => {
  test('status is written, once, and not in check mode', async () => {
    const metadata = { name: uniqueName(), namespace: scene.ns };
    await createObject({ apiVersion, kind: 'Dial', metadata, spec: { size: 1 } });
    const args = {
      ...way,
      subresource: 'status',
      definition: { apiVersion, kind: 'Dial', metadata, status: { at: 5 } },
    };
    const stored = () => getObject(apiVersion, 'Dial', metadata.name, scene.ns);
    expect((await scene.call('k8s', args, { checkMode: true })).changed).toBe(true);
    expect((await stored()).status).toBeUndefined();
    expect((await scene.call('k8s', args)).changed).toBe(true);
    expect(await stored()).toMatchObject({ spec: { size: 1 }, status: { at: 5 } });
    expect((await scene.call('k8s', args)).changed).toBe(false);
  });

  test('scale takes the replicas alone, and gives the object', async () => {
    const name = uniqueName();
    await createObject(deploymentOf(name, scene.ns, { replicas: 0 }));
    const definition = deploymentOf(name, scene.ns, { replicas: 1, minReadySeconds: 9 });
    const args = { ...way, subresource: 'scale', definition };
    const result = { kind: 'Deployment', spec: { replicas: 1 } };
    expect(await scene.call('k8s', args)).toMatchObject({ changed: true, result });
    expect((await getObject('apps/v1', 'Deployment', name, scene.ns)).spec.minReadySeconds).toBeUndefined();
    expect((await scene.call('k8s', args)).changed).toBe(false);
  });
});

const REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIGOMEICAQAwDzENMAsGA1UEAwwEdGVzdDAqMAUGAytlcAMhAIAap7IjmDmlUcL4
E3R3VR9ilwwFrjpAVXs7eJPmReSJoAAwBQYDK2VwA0EAaa5p+mJ1KOLRh64ko/9n
RWgtS7sP3u8fU/6BMYx9rsdiwsfCz/+j7DqlocskqOCMFd69k6Yp4EvmoDfIOZcw
CQ==
-----END CERTIFICATE REQUEST-----
`;

test('a certificate request is approved, once', async () => {
  const identity = {
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { name: uniqueName() },
  };
  const spec = { request: btoa(REQUEST), signerName: 'example.test/none', usages: ['client auth'] };
  const request = await createObject({ ...identity, spec });
  try {
    const conditions = [{ type: 'Approved', status: 'True', reason: 'Asked' }];
    const args = { subresource: 'approval', definition: { ...identity, status: { conditions } } };
    expect(await scene.call('k8s', args)).toMatchObject({ changed: true, result: { status: { conditions } } });
    expect((await scene.call('k8s', args, { kubeconfig: scene.proxy.kubeconfig })).changed).toBe(false);
    expect(scene.proxy.realWrites()).toEqual([]);
  } finally {
    await deleteObject(request);
  }
});

test.each([
  [{ subresource: 'status' }, 'not found'],
  [{ subresource: 'scales' }, 'it has'],
  [{ subresource: '' }, 'is blank'],
  [{ subresource: 'eviction' }, 'no part of an object'],
  [{ subresource: 'status', state: 'absent' }, 'cannot go with'],
  [{ subresource: 'status', apply: true }, 'needs `server_side_apply`'],
])('%j fails, and creates nothing', async (args, cause) => {
  expect((await scene.call('k8s', { ...args, definition: deploymentOf('missing', scene.ns) })).msg).toContain(cause);
  expect(await getObject('apps/v1', 'Deployment', 'missing', scene.ns)).toBeUndefined();
});

test.each([{ name: 'partial' }, { label_selectors: ['partial'] }, { label_selectors: ['partial'], wait: true }])(
  'metadata_only with %j',
  async (args) => {
    const definition = deploymentOf('partial', scene.ns, { replicas: 0 });
    await scene.call('k8s', {
      definition: { ...definition, metadata: { ...definition.metadata, labels: { partial: '' } } },
    });
    const options = { kind: 'Deployment', namespace: scene.ns, metadata_only: true, ...args };
    const { resources } = await scene.call('k8s_info', options, { kubeconfig: scene.proxy.kubeconfig });
    const metadata = expect.objectContaining({ name: 'partial', uid: expect.any(String) });
    expect(resources).toEqual([{ apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata }]);
    const partialLists = scene.proxy.seen(({ headers }) => headers.accept.includes('PartialObjectMetadataList'));
    expect(partialLists).toHaveLength(args.name || args.wait ? 0 : 1);
  },
);
