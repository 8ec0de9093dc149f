// The example operator as a pod. The image has the Dockerfile's layout, around this machine's Node, sh and tini.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toJson } from '../../src/data/plain.ts';
import { loadYamlDocuments } from '../../src/data/yaml/read.ts';
import { startPod } from '../kube/running-pod.ts';
import { createObject, deleteObject, eventually, getObject, listObjects, testClient } from '../support/cluster.ts';
import { COMMAND, isOnPath, ROOT } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';
import { conditionOf, setScene } from './scene.ts';

const EXAMPLE = join(ROOT, 'examples/operator');
const IMAGE = 'localhost/website-operator:test';
const sh = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();
const manifests = (name) => loadYamlDocuments(readFileSync(join(EXAMPLE, name), 'utf8')).map((each) => toJson(each));

function importImage() {
  const folder = scratchFolder();
  const root = join(folder, 'root');
  const copy = (from, to) => cpSync(realpathSync(from), join(root, to), { recursive: true });
  for (const [from, to] of [
    [process.execPath, '/usr/local/bin/node'],
    ['/bin/sh', '/bin/sh'],
  ]) {
    copy(from, to);
    for (const library of sh('ldd', from).match(/\/\S+/g)) copy(library, library);
  }
  const tini = sh('sh', '-c', 'command -v tini-static');
  sh(join(ROOT, 'image/layout.sh'), root, tini, join(dirname(COMMAND), '../dist'));
  for (const name of ['watches.yaml', 'roles', 'requirements.yml'])
    copy(join(EXAMPLE, name), join('opt/ansible', name));
  mkdirSync(join(root, 'tmp'));
  sh('tar', '-C', root, '-cf', join(folder, 'layer.tar'), '.');

  const Entrypoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync(join(ROOT, 'image/Dockerfile'), 'utf8'))[1]);
  const config = {
    Entrypoint,
    User: '1001:0',
    WorkingDir: '/opt/ansible',
    Env: ['HOME=/opt/ansible', 'PATH=/usr/local/bin:/bin'],
  };
  const digest = createHash('sha256')
    .update(readFileSync(join(folder, 'layer.tar')))
    .digest('hex');
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const rootfs = { type: 'layers', diff_ids: [`sha256:${digest}`] };
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ architecture, os: 'linux', config, rootfs }));
  writeFileSync(
    join(folder, 'manifest.json'),
    JSON.stringify([{ Config: 'config.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }]),
  );
  sh('tar', '-C', folder, '-cf', join(folder, 'image.tar'), 'manifest.json', 'config.json', 'layer.tar');
  sh('ctr', '-n', 'k8s.io', 'images', 'import', '--snapshotter', 'native', join(folder, 'image.tar'));
}

/** This node has no Service network, so the pod takes the host's, and listens on loopback alone. */
function fitToTestNode({ spec }, server) {
  const [container] = spec.containers;
  const { hostname, port } = new URL(server);
  spec.hostNetwork = true;
  container.image = IMAGE;
  container.args.push('--health-probe-bind-address=127.0.0.1:6789', '--metrics-bind-address=127.0.0.1:8443');
  container.env.push(
    { name: 'KUBERNETES_SERVICE_HOST', value: hostname },
    { name: 'KUBERNETES_SERVICE_PORT', value: port },
  );
  for (const probe of [container.livenessProbe, container.readinessProbe]) probe.httpGet.host = '127.0.0.1';
}

beforeAll(() => {
  process.env.RUNBOOK_TEST_KUBECONFIG = process.env.KUBECONFIG;
});

(isOnPath('tini-static') ? test : test.skip)(
  'the example runs as a pod, with its own account and rules',
  async () => {
    importImage();
    const namespace = 'website-operator';
    const objects = ['crd', 'operator', 'rbac'].flatMap((name) => manifests(`deploy/${name}.yml`));
    const deployment = objects.find(({ kind }) => kind === 'Deployment');
    fitToTestNode(deployment.spec.template, (await testClient()).server);
    for (const object of objects) await createObject(object);
    await eventually(
      async () => (await getObject('apps/v1', 'Deployment', namespace, namespace)).status.readyReplicas,
      90,
    );

    const [website] = manifests('website.yml');
    await createObject({
      ...website,
      metadata: { name: 'hello', namespace: 'default' },
      spec: { ...website.spec, replicas: 0 },
    });
    const { status } = await eventually(async () => {
      const live = await getObject(website.apiVersion, 'Website', 'hello', 'default');
      return conditionOf(live, 'Successful')?.status === 'True' && live;
    });
    expect(status.url).toBe('http://hello.default.svc');
    await deleteObject(await getObject('v1', 'ConfigMap', 'hello', 'default'));
    const page = await eventually(() => getObject('v1', 'ConfigMap', 'hello', 'default'));
    expect(page.data['index.html']).toBe('<h1>Hello from runbook</h1>');

    const [pod] = await listObjects('v1', 'Pod', namespace);
    const { variables } = await runTasks(`
- k8s_exec: {namespace: ${namespace}, pod: ${pod.metadata.name}, command: ansible-galaxy collection install -r requirements.yml}
  register: galaxy
- k8s_log: {namespace: ${namespace}, name: ${pod.metadata.name}}
  register: log`);
    expect(variables.galaxy).toMatchObject({ rc: 0, stdout: expect.stringContaining('kubernetes.core is built in') });
    expect(variables.log.log).not.toMatch(/"level":"(warn|error)"/);

    await deleteObject(deployment);
    await eventually(async () => (await getObject('v1', 'Lease', namespace, namespace)).spec.holderIdentity === '');
  },
  180_000,
);

(isOnPath('kubectl') ? test : test.skip)("a child's `kubectl exec` passes through the proxy", async () => {
  const pods = await startPod();
  const scene = await setScene(`
- command: {cmd: kubectl exec -i -n ${pods} shell -c main -- cat, stdin: there and back}
  register: echo
  failed_when: echo.stdout != 'there and back'`);
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  expect(scene.logged('reconcile succeeded')).toHaveLength(1);
});
