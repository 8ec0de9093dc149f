// `k8s_resource` on kinds that have no wrapper.
import { installCrd, smallCrd } from '../resources/cases.ts';
import { createNamespace, deleteNamespace, deleteObject, getObject, uniqueName } from '../support/cluster.ts';
import { FaultProxy, refuseWith } from '../support/fault-proxy.ts';
import { runTasks } from '../support/play.ts';

const text = { type: 'string' };
const SPEC = {
  type: 'object',
  required: ['replicaCount'],
  properties: {
    replicaCount: { type: 'integer' },
    name: text,
    admin_user: text,
    mode: { type: 'string', enum: ['Fast', 'Safe'] },
    anything: { 'x-kubernetes-preserve-unknown-fields': true },
    backups: {
      type: 'array',
      items: {
        type: 'object',
        properties: { timeZone: text, podLabels: { type: 'object', additionalProperties: text } },
      },
    },
  },
};

const crds = [];
function crdOf(spec, { kind = `K${uniqueName('ind').replace('-', '')}`, version = 'v1alpha1' } = {}) {
  const apiVersion = `${uniqueName()}.example.com/${version}`;
  const crd = smallCrd({ apiVersion, kind, namespaced: true });
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = spec;
  crds.push(crd);
  return { crd, apiVersion, kind };
}

const typed = crdOf(SPEC);
let namespace;
beforeAll(async () => {
  [namespace] = await Promise.all([createNamespace(), installCrd(typed.crd)]);
});
afterAll(() => Promise.all([deleteNamespace(namespace), ...crds.map(deleteObject)]));

/** Gives what each task registered. */
async function play(tasks, options = {}) {
  const lines = tasks.map(
    (task, index) => `- ${JSON.stringify({ ...task, register: `step${index}`, ignore_errors: true })}`,
  );
  const { variables } = await runTasks(lines.join('\n'), options);
  return tasks.map((_, index) => variables[`step${index}`]);
}

const resource = (args) => ({ k8s_resource: { kind: typed.kind, name: 'one', namespace, ...args } });

test("parameters come from the cluster's schema, in snake_case at any depth", async () => {
  const backups = [{ time_zone: 'UTC', pod_labels: { time_zone: 'kept' } }, { timeZone: 'CET' }];
  const params = { replica_count: '2', name: 'Ann', admin_user: 'root', anything: [1], backups, labels: { a_b: 'c' } };
  const steps = [{ params }, { params }, { params: { mode: 'Safe', name: null } }, { state: 'absent' }];
  const [created, again, patched, deleted] = await play(steps.map(resource));
  const spec = {
    replicaCount: 2,
    admin_user: 'root',
    anything: [1],
    backups: [{ timeZone: 'UTC', podLabels: { time_zone: 'kept' } }, { timeZone: 'CET' }],
  };
  expect(created.result).toMatchObject({ metadata: { labels: { a_b: 'c' } }, spec: { ...spec, name: 'Ann' } });
  expect(patched.result.spec).toEqual({ ...spec, mode: 'Safe' });
  expect([created, again, patched, deleted].map(({ changed }) => changed)).toEqual([true, false, true, true]);
});

test.each([
  [{ params: { replica_cout: 1 } }, '`replica_cout` is not a known parameter: did you mean `replica_count`?'],
  [{ params: { mode: 'Safe' } }, '`replica_count` is required'],
  [{ params: { replica_count: 1, mode: 'Slow' } }, '`mode` must be one of Fast, Safe'],
  [{ params: { replica_count: 1, backups: [{ time_zome: 'UTC' }] } }, 'spec.backups[0].time_zome'],
  [{ params: { replica_count: 1, backups: [{ time_zone: 'UTC', timeZone: 'CET' }] } }, 'spec.backups[0].time_zone'],
  [{ namespace: undefined }, '`namespace` is required'],
  [{ kind: 'Unheardof' }, 'the server serves no such kind'],
])('%j is refused, and nothing is written', async (args, message) => {
  const [step] = await play([resource({ name: 'refused', ...args })]);
  expect(step).toMatchObject({ failed: true, msg: expect.stringContaining(message) });
  expect(await getObject(typed.apiVersion, typed.kind, 'refused', namespace)).toBeUndefined();
});

test.each([true, false])(
  'a free-form kind that the run defines takes its parameters as written (check mode: %s)',
  async (checkMode) => {
    const { crd, kind, apiVersion } = crdOf({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true });
    const params = { cache_size: 3, maxAge: '1h' };
    const [, step] = await play([{ k8s: { definition: crd } }, resource({ kind, params })], { checkMode });
    expect(step).toMatchObject({ changed: true, result: { apiVersion, spec: params } });
    if (checkMode) crds.pop();
  },
);

test('a name that two groups have needs `api_version`', async () => {
  const first = crdOf(SPEC);
  const second = crdOf(SPEC, { kind: first.kind });
  await Promise.all([first.crd, second.crd].map(installCrd));
  const args = { kind: first.kind, params: { replica_count: 1 } };
  expect(await play([resource(args), resource({ ...args, api_version: second.apiVersion })])).toMatchObject([
    { failed: true, msg: expect.stringContaining('is in several API groups') },
    { changed: true, result: { apiVersion: second.apiVersion } },
  ]);
});

test("wait_for finds a wrapper's namesake in another group's v1, where the cluster has only that", async () => {
  const { crd, apiVersion } = crdOf(SPEC, { kind: 'Provider', version: 'v1' });
  await installCrd(crd);
  const proxy = await FaultProxy.start();
  // Another test may have installed Forklift's.
  proxy.inject(refuseWith(404, 'NotFound'), /^GET \/apis\/forklift/, Infinity);
  const create = resource({ kind: 'Provider', api_version: apiVersion, params: { replica_count: 1 } });
  const wait = { wait_for: { kind: 'Provider', name: 'one', namespace, jsonpath: '.spec.replicaCount' } };
  const [, { resources }] = await play([create, wait], { kubeconfig: proxy.kubeconfig }).finally(() => proxy.close());
  expect(resources).toMatchObject([{ apiVersion }]);
});

test('wait_for takes v1 of a kind whose generated wrapper has a later version', async () => {
  const params = { scale_target_ref: { kind: 'Deployment', name: 'web', api_version: 'apps/v1' }, max_replicas: 2 };
  const kind = 'HorizontalPodAutoscaler';
  const wait = { wait_for: { kind, name: 'one', namespace, jsonpath: '.spec.maxReplicas' } };
  const [{ result }, { resources }] = await play([resource({ kind, params }), wait]);
  expect([result.apiVersion, resources[0].apiVersion]).toEqual(['autoscaling/v2', 'autoscaling/v1']);
});

test("a wrapper's pieces of a manifest take snake_case too", async () => {
  const params = {
    pod_selector: { match_labels: { match_labels: 'a' } },
    ingress: [{ from: [{ ip_block: { cidr: '192.0.2.0/24' } }] }],
  };
  const [{ result }] = await play([resource({ kind: 'NetworkPolicy', params })]);
  expect(result.spec).toMatchObject({
    podSelector: { matchLabels: { match_labels: 'a' } },
    ingress: [{ from: [{ ipBlock: { cidr: '192.0.2.0/24' } }] }],
  });
});
