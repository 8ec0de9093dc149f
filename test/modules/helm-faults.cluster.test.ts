// Helm behind a network that misbehaves. RUNBOOK_TEST_SEEDS sets how many random runs there are.

import { Connections } from '../../src/kube/connections.ts';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  eventually,
  getObject,
  listObjects,
  patchObject,
  uniqueName,
} from '../support/cluster.ts';
import { isOnPath, runbook } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const SEEDS = Number(process.env.RUNBOOK_TEST_SEEDS ?? 3);

const FILES = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'chart/templates/all.yaml': `
{{- range until (int .Values.maps) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-{{ . }}}, data: {maps: "{{ $.Values.maps }}"}}
{{- end }}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: {{ .Values.image | default "web" }}, resources: {requests: {cpu: "0.01"}}}]
      volumes: [{name: scratch, emptyDir: {sizeLimit: 1024Mi}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hook-{{ .Release.Revision }}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec: {suspend: {{ .Values.suspend | default false }}, template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}}}
`,
};

const namespaces = [];
afterAll(() => Promise.all(namespaces.map(deleteNamespace)));

async function throughProxy(use) {
  const proxy = await FaultProxy.start();
  const ns = uniqueName('helm');
  namespaces.push(ns);
  try {
    return await use(proxy, ns);
  } finally {
    await proxy.close();
  }
}

const helmTask = (ns, options) =>
  `- helm: {name: shop, namespace: ${ns}, chart_ref: ./chart, create_namespace: true, ${options}}`;
const statuses = async (ns) =>
  (await listObjects('v1', 'Secret', ns, 'owner=helm')).map(({ metadata }) => metadata.labels.status);

/** Installs, upgrades and removes a release, and does each twice. */
const lifeOfRelease = (seed?: number) =>
  throughProxy(async (proxy, ns) => {
    if (seed !== undefined) proxy.injectAtRandom({ seed });
    const stages = [];
    for (const options of ['wait: true, values: {maps: 4}', 'values: {maps: 2}', 'state: absent']) {
      const task = helmTask(ns, options);
      const { results } = await runTasks(`${task}\n${task}`, { files: FILES, kubeconfig: proxy.kubeconfig });
      const objects = (
        await Promise.all(
          ['v1 ConfigMap', 'v1 Service', 'apps/v1 Deployment', 'batch/v1 Job'].map((kind) =>
            listObjects(...kind.split(' '), ns),
          ),
        )
      ).flat();
      stages.push({
        results: results.map(({ status, result }) => (status === 'failed' ? result.msg : status)),
        history: await statuses(ns),
        objects: objects
          .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
          .map(({ metadata, data }) => [metadata.name, data]),
      });
    }
    return { stages, requests: proxy.requests.length, faults: proxy.seen(({ fault }) => fault !== undefined).length };
  });

(isOnPath('helm') ? describe : describe.skip)('helm', () => {
  let clean;
  beforeAll(async () => {
    clean = await lifeOfRelease();
  });

  test('a clean run changes each thing once', () => {
    expect(clean.stages.map(({ results }) => results)).toEqual(Array(3).fill(['changed', 'ok']));
    expect(clean.stages.map(({ history }) => history)).toEqual([['deployed'], ['superseded', 'deployed'], []]);
  });

  test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
    'with a fifth of the requests failing, it ends as a clean run does: seed %i',
    async (seed) => {
      const { stages, requests, faults } = await lifeOfRelease(seed);
      expect(stages).toEqual(clean.stages);
      expect(faults / requests).toBeGreaterThan(0.1);
    },
  );

  test('the reply to every write may be lost', () =>
    throughProxy(async (proxy, ns) => {
      const sent = new Set();
      const isFirstAttempt = ({ method, path, query, body }) => {
        const key = `${method} ${path} ${body}`;
        return method !== 'GET' && !query.dryRun && !sent.has(key) && Boolean(sent.add(key));
      };
      proxy.inject('lost-reply', isFirstAttempt, Infinity);
      const tasks = ['values: {maps: 2}', 'values: {maps: 1}', 'state: absent'].map((options) => helmTask(ns, options));
      const { results } = await runTasks(tasks.join('\n'), { files: FILES, kubeconfig: proxy.kubeconfig });
      expect([results.map(({ status }) => status), await statuses(ns)]).toEqual([Array(3).fill('changed'), []]);
    }));

  test("another helm's record of the same revision is not taken for ours", () =>
    throughProxy(async (proxy, ns) => {
      const directory = scratchFolder(FILES);
      const rival = async (response) => {
        await runTasks(helmTask(ns, 'values: {maps: 1}'), { files: FILES });
        response.destroy();
      };
      proxy.inject(rival, /^POST .*secrets/);
      const { results } = await runTasks(helmTask(ns, 'values: {maps: 2}'), {
        directory,
        kubeconfig: proxy.kubeconfig,
      });
      expect(results[0].result.msg).toContain('already exists');
      expect((await getObject('v1', 'ConfigMap', 'map-0', ns)).data).toEqual({ maps: '1' });
    }));

  test("a hook's end is noticed although its watch went silent", () =>
    throughProxy(async (proxy, ns) => {
      const watch = /jobs\?.*watch=true/;
      proxy.inject('silence', watch);
      const running = runTasks(helmTask(ns, 'values: {maps: 0, suspend: true}'), {
        files: FILES,
        kubeconfig: proxy.kubeconfig,
      });
      await eventually(() => proxy.seen(watch).length);
      await patchObject(await getObject('batch/v1', 'Job', 'hook-1', ns), { spec: { suspend: false } });
      expect([(await running).results[0].status, await statuses(ns)]).toEqual(['changed', ['deployed']]);
    }));

  test('its objects are managed by helm, and it may impersonate', () =>
    throughProxy(async (proxy, ns) => {
      const task = helmTask(ns, 'values: {maps: 1}');
      const options = { files: FILES, kubeconfig: proxy.kubeconfig };
      const { results } = await runTasks(`${task}\n${task}\n  environment: {HELM_KUBEASUSER: nobody}`, options);
      expect(results[1].result.msg).toContain('User "nobody" cannot');
      for (const [kind, name] of [
        ['ConfigMap', 'map-0'],
        ['Secret', 'sh.helm.release.v1.shop.v1'],
      ]) {
        expect((await getObject('v1', kind, name, ns)).metadata.managedFields).toMatchObject([
          { manager: expect.stringMatching(/^helm$/i) },
        ]);
      }
    }));

  test.each([
    ['unauthorized', /\(context `proxied`\) answered 401/],
    ['error', /\(context `proxied`\) answered 500/],
    ['reset', /cannot reach http:.* \(context `proxied`\): socket hang up/],
  ])('a lasting fault, %s, is named with the real server', (fault, message) =>
    throughProxy(async (proxy, ns) => {
      await createObject({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: ns } });
      proxy.inject(fault, /./, Infinity);
      const { results } = await runTasks(helmTask(ns, ''), { files: FILES, kubeconfig: proxy.kubeconfig });
      expect(results[0].result).toMatchObject({
        msg: expect.stringMatching(message),
        stderr: expect.stringMatching(message),
      });
    }),
  );

  test('the proxy that helm is given serves nobody else, and in check mode passes no write', () =>
    throughProxy(async (proxy, ns) => {
      const object = await createObject({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: ns } });
      const connections = new Connections({ env: {}, cwd: '.', kubeconfig: proxy.kubeconfig });
      const local = await (await connections.client()).with({ dryRun: true }).openProxy();
      const ask = async (request, api_key = undefined) =>
        (await connections.client({ kubeconfig: JSON.parse(local.kubeconfig), api_key })).request({
          path: `/api/v1/namespaces/${ns}`,
          ...request,
        });
      try {
        await expect(ask({ method: 'GET' }, 'another')).rejects.toMatchObject({ statusCode: 401 });
        expect(proxy.requests).toEqual([]);
        await ask({ method: 'DELETE' });
        expect([(await ask({ method: 'GET' })).metadata.uid, proxy.realWrites()]).toEqual([object.metadata.uid, []]);
      } finally {
        connections.close();
        await local.close();
      }
    }));

  test('a run that is stopped leaves the release failed, and not locked', async () => {
    const ns = await createNamespace('helm');
    namespaces.push(ns);
    const task = helmTask(ns, 'wait: true, values: {maps: 0, image: never-ready}');
    const cwd = scratchFolder({
      ...FILES,
      'play.yml': `- hosts: localhost\n  gather_facts: false\n  tasks:\n  ${task}`,
    });
    const stop = (child) =>
      eventually(() => getObject('apps/v1', 'Deployment', 'web', ns)).then(() => child.kill('SIGINT'));
    expect((await runbook(['play', 'play.yml'], { cwd, started: stop })).status).toBe(130);
    expect(await statuses(ns)).toEqual(['failed']);
  });
});
