// Lists whose items share a merge key, and fields that are a choice.
import { createObject, getObject, patchObject, uniqueName } from '../../support/cluster.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const tcp = { name: 'tcp', port: 53, protocol: 'TCP' };
const udp = { name: 'udp', port: 53, protocol: 'UDP' };
const web = { name: 'web', port: 80, protocol: 'TCP' };
const serviceOf = (name, ports) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace: scene.ns },
  spec: { clusterIP: 'None', ports },
});
const portsOf = async (name) => (await getObject('v1', 'Service', name, scene.ns)).spec.ports;

test.each([
  ['joins a second protocol', [tcp], [tcp, udp], [tcp, udp]],
  ['joins it when it is given alone', [tcp, web], [udp], [tcp, udp, web]],
  [
    'edits the second of two',
    [tcp, udp],
    [{ ...udp, targetPort: 5 }],
    [
      { ...tcp, targetPort: 53 },
      { ...udp, targetPort: 5 },
    ],
  ],
  ['adds another port beside two', [tcp, udp], [tcp, udp, web], [tcp, udp, web]],
  ['changes the protocol of a port that keeps its name', [tcp], [{ ...udp, name: 'tcp' }], [{ ...udp, name: 'tcp' }]],
  ['edits a port by its number alone', [udp], [{ port: 53, targetPort: 5 }], [{ ...udp, targetPort: 5 }]],
])('a patch %s', async (_, held, given, expected) => {
  const name = uniqueName();
  await createObject(serviceOf(name, held));
  const definition = serviceOf(name, given);
  const preview = await scene.call('k8s', { definition }, { checkMode: true });
  expect((await scene.call('k8s', { definition })).changed).toBe(true);
  expect((await portsOf(name)).toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject(expected);
  expect(preview.result.spec.ports).toEqual(await portsOf(name));
  expect((await scene.call('k8s', { definition })).changed).toBe(false);
});

test('a deletion that names the protocol removes that port alone', async () => {
  const name = uniqueName();
  await createObject(serviceOf(name, [tcp, udp]));
  await scene.call('k8s', { definition: serviceOf(name, [{ port: 53, protocol: 'UDP', $patch: 'delete' }]) });
  expect(await portsOf(name)).toMatchObject([tcp]);
});

test('a port that someone adds between the read and the write is kept', async () => {
  const name = uniqueName();
  const service = await createObject(serviceOf(name, [tcp]));
  scene.proxy.inject(async (response, forward) => {
    await patchObject(service, { spec: { ports: [tcp, web] } });
    const answer = await forward();
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  }, /^PATCH/);
  await scene.call('k8s', { definition: serviceOf(name, [udp]) }, { kubeconfig: scene.proxy.kubeconfig });
  expect((await portsOf(name)).map((port) => port.name).sort()).toEqual(['tcp', 'udp', 'web']);
});

function workloadOf(name, podSpec, spec = {}, kind = 'Deployment') {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'main', image: 'app' }], ...podSpec },
  };
  return { ...deploymentOf(name, scene.ns, { replicas: 0, template, ...spec }), kind };
}
const specOf = async ({ kind, metadata }) => (await getObject('apps/v1', kind, metadata.name, scene.ns)).spec;
const containerPorts = (ports) => ({ containers: [{ name: 'main', image: 'app', ports }] });
const spread = (whenUnsatisfiable) => ({ topologyKey: 'zone', maxSkew: 1, whenUnsatisfiable });

describe.each([
  ['Deployment', false],
  ['Deployment', true],
  ['ReplicaSet', false],
])('in a %s, with apply %s', (kind, apply) => {
  test.each([
    ['container ports', containerPorts, { containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }],
    [
      'spread constraints',
      (topologySpreadConstraints) => ({ topologySpreadConstraints }),
      spread('DoNotSchedule'),
      spread('ScheduleAnyway'),
    ],
    [
      'host aliases',
      (hostAliases) => ({ hostAliases }),
      { ip: '10.0.0.1', hostnames: ['a'] },
      { ip: '10.0.0.1', hostnames: ['b'] },
    ],
  ])('%s with one merge key stay apart', async (_, podSpecOf, first, second) => {
    const name = uniqueName();
    await scene.call('k8s', { apply, definition: workloadOf(name, podSpecOf([first]), {}, kind) });
    const definition = workloadOf(name, podSpecOf([first, second]), {}, kind);
    await scene.call('k8s', { apply, definition });
    expect((await specOf(definition)).template.spec).toMatchObject(podSpecOf([first, second]));

    // An edit elsewhere leaves the list as it is.
    const before = (await specOf(definition)).template;
    await scene.call('k8s', { apply, definition: { ...definition, spec: { ...definition.spec, minReadySeconds: 3 } } });
    expect(await specOf(definition)).toMatchObject({ minReadySeconds: 3, template: before });
  });
});

test("deleting a container's UDP port twice leaves its TCP port", async () => {
  const name = uniqueName();
  const [plain, datagram] = [
    { containerPort: 53, protocol: 'TCP' },
    { containerPort: 53, protocol: 'UDP' },
  ];
  await createObject(workloadOf(name, containerPorts([plain, datagram])));
  const definition = workloadOf(name, containerPorts([{ ...datagram, $patch: 'delete' }]));
  for (const changed of [true, false]) {
    expect((await scene.call('k8s', { definition })).changed).toBe(changed);
    expect((await specOf(definition)).template.spec.containers[0].ports).toEqual([plain]);
  }
});

describe('apply drops what the server filled in for another choice', () => {
  const applyBoth = async (first, second) => {
    await scene.call('k8s', { apply: true, definition: first });
    expect(await scene.call('k8s', { apply: true, definition: second })).toMatchObject({
      failed: false,
      changed: true,
    });
    expect((await scene.call('k8s', { apply: true, definition: second })).changed).toBe(false);
    return specOf(second);
  };

  test.each([
    ['Deployment', 'strategy', 'Recreate'],
    ['StatefulSet', 'updateStrategy', 'OnDelete'],
  ])("of a %s's %s", async (kind, field, type) => {
    const name = uniqueName();
    const spec = await applyBoth(workloadOf(name, {}, {}, kind), workloadOf(name, {}, { [field]: { type } }, kind));
    expect(spec[field]).toEqual({ type });
  });

  test("of a volume's source", async () => {
    const name = uniqueName();
    const withVolume = (source) => workloadOf(name, { volumes: [{ name: 'v', ...source }] });
    const spec = await applyBoth(withVolume({}), withVolume({ configMap: { name: 'c' } }));
    expect(Object.keys(spec.template.spec.volumes[0])).toEqual(['name', 'configMap']);
  });

  test('but keeps what others set within the same choice', async () => {
    const name = uniqueName();
    const rollingUpdate = { maxSurge: 3, maxUnavailable: 0 };
    await createObject(workloadOf(name, {}, { strategy: { rollingUpdate } }));
    const definition = workloadOf(name, {}, { strategy: { type: 'RollingUpdate' } });
    await scene.call('k8s', { apply: true, definition });
    expect((await specOf(definition)).strategy).toEqual({ type: 'RollingUpdate', rollingUpdate });
  });
});
