// Whole playbooks against a server that misbehaves.
import { join } from 'node:path';
import { play } from '../../src/index.ts';
import { createNamespace, deleteNamespace, getObject, listObjects, uniqueName } from '../support/cluster.ts';
import { ROOT } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { runTasks, scratchFolder, testEnvironment } from '../support/play.ts';

const namespaces = [];
afterAll(() => Promise.all(namespaces.map(deleteNamespace)));

async function throughProxy(use) {
  const proxy = await FaultProxy.start();
  try {
    return await use(proxy);
  } finally {
    await proxy.close();
  }
}

/** What was written, without what the server makes up. A generation counts the changes to a spec. */
async function stateOf(ns) {
  const kinds = ['v1 ConfigMap', 'v1 Secret', 'v1 Service', 'apps/v1 Deployment', 'apps/v1 ReplicaSet'];
  const objects = (await Promise.all(kinds.map((kind) => listObjects(...kind.split(' '), ns)))).flat();
  return objects
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
    .map(({ kind, metadata: { name, labels, generation }, data, spec, status }) => {
      const { clusterIP, clusterIPs, ...chosen } = spec ?? {};
      return { kind, name, labels, generation, data, spec: chosen, ready: status?.readyReplicas };
    });
}

const deployStack = (seed?: number) =>
  throughProxy(async (proxy) => {
    const ns = uniqueName('stack');
    namespaces.push(ns);
    if (seed !== undefined) proxy.injectAtRandom({ seed });
    const env = testEnvironment(scratchFolder(), proxy.kubeconfig);
    const { errors, recap } = await play(join(ROOT, 'bench/stack.yml'), { env, extraVars: { ns } });
    return {
      outcome: { errors, recap, state: await stateOf(ns) },
      faults: proxy.requests.flatMap(({ fault }) => fault ?? []),
    };
  });

test('with a fifth of the requests failing, stack.yml ends as a clean run does, for 20 seeds', async () => {
  const seeds = Array.from({ length: 20 }, (_, seed) => seed);
  const [clean, ...troubled] = await Promise.all([undefined, ...seeds].map(deployStack));
  expect(clean.outcome.errors).toEqual([]);
  expect(clean.outcome.state).toHaveLength(25);
  for (const [seed, { outcome }] of troubled.entries())
    expect({ seed, ...outcome }).toEqual({ seed, ...clean.outcome });
  expect(new Set(troubled.flatMap(({ faults }) => faults)).size).toBeGreaterThanOrEqual(8);
}, 240_000);

test('lost replies make no second object, and repeat no JSON patch', () =>
  throughProxy(async (proxy) => {
    const ns = await createNamespace();
    namespaces.push(ns);
    proxy.inject('lost-reply', /^POST/);
    proxy.inject('lost-reply', /^PATCH/);
    const { status, results } = await runTasks(
      `
- k8s: {kind: Secret, generate_name: made-, namespace: ${ns}}
- k8s: {kind: ServiceAccount, name: a, namespace: ${ns}, definition: {secrets: [{name: first}]}}
- k8s_json_patch: {kind: ServiceAccount, name: a, namespace: ${ns}, patch: [{op: add, path: /secrets/-, value: {name: second}}]}`,
      { kubeconfig: proxy.kubeconfig },
    );
    expect([status, ...results.map((result) => result.status)]).toEqual(['ok', 'changed', 'changed', 'changed']);
    expect(proxy.seen(({ fault }) => fault === 'lost-reply')).toHaveLength(2);
    expect(await listObjects('v1', 'Secret', ns)).toHaveLength(1);
    expect((await getObject('v1', 'ServiceAccount', 'a', ns)).secrets).toEqual([{ name: 'first' }, { name: 'second' }]);
  }));

test('lost replies leave `changed` true where the server respells a value, or lets the object go', () =>
  throughProxy(async (proxy) => {
    const ns = await createNamespace();
    namespaces.push(ns);
    const sent = new Set();
    const isFirstAttempt = ({ method, body }) => !sent.has(method + body) && Boolean(sent.add(method + body));
    proxy.inject('lost-reply', (request) => request.method !== 'GET' && isFirstAttempt(request), Infinity);
    const web = `api_version: apps/v1, kind: Deployment, name: web, namespace: ${ns}`;
    const { results } = await runTasks(
      `
- k8s:
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: ${ns}, finalizers: [a.io/last]}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: web, resources: {requests: {cpu: 10m}}}]
            volumes: [{name: scratch, emptyDir: {sizeLimit: 1024Mi}}]
- k8s_json_patch: {${web}, patch: [{op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: "0.02"}]}
- k8s: {${web}, state: absent}
- k8s: {${web}, state: patched, definition: {metadata: {finalizers: null}}}`,
      { kubeconfig: proxy.kubeconfig },
    );
    expect(results.map(({ status }) => status)).toEqual(Array(4).fill('changed'));
    expect(await getObject('apps/v1', 'Deployment', 'web', ns)).toBeUndefined();
  }));

test('a run gets past silence, a refused token and a broken API group', () =>
  throughProxy(async (proxy) => {
    proxy.inject('unavailable', /^GET \/apis\/batch\//, Number.POSITIVE_INFINITY);
    proxy.inject('hang', /namespaces\/default$/);
    proxy.inject('unauthorized', /namespaces\/kube-system$/);
    const apiVersion = 'client.authentication.k8s.io/v1';
    const script = `echo '{"apiVersion": "${apiVersion}", "kind": "ExecCredential", "status": {"token": "token-'$$'"}}'`;
    const exec = { apiVersion, command: 'sh', args: ['-c', script] };
    const { results } = await runTasks(
      `
- k8s_info: {kind: Namespace, name: default, kubeconfig: "{{ config }}"}
- k8s_info: {kind: Namespace, name: kube-system, kubeconfig: "{{ config }}"}
- k8s_info: {kind: Deployment, api_version: apps/v1, namespace: default, kubeconfig: "{{ config }}"}`,
      { vars: { config: proxy.config({ exec }) }, env: { RUNBOOK_REQUEST_TIMEOUT: '2' } },
    );
    expect(results.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok']);
    expect(new Set(proxy.seen(/kube-system$/).map(({ headers }) => headers.authorization)).size).toBe(2);
  }));

test('a name stays within its segment of the URL', () =>
  throughProxy(async (proxy) => {
    const names = ['../secrets/a', '..', 'a?watch=true', 'a#b', '%2e%2e'];
    const { variables } = await runTasks(
      `
- k8s_info: {kind: ConfigMap, namespace: "{{ item.0 }}", name: "{{ item.1 }}"}
  loop: "{{ ['default'] | product(names) + names | product(['a']) }}"
  ignore_errors: true
  register: read`,
      { vars: { names }, kubeconfig: proxy.kubeconfig },
    );
    expect(variables.read.results.flatMap(({ resources = [] }) => resources)).toEqual([]);
    for (const { path, query } of proxy.seen(/namespaces/)) {
      expect(new URL(path, proxy.url).pathname).toMatch(/^\/api\/v1\/namespaces\/[^/]+\/configmaps\/[^/]+$/);
      expect(query).toEqual({});
    }
  }));
