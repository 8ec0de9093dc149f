import fc from 'fast-check';
import { isApiError } from '../../src/kube/api-error.ts';
import { secretObserver } from '../../src/kube/secrets.ts';
import { matchesLabels, parseFieldSelector, parseLabelSelector, selectorProblem } from '../../src/kube/selectors.ts';
import { createObject, deleteObject, eventually, getObject, targetOf, uniqueName } from '../support/cluster.ts';
import { answerWith, refuseWith } from '../support/fault-proxy.ts';
import { useProxiedCluster } from './scene.ts';

const scene = useProxiedCluster();

describe('discovery', () => {
  test.each([
    ['v1', 'Pod', 'v1 pods'],
    ['v1', 'Event', 'v1 events'],
    ['v1', 'Deployment', 'apps/v1 deployments'],
    ['v1', 'deployments', 'apps/v1 deployments'],
    ['v1', 'deployment', 'apps/v1 deployments'],
    ['v1', 'deploy', 'apps/v1 deployments'],
    ['v1', 'crd', 'apiextensions.k8s.io/v1 customresourcedefinitions'],
    ['autoscaling/v2', 'hpa', 'autoscaling/v2 horizontalpodautoscalers'],
    ['apps/v2', 'Deployment', undefined],
    ['v1', 'Scale', undefined],
    ['../v1', 'Pod', undefined],
  ])('%s %s is %s', async (apiVersion, kind, expected) => {
    const found = await scene.client.findResource(apiVersion, kind);
    expect(found && `${found.apiVersion} ${found.plural}`).toBe(expected);
  });

  test('callers share one request, and one that gives up does not stop the others', async () => {
    const quitter = new AbortController();
    const abandoned = scene.client.with({ signal: quitter.signal }).findResource('apps/v1', 'Deployment');
    const others = ['DaemonSet', 'sts'].map((kind) => scene.client.findResource('apps/v1', kind));
    quitter.abort('enough');
    await expect(abandoned).rejects.toBe('enough');
    expect(await Promise.all(others)).toMatchObject([{ plural: 'daemonsets' }, { plural: 'statefulsets' }]);
    await scene.client.findResource('apps/v1', 'rs');
    expect(scene.proxy.requests.map(({ path }) => path)).toEqual(['/apis/apps/v1']);
  });

  test('a miss asks again, and a kind of two groups needs its group', async () => {
    const kind = uniqueName('Twin').replace('-', '');
    const plural = `${kind.toLowerCase()}s`;
    const groups = [`${uniqueName()}.example.com`, `${uniqueName()}.example.com`];
    expect(await scene.client.findResource(`${groups[0]}/v1`, kind)).toBeUndefined();
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const definitions = groups.map((group) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: 'Cluster', names: { kind, plural }, versions },
    }));
    await Promise.all(definitions.map(createObject));
    expect(await eventually(() => scene.client.findResource(`${groups[0]}/v1`, kind))).toMatchObject({
      namespaced: false,
    });
    await eventually(async () => (await scene.client.allResources()).filter((each) => each.kind === kind).length === 2);
    await expect(scene.client.findResource('v1', kind)).rejects.toThrow('is in several API groups');
    await Promise.all(definitions.map(deleteObject));
  });

  test('a broken group affects only its own kinds, also without aggregated discovery', async () => {
    const group = (name) => ({ name, versions: [{ version: 'v1' }], preferredVersion: { version: 'v1' } });
    scene.proxy.inject(answerWith(200, { groups: [group('batch'), group('apps')] }), /^GET \/apis$/);
    scene.proxy.inject(refuseWith(503, 'ServiceUnavailable'), /apis\/batch/, Infinity);
    const [broken, sound] = [scene.client.findResource('batch/v1', 'Job'), scene.client.findResource('v1', 'deploy')];
    await expect(broken).rejects.toThrow('503 Service Unavailable');
    expect(await sound).toMatchObject({ kind: 'Deployment', subresources: ['scale', 'status'] });
  });
});

describe('requests', () => {
  test.each(['..', '.', '', 'a/b', '../secrets/x', 'a%2Fb'])(
    'the name `%s` is refused before any request',
    async (name) => {
      const { target } = await scene.configMap();
      await expect(scene.client.delete({ ...target, name })).rejects.toMatchObject({ code: 'argument' });
      if (name)
        await expect(scene.client.get({ ...target, namespace: name })).rejects.toMatchObject({ code: 'argument' });
      expect(scene.proxy.requests).toEqual([]);
    },
  );

  test('odd characters stay part of a name', async () => {
    const target = await targetOf('rbac.authorization.k8s.io/v1', 'Role', 'a?b#c d:é', scene.namespace);
    await createObject({
      apiVersion: target.resource.apiVersion,
      kind: 'Role',
      metadata: { name: target.name, namespace: scene.namespace },
    });
    expect((await scene.client.get(target))?.metadata.name).toBe('a?b#c d:é');
  });

  test('an integer beyond 2^53 keeps its digits', async () => {
    const target = await targetOf('apps/v1', 'ControllerRevision', 'big', scene.namespace);
    const revision = 2n ** 62n + 1n;
    const object = { apiVersion: 'apps/v1', kind: 'ControllerRevision', metadata: { name: 'big' }, data: {}, revision };
    expect(`${(await scene.client.create(target, object)).revision}`).toBe(`${revision}`);
  });

  test('an unknown field is a warning, or with `strict` an error', async () => {
    const { target } = await scene.configMap();
    const warnings: string[] = [];
    await scene.client.with({ onWarning: (text) => warnings.push(text) }).patch(target, 'merge', { größe: 1, tada: 2 });
    expect(warnings).toEqual(['unknown field "größe"', 'unknown field "tada"']);
    await expect(scene.client.with({ strict: true }).patch(target, 'merge', { tada: 2 })).rejects.toThrow(
      'unknown field',
    );
  });

  test('a compressed answer is read', async () => {
    const { target } = await scene.configMap({ big: 'x'.repeat(200_000) });
    const path = `/api/v1/namespaces/${scene.namespace}/configmaps/${target.name}`;
    const object = await scene.client.request({ method: 'GET', path, headers: { 'Accept-Encoding': 'gzip' } });
    expect(object.data.big).toHaveLength(200_000);
  });

  test('a refusal names the server, the context, the verb and the resource', async () => {
    const { target } = await scene.configMap();
    const stranger = await scene.connections.client({ impersonate_user: 'Zoë', impersonate_groups: ['a', 'b'] });
    await expect(stranger.get(target)).rejects.toThrow(
      /127\.0\.0\.1:\d+ \(context `proxied`\) answered 403 .*User "Zoë" cannot get resource "configmaps"/,
    );
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: {} };
    const { status } = await stranger.create(await targetOf(review.apiVersion, review.kind, ''), review);
    expect(status.userInfo.groups).toEqual(['a', 'b', 'system:authenticated']);
  });

  test('observers hear of credentials, and of Secrets sent or received', async () => {
    const heard = new Set();
    const client = scene.client.with({ observers: [secretObserver((secret) => heard.add(secret))] });
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: scene.namespace } };
    const target = await targetOf('v1', 'Secret', 's', scene.namespace);
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"stringData":{"a":"earlier"}}' };
    await createObject({ ...secret, metadata: { ...secret.metadata, annotations }, stringData: { a: 'stored' } });
    await client.list(target);
    const refused = [{ op: 'replace', path: '/data/none/x', value: btoa('patched') }];
    await expect(client.patch(target, 'json', refused)).rejects.toMatchObject({ statusCode: 422 });
    await expect(client.create(target, { ...secret, data: { a: 'not base64' } })).rejects.toMatchObject({
      statusCode: 400,
    });
    expect(heard).toEqual(new Set(['token-for-the-proxy', 'stored', 'earlier', 'patched', 'not base64']));
  });
});

describe('a dry-run scope', () => {
  test('changes nothing, whatever the write', async () => {
    const { target, object } = await scene.configMap({ a: '1' });
    const client = scene.client.with({ dryRun: true }).with({ dryRun: false });
    const edited = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: target.name }, data: { a: '2' } };
    await client.create(target, { ...edited, metadata: { name: 'ghost' } }, { dryRun: false });
    await client.replace(target, edited);
    await client.patch(target, 'merge', edited);
    await client.patch(target, 'apply', edited, { fieldManager: 'test', force: true });
    await client.patch(target, 'json', [{ op: 'remove', path: '/data' }]);
    await client.delete(target);
    await client.delete(target, { body: { propagationPolicy: 'Foreground' } });
    expect(scene.proxy.realWrites()).toEqual([]);
    expect(await scene.client.get(target)).toEqual(object);
    expect(await getObject('v1', 'ConfigMap', 'ghost', scene.namespace)).toBeUndefined();
  });

  test('refuses what cannot be a dry run', async () => {
    const client = scene.client.with({ dryRun: true });
    const pod = await targetOf('v1', 'Pod', 'p', scene.namespace);
    const path = `/api/v1/namespaces/${scene.namespace}/pods/p`;
    const attempts = [
      () => client.request({ method: 'PATCH', path, body: {} }),
      () => client.request({ method: 'DELETE', path, query: { dryRun: 'All' }, body: {} }),
      () => client.request({ method: 'POST', path: `${path}/exec`, query: { dryRun: 'All' } }),
      () => client.connect({ ...pod, subresource: 'exec' }, async () => 'opened'),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toThrow('cannot be a dry run');
    expect(scene.proxy.requests).toEqual([]);
  });
});

describe('selectors agree with the server', () => {
  const names = (items) => items.map(({ metadata }) => metadata.name);
  const unlessRefused = (listing) =>
    listing.catch((error) => (isApiError(error, 400) ? undefined : Promise.reject(error)));
  const runs = { seed: 1, numRuns: 400 };

  test('on labels', async () => {
    for (const labels of [{}, { a: '1' }, { a: '', in: 'a' }, { a: '11', 'a/a': 'in' }])
      await scene.configMap({}, labels);
    const { target } = await scene.configMap();
    const { items } = await scene.client.list(target);
    const piece = fc.constantFrom(...'a1,,()=!<> /-', 'a', 'in', '!=', 'a in (', 'a notin (', 'a=');
    const property = fc.asyncProperty(fc.string({ unit: piece, maxLength: 5 }), async (labelSelector) => {
      const served = await unlessRefused(scene.client.list({ ...target, labelSelector }));
      const isValid = !selectorProblem(parseLabelSelector, labelSelector);
      const matching = isValid
        ? names(items.filter(({ metadata }) => matchesLabels(labelSelector, metadata.labels)))
        : undefined;
      expect(matching).toEqual(served && names(served.items));
    });
    await fc.assert(property, runs);
  });

  test('on fields', async () => {
    const { target } = await scene.configMap();
    const rest = fc.string({
      unit: fc.constantFrom('=', '!=', 'a', '\\', '\\,', '\\=', ',metadata.name='),
      maxLength: 4,
    });
    const property = fc.asyncProperty(fc.constantFrom('=', '==', '!='), rest, async (operator, text) => {
      const fieldSelector = `metadata.name${operator}${text}`;
      const served = await unlessRefused(scene.client.list({ ...target, fieldSelector }));
      expect(!selectorProblem(parseFieldSelector, fieldSelector)).toBe(served !== undefined);
    });
    await fc.assert(property, { ...runs, numRuns: 100 });
  });
});
