// The example operator as a pod, on each base image. RUNBOOK_TEST_IMAGES names the folder that .ci/images has filled.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toJson } from '../../src/data/plain.ts';
import { loadYamlDocuments } from '../../src/data/yaml/read.ts';
import { startPod } from '../kube/running-pod.ts';
import {
  createNamespace,
  createObject,
  deleteObject,
  eventually,
  getObject,
  listObjects,
  testClient,
} from '../support/cluster.ts';
import { isOnPath, ROOT } from '../support/command.ts';
import { runTasks } from '../support/play.ts';
import { conditionOf, setScene } from './scene.ts';

const IMAGES = process.env.RUNBOOK_TEST_IMAGES;
/** Of the operator's namespace, Deployment and Lease. */
const NAME = 'website-operator';

const manifests = (name) =>
  loadYamlDocuments(readFileSync(join(ROOT, 'examples/operator', name), 'utf8')).map((each) => toJson(each));
const objects = ['crd', 'operator', 'rbac'].flatMap((name) => manifests(`deploy/${name}.yml`));
const deployment = objects.find(({ kind }) => kind === 'Deployment');

/** `adjust` gets the pod's spec. Returns the pod's name. */
async function deploy(tag, adjust = (_spec) => {}) {
  const archive = join(IMAGES, `${tag}.tar`);
  execFileSync('ctr', ['-n', 'k8s.io', 'images', 'import', '--snapshotter', 'native', archive]);
  const fitted = structuredClone(deployment);
  const { spec } = fitted.spec.template;
  const [container] = spec.containers;
  container.image = `localhost/${NAME}:${tag}`;
  // This node has no Service network, so the pod takes the host's, and listens on loopback alone.
  const { hostname, port } = new URL((await testClient()).server);
  spec.hostNetwork = true;
  container.args.push('--health-probe-bind-address=127.0.0.1:6789', '--metrics-bind-address=127.0.0.1:8443');
  container.env.push(
    { name: 'KUBERNETES_SERVICE_HOST', value: hostname },
    { name: 'KUBERNETES_SERVICE_PORT', value: port },
  );
  for (const probe of [container.livenessProbe, container.readinessProbe]) probe.httpGet.host = '127.0.0.1';
  adjust(spec);
  await createObject(fitted);
  await eventually(async () => (await getObject('apps/v1', 'Deployment', NAME, NAME)).status.readyReplicas, 120);
  return (await listObjects('v1', 'Pod', NAME))[0].metadata.name;
}

async function reconciledWebsite(namespace) {
  const [website] = manifests('website.yml');
  await createObject({ ...website, metadata: { name: 'hello', namespace }, spec: { ...website.spec, replicas: 0 } });
  return eventually(async () => {
    const live = await getObject(website.apiVersion, 'Website', 'hello', namespace);
    return conditionOf(live, 'Successful')?.status === 'True' && live;
  }, 60);
}

async function inspect(pod, command) {
  const { variables } = await runTasks(`
- {k8s_exec: {namespace: ${NAME}, pod: ${pod}, command: ${JSON.stringify(command)}}, register: exec}
- {k8s_log: {namespace: ${NAME}, name: ${pod}}, register: log}`);
  return { ...variables.exec, log: variables.log.log };
}

beforeAll(() => {
  process.env.RUNBOOK_TEST_KUBECONFIG = process.env.KUBECONFIG;
});

(IMAGES ? describe : describe.skip)('the example, with its own account and rules', () => {
  beforeAll(async () => {
    for (const object of objects) if (object !== deployment) await createObject(object);
  });

  afterEach(async () => {
    await deleteObject(deployment);
    await eventually(async () => (await listObjects('v1', 'Pod', NAME)).length === 0, 60);
    // SIGTERM has passed through tini and the scripts.
    expect((await getObject('coordination.k8s.io/v1', 'Lease', NAME, NAME)).spec.holderIdentity).toBe('');
  });

  test('runs on the slim image', async () => {
    const pod = await deploy('slim');
    const namespace = await createNamespace();
    expect((await reconciledWebsite(namespace)).status.url).toBe(`http://hello.${namespace}.svc`);
    await deleteObject(await getObject('v1', 'ConfigMap', 'hello', namespace));
    const page = await eventually(() => getObject('v1', 'ConfigMap', 'hello', namespace));
    expect(page.data['index.html']).toBe('<h1>Hello from runbook</h1>');

    const { rc, stdout, log } = await inspect(pod, 'ansible-galaxy collection install -r requirements.yml');
    expect({ rc, stdout }).toEqual({ rc: 0, stdout: expect.stringContaining('kubernetes.core is built in') });
    expect(log).not.toMatch(/"level":"(warn|error)"/);
  }, 240_000);

  test("runs on ansible-operator's image, whose Ansible takes the Python modules", async () => {
    const data = {
      'watches.yaml': '[{group: sites.example.com, version: v1, kind: Website, playbook: /extra/site.yml}]',
      // The project's own settings, which say nothing of templates.
      'ansible.cfg':
        '[defaults]\nlibrary = /extra\nroles_path = /opt/ansible/roles\nlocal_tmp = /tmp\nremote_tmp = /tmp',
      'whoami.py': `
import os
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(uid=os.getuid())`,
      'site.yml': `
- hosts: localhost
  roles: [website]
  tasks:
    - {whoami: {}, register: me}
    - ansible.builtin.getent: {database: passwd, key: ansible}
    - operator_sdk.util.k8s_status:
        api_version: sites.example.com/v1
        kind: Website
        name: "{{ ansible_operator_meta.name }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
        status: {uid: "{{ me.uid + 0 }}", home: "{{ ansible_facts.getent_passwd.ansible[4] }}"}`,
    };
    await createObject({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'extra', namespace: NAME }, data });
    const pod = await deploy('ansible', ({ volumes, containers: [container] }) => {
      volumes.push({ name: 'extra', configMap: { name: 'extra' } });
      container.volumeMounts.push({ name: 'extra', mountPath: '/extra' });
      container.args.push('--watches-file=/extra/watches.yaml');
      container.env.push({ name: 'ANSIBLE_CONFIG', value: '/extra/ansible.cfg' });
    });
    const namespace = await createNamespace();
    const { status } = await reconciledWebsite(namespace);
    // The number is text, as under ansible-operator.
    expect(status).toMatchObject({ url: `http://hello.${namespace}.svc`, uid: '1001', home: '/opt/ansible' });

    const { stdout, log } = await inspect(pod, 'ansible-galaxy --version');
    expect(stdout).toContain('ansible-galaxy [core 2.');
    expect(log).not.toMatch(/"level":"(warn|error)"/);
  }, 240_000);
});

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
