// The kinds whose parameters are generated. Their CRDs are upstream's where RUNBOOK_TEST_CRDS has them, and else our own.
import { Connections } from '../../src/kube/connections.ts';
import { snakeCase } from '../../src/modules/kubernetes/k8s-resource-params.ts';
import { ResourceFailedError, WaitTimeoutError } from '../../src/resources/index.ts';
import { definitions } from '../../src/resources/registry.ts';
import { createNamespace, deleteNamespace, deleteObject, testClient, uniqueName } from '../support/cluster.ts';
import { answerWith, FaultProxy } from '../support/fault-proxy.ts';
import { runTasks } from '../support/play.ts';
import {
  begun,
  conditions,
  installCrd,
  readCases,
  realCrds,
  STOCK_VERSION,
  smallCrd,
  untilAccountExists,
  WRAPPERS,
  writeStatus,
} from './cases.ts';
import { STATES } from './modelled-states.ts';

const CASES = readCases('modelled-kinds');
const isStock = ({ apiVersion }) => STOCK_VERSION.test(apiVersion);
const names = Object.keys(CASES);
const custom = names.filter((name) => !isStock(WRAPPERS[name].definition));
const real = new Map(realCrds().map((crd) => [crd.spec.names.kind, crd]));
const crds = custom.map((name) => real.get(name) ?? smallCrd(WRAPPERS[name].definition, { isOpen: true }));

let namespace;
let client;
const made = [];
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient(), ...crds.map(installCrd)]);
  await untilAccountExists(namespace);
});
afterAll(async () => {
  await Promise.all(made.map((wrapper) => wrapper.delete()));
  await Promise.all([deleteNamespace(namespace), ...crds.map(deleteObject)]);
});

function caseOf(className) {
  const unique = uniqueName('case');
  const text = JSON.stringify(CASES[className]).replaceAll('NAMESPACE', namespace).replaceAll('NAME', unique);
  const { name = unique, params, spec = params, dryRun } = JSON.parse(text);
  return { name, params, dryRun, stored: WRAPPERS[className].definition.parametersAt === 'root' ? spec : { spec } };
}

async function deployed(className, overrides = {}) {
  const { name, params } = caseOf(className);
  const wrapper = await new WRAPPERS[className]({ name, namespace, client, ...params, ...overrides }).deploy();
  made.push(wrapper);
  return wrapper;
}

test('every kind that the server stores has a wrapper, and every generated one has a case', async () => {
  const wrapped = definitions().map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  const stored = (await client.allResources()).filter(
    (api) => isStock(api) && api.preferred && api.verbs.includes('watch'),
  );
  expect(stored.length).toBeGreaterThan(50);
  expect(stored.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`).filter((one) => !wrapped.includes(one))).toEqual(
    [],
  );
  const generated = Object.keys(WRAPPERS).filter((name) => WRAPPERS[name].definition?.takesPartialParameters);
  expect(names.toSorted()).toEqual(generated.sort());
});

// Project is not among them: OpenShift serves it without a CRD.
for (const className of names.filter((name) => name !== 'Project')) {
  const hasSchema = !custom.includes(className) || real.has(className);
  (hasSchema ? test : test.skip)(`${className} is accepted by its own schema under strict validation`, async () => {
    const { name, params, stored } = caseOf(className);
    const wrapper = new WRAPPERS[className]({ name, namespace, client, dryRun: true, ...params });
    expect(await wrapper.create(wrapper.toManifest(), { fieldValidation: 'Strict' })).toMatchObject(stored);
    const misspelled = new WRAPPERS[className]({ name, namespace, client, dryRun: true, ...params, pawsed: true });
    await expect(misspelled.deploy()).rejects.toThrow(/unknown field.*pawsed/);
  });
}

test.each(names.filter((name) => !CASES[name].dryRun))(
  'k8s_resource creates a %s, leaves it alone and deletes it',
  async (className) => {
    const { name, params, stored } = caseOf(className);
    const { apiVersion, kind } = WRAPPERS[className].definition;
    const address = { kind, name, namespace, ...(kind !== className && { api_version: apiVersion }) };
    const present = {
      ...address,
      params: Object.fromEntries(Object.entries(params).map(([key, value]) => [snakeCase(key), value])),
    };
    const tasks = [present, present, { ...address, state: 'absent' }].map(
      (args, index) => `- ${JSON.stringify({ k8s_resource: args, register: `step${index}` })}`,
    );
    expect((await runTasks(tasks.join('\n'))).variables).toMatchObject({
      step0: { changed: true, result: { apiVersion, ...stored } },
      step1: { changed: false },
      step2: { changed: true },
    });
  },
);

async function expectOutcome(wait, Failure, text) {
  const error = await wait.then(
    () => 'ready',
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(Failure);
  expect(error.message).toContain(text);
}

describe('by a status that the test writes', () => {
  beforeAll(async () => {
    for (const [name, phase] of Object.entries({
      'cache.v1': 'Succeeded',
      'cache.v2': 'Succeeded',
      'cache.v3': 'Failed',
    }))
      await writeStatus(await deployed('ClusterServiceVersion', { name }), { phase });
  });

  const rows = Object.entries(STATES).flatMap(([kind, states]) => states.map((state) => ({ kind, ...state })));
  test.each(rows)('a $kind is $outcome ($#)', async ({ kind, status, outcome, text }) => {
    const wrapper = await deployed(kind);
    const written = await writeStatus(wrapper, status);
    const look = wrapper.waitReady({ timeout: 0 });
    if (outcome === 'ready') expect((await look).status).toEqual(written.status);
    else await expectOutcome(look, outcome === 'failed' ? ResourceFailedError : WaitTimeoutError, text);
    if (outcome === 'stuck')
      await expectOutcome(wrapper.waitReady({ timeout: 30, stuckAfter: 0 }), ResourceFailedError, text);
  });

  // The real controller first looks at an autoscaler after 15 seconds.
  test.each(['autoscaling/v2', 'autoscaling/v1'])('an autoscaler of %s', async (apiVersion) => {
    const written = await deployed('HorizontalPodAutoscaler');
    const manifest = { apiVersion, metadata: { name: written.name, namespace } };
    const lookAt = async (...entries) => {
      await writeStatus(written, { conditions: conditions(...entries) });
      return new WRAPPERS.HorizontalPodAutoscaler({ manifest, client }).waitReady({ timeout: 0 });
    };
    expect(await lookAt('AbleToScale', 'ScalingActive')).toMatchObject(manifest);
    expect(await lookAt('AbleToScale', 'ScalingActive|False|ScalingDisabled')).toMatchObject(manifest);
    await expect(lookAt('AbleToScale', 'ScalingActive|False|FailedGetResourceMetric')).rejects.toThrow(
      WaitTimeoutError,
    );
    await expect(lookAt('AbleToScale|False', 'ScalingActive')).rejects.toThrow(WaitTimeoutError);
  });

  test('wait_for fails on a failed ClusterServiceVersion', async () => {
    const { variables } = await runTasks(
      `- {wait_for: {kind: ClusterServiceVersion, name: cache.v3, namespace: ${namespace}}, register: it, ignore_errors: true}`,
    );
    expect(variables.it).toMatchObject({ failed: true, msg: expect.stringContaining('failed: phase Failed') });
  });

  test('an InstallPlan is approved by its helper, or by a task that names nothing else', async () => {
    const [first, second] = [await deployed('InstallPlan'), await deployed('InstallPlan')];
    await first.approve();
    await runTasks(
      `- k8s_resource: {kind: InstallPlan, name: ${second.name}, namespace: ${namespace}, params: {approved: yes}}`,
    );
    for (const plan of [first, second])
      expect((await plan.instance()).spec).toMatchObject({ approved: true, approval: 'Manual' });
  });
});

describe('with the real controllers', () => {
  test.each(['ReplicaSet', 'ReplicationController', 'PersistentVolume', 'ResourceQuota', 'ValidatingAdmissionPolicy'])(
    'a %s is not ready as it is created, and then becomes so',
    async (kind) => {
      const { name, params } = caseOf(kind);
      const wrapper = new WRAPPERS[kind]({ name, namespace, client, ...params });
      made.push(wrapper);
      const { test: isReady } = WRAPPERS[kind].definition.readiness.ready;
      expect(isReady(await wrapper.create(wrapper.toManifest()))).toBe(false);
      expect(isReady(await wrapper.waitReady({ timeout: 60 }))).toBe(true);
    },
  );

  test.each([
    ['APIService', 'v1.apps'],
    ['FlowSchema', 'catch-all'],
    ['ServiceCIDR', 'kubernetes'],
  ])("the server's own %s is ready, and one without a status is not", async (kind, name) => {
    const object = await new WRAPPERS[kind]({ name, client }).waitReady({ timeout: 60 });
    expect(WRAPPERS[kind].definition.readiness.ready.test({ ...object, status: {} })).toBe(false);
  });

  test.each([
    ['FlowSchema', 'Dangling', 'True', 'Dangling=True'],
    ['PodDisruptionBudget', 'DisruptionAllowed', 'False', '0 pods are healthy, and it asks for 1'],
  ])('a %s that refers to nothing is not ready', async (kind, type, status, text) => {
    const wrapper = await deployed(kind);
    await wrapper.waitForCondition(type, status, { timeout: 60 });
    await expectOutcome(wrapper.waitReady({ timeout: 0 }), WaitTimeoutError, text);
  });

  test('a budget is ready when its pods are', async () => {
    const set = await deployed('ReplicaSet');
    const budget = await deployed('PodDisruptionBudget', { selector: { matchLabels: { app: set.name } } });
    expect((await budget.waitReady({ timeout: 60 })).status.currentHealthy).toBe(1);
    await set.scale(0, { wait: true });
    expect((await set.instance()).status.replicas).toBe(0);
  });

  test('a ReplicaSet whose pods are refused fails, but only once that has lasted', async () => {
    const set = await deployed('ReplicaSet', { replicas: 0 });
    await set.update({ spec: { replicas: 1, template: { spec: { serviceAccountName: 'none' } } } });
    await set.waitForCondition('ReplicaFailure');
    await expectOutcome(set.waitReady({ timeout: 0 }), WaitTimeoutError, 'ReplicaFailure=True');
    await expectOutcome(set.waitReady({ stuckAfter: 0 }), ResourceFailedError, 'still ReplicaFailure');
  });

  test('a PersistentVolume that cannot be reclaimed fails', async () => {
    const claimRef = { namespace, name: 'gone', uid: 'gone' };
    const volume = await deployed('PersistentVolume', { claimRef, persistentVolumeReclaimPolicy: 'Delete' });
    await expectOutcome(volume.waitReady({ timeout: 60 }), ResourceFailedError, 'phase Failed');
  });
});

describe("a VirtualMachine's requests, which a stand-in answers as KubeVirt does", () => {
  let proxy;
  let machine;
  let viaProxy;
  beforeEach(async () => {
    [proxy, machine] = await Promise.all([FaultProxy.start(), deployed('VirtualMachine')]);
    const proxied = await new Connections({ env: {}, cwd: '/', kubeconfig: proxy.kubeconfig }).client();
    viaProxy = (options = {}) =>
      new WRAPPERS.VirtualMachine({ name: machine.name, namespace, client: proxied, ...options });
  });
  afterEach(() => proxy.close());

  const running = { created: true, ready: true, printableStatus: 'Running', stateChangeRequests: null };
  const stopped = { created: false, ready: false, printableStatus: 'Stopped', stateChangeRequests: null };

  test.each([
    ['start', stopped, running],
    ['stop', running, stopped],
    ['restart', running, running],
  ])('%s waits until it has been carried out', async (action, before, after) => {
    await writeStatus(machine, before);
    proxy.inject(async (response) => {
      await writeStatus(machine, { stateChangeRequests: [{ action: action === 'start' ? 'Start' : 'Stop' }] });
      response.writeHead(202).end();
    }, /^PUT /);
    const { result } = await begun((options) => viaProxy()[action]({ ...options, wait: true }));
    await writeStatus(machine, after);
    await result;
    const path = `/apis/subresources.kubevirt.io/v1/namespaces/${namespace}/virtualmachines/${machine.name}/${action}`;
    expect(proxy.realWrites()).toMatchObject([{ method: 'PUT', path, body: '{}' }]);
  });

  test('a dry run says so in the body, and does not wait', async () => {
    proxy.inject(answerWith(202, ''), /^PUT /);
    await viaProxy({ dryRun: true }).start({ wait: true, timeout: 0 });
    expect(proxy.seen(/^PUT /)).toMatchObject([{ body: '{"dryRun":["All"]}' }]);
  });

  test('a restart whose answer is lost is not sent again', async () => {
    proxy.inject('reset', /^PUT /);
    await expect(viaProxy().restart()).rejects.toMatchObject({ code: 'connection' });
    expect(proxy.seen(/^PUT /)).toHaveLength(1);
  });

  test('a refusal is thrown', async () => {
    proxy.inject('conflict', /^PUT /);
    await expect(viaProxy().start()).rejects.toMatchObject({ statusCode: 409 });
  });
});
