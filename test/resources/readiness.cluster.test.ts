// No controller of a custom kind runs here: the tests write each status themselves.
import { Deployment, defineKind, Resource, ResourceFailedError, WaitTimeoutError } from '../../src/resources/index.ts';
import { createNamespace, deleteNamespace, testClient, uniqueName } from '../support/cluster.ts';
import {
  at,
  begun,
  conditions,
  installCrd,
  installCustomKinds,
  smallCrd,
  untilAccountExists,
  wrapperOf,
  writeStatus,
} from './cases.ts';

const widget = { apiVersion: `${uniqueName()}.example.com/v1`, kind: 'Widget', namespaced: true };
const note = { ...widget, kind: 'Note' };
const crds = [smallCrd(widget), smallCrd(note, { status: false })];
let namespace;
let client;
beforeAll(async () => {
  [namespace, client] = await Promise.all([
    createNamespace(),
    testClient(),
    installCustomKinds(),
    ...crds.map(installCrd),
  ]);
  await untilAccountExists(namespace);
});
afterAll(async () => {
  await deleteNamespace(namespace);
  for (const manifest of crds) await new Resource({ manifest, client }).delete();
});

const having = (...entries) => ({ conditions: conditions(...entries) });
const forklift = (category, entry) => ({
  observedGeneration: 1,
  conditions: conditions(entry).map((one) => ({ ...one, category })),
});
const machines = (updatedMachineCount, ...entries) => ({ machineCount: 3, updatedMachineCount, ...having(...entries) });
const address = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
const podSpec = {
  schedulerName: 'none',
  restartPolicy: 'Never',
  containers: [{ name: 'main', image: 'example.com/a' }],
};
const started = '2030-01-01T00:00:00Z';

const RUNNING = 'Running|True|Running|Running reconciliation';
const SUCCESS = ['Running|True|Successful|Awaiting next reconciliation', 'Successful', 'Failure|False'];
const FAILURE = [
  'Running|False|Running|Running reconciliation',
  'Successful|False',
  'Failure|True|Failed|no such image',
];

const RULES = [
  {
    kind: 'CatalogSource',
    waiting: [{ connectionState: { lastObservedState: 'CONNECTING' } }, 'connection is CONNECTING'],
    ready: [{ connectionState: { lastObservedState: 'READY' } }],
    failed: [[{ reason: 'SpecInvalidError', message: 'no image' }, 'SpecInvalidError (no image)']],
  },
  { kind: 'DataSource', waiting: [having('Ready|False|NotFound'), 'Ready=False (NotFound'], ready: [having('Ready')] },
  { kind: 'DataImportCron', waiting: [having('UpToDate|False'), 'UpToDate=False'], ready: [having('UpToDate')] },
  {
    kind: 'DataVolume',
    waiting: [{ phase: 'WaitForFirstConsumer' }, 'waiting for you: start a pod'],
    failed: [[{ phase: 'Failed', ...having('Running|False|Error|404 from the server') }, '404 from the server']],
  },
  ...['Hook', 'Host'].map((kind) => ({
    kind,
    waiting: [forklift('Warn', 'Slow'), 'Slow=True'],
    ready: [forklift('Required', 'Ready|True|Fine|Any words at all.')],
    failed: ['Critical', 'Error'].map((category) => [
      forklift(category, 'NotValid|True|Bad|no such thing'),
      'no such thing',
    ]),
  })),
  {
    kind: 'Migration',
    waiting: [{ ...forklift('Required', 'Ready'), observedGeneration: 0 }, 'has not seen generation 1'],
    ready: [forklift('Required', 'Ready')],
    failed: [
      [forklift('Advisory', 'Failed'), 'Failed=True'],
      [forklift('Advisory', 'Canceled'), 'Canceled=True'],
      [forklift('Critical', 'PlanNotValid'), 'PlanNotValid=True'],
    ],
  },
  {
    kind: 'ImageStream',
    waiting: [{ tags: [{ tag: 'latest', items: [] }] }, 'Tag latest has no image'],
    ready: [{ tags: [{ tag: 'latest', items: [{ image: 'sha256:1' }] }] }],
    failed: [
      [{ tags: [{ tag: 'latest', ...having('ImportSuccess|False|NotFound') }] }, 'latest was not imported (NotFound'],
    ],
  },
  {
    kind: 'KubeDescheduler',
    waiting: [{ readyReplicas: 0 }, '/descheduler to be ready'],
    failed: [[having('TargetConfigControllerDegraded|True|Bad|profiles clash'), 'profiles clash']],
  },
  {
    kind: 'MachineSet',
    waiting: [{ replicas: 0 }, '0 of 1 ready'],
    ready: [{ replicas: 1, readyReplicas: 1 }],
    failed: [[{ errorReason: 'InvalidConfiguration', errorMessage: 'no zone' }, 'InvalidConfiguration (no zone)']],
  },
  {
    kind: 'MachineConfigPool',
    waiting: [machines(2, 'Updated'), 'updatedMachineCount 2'],
    ready: [machines(3, 'Updated', 'Degraded|False')],
    failed: ['NodeDegraded', 'RenderDegraded'].map((type) => [
      machines(3, 'Updated', 'Degraded', `${type}|True|Broken|disk is full`),
      `${type}=True (Broken: disk is full)`,
    ]),
  },
  {
    kind: 'NodeHealthCheck',
    waiting: [{ phase: 'Paused' }, 'phase Paused'],
    ready: [{ phase: 'Enabled' }, { phase: 'Remediating' }],
    failed: [[{ phase: 'Disabled', reason: 'template not found' }, 'template not found']],
  },
  {
    kind: 'NodeNetworkConfigurationPolicy',
    waiting: [having('Available|False|ConfigurationProgressing'), 'ConfigurationProgressing'],
    ready: [having('Available')],
    failed: ['FailedToConfigure', 'NoMatchingNode'].map((reason) => [having(`Available|False|${reason}`), reason]),
  },
  { kind: 'Service', waiting: [{}, 'No load balancer'], ready: [address] },
  { kind: 'Ingress', waiting: [{}, 'No ingress controller'], ready: [address] },
  {
    kind: 'Pod',
    params: podSpec,
    waiting: [
      {
        containerStatuses: [
          {
            name: 'main',
            image: 'a',
            imageID: '',
            ready: false,
            restartCount: 0,
            state: { waiting: { reason: 'ErrImagePull' } },
          },
        ],
      },
      'container main is waiting (ErrImagePull)',
    ],
    ready: [having('Ready'), { phase: 'Succeeded' }],
    failed: [[{ phase: 'Failed', reason: 'Evicted' }, 'phase Failed (Evicted)']],
  },
  {
    kind: 'Job',
    params: { managedBy: 'example.com/none', template: { spec: podSpec } },
    waiting: [{ startTime: started, failed: 1 }, 'failed 1'],
    ready: [{ completionTime: started, succeeded: 1, ...having('SuccessCriteriaMet', 'Complete') }],
    failed: [[having('FailureTarget', 'Failed|True|BackoffLimitExceeded'), 'Failed=True (BackoffLimitExceeded']],
  },
  {
    kind: 'Widget',
    waiting: [having('Ready|False'), 'Ready=False'],
    ready: [having('Ready'), { observedGeneration: 1, conditions: [] }, having('Available')],
    failed: [[having('Ready|False', 'Stalled|True|NoQuota'), 'Stalled=True (NoQuota']],
  },
  { kind: 'Widget', waiting: [having('Ready', 'Reconciling'), 'Reconciling=True'] },
  { kind: 'Widget', waiting: [{ observedGeneration: 0, ...having('Ready', 'Stalled') }, 'has not seen generation 1'] },
  {
    kind: 'Widget',
    waiting: [{ conditions: [{ type: 'Ready', status: 'True', observedGeneration: 0 }] }, 'Ready=True'],
  },
  {
    kind: 'Widget',
    waiting: [{ phase: 'Installing' }, 'phase Installing'],
    ready: [{ phase: 'Running' }, { phase: 'NoError' }],
    failed: [
      [{ phase: 'Failed', reason: 'NoQuota' }, 'phase Failed (NoQuota)'],
      [{ state: 'InstallError', ...having('Ready') }, 'state InstallError'],
      [having('Failed'), 'Failed=True'],
    ],
  },
  { kind: 'Widget', waiting: [{ ready: false }, 'ready false'], ready: [{ ready: true }] },
  { kind: 'Widget', waiting: [{ state: 'not-ready' }, 'state not-ready'] },
  { kind: 'Widget', waiting: [having('Available', 'Degraded'), 'Degraded=True'] },
  { kind: 'Widget', waiting: [having('Succeeded|Unknown'), 'Succeeded=Unknown'], ready: [having('Succeeded')] },
  // An Ansible operator's resource: without `observedGeneration`, and then with it.
  {
    kind: 'Widget',
    waiting: [having(RUNNING), 'Running=True'],
    ready: [having(...SUCCESS)],
    failed: [[having(...FAILURE), 'no such image']],
  },
  { kind: 'Widget', waiting: [having(RUNNING, ...FAILURE.slice(1)), 'Running=True'], ready: [having(...SUCCESS)] },
  { kind: 'Widget', waiting: [at(0, ...SUCCESS), 'Successful=True'], ready: [at(1, ...SUCCESS)] },
  {
    kind: 'Widget',
    waiting: [at(0, ...FAILURE), 'Failure=True'],
    failed: [[at(1, RUNNING, ...FAILURE.slice(1)), 'no such image']],
  },
];

const generic = ({ apiVersion, kind }) => new Resource({ apiVersion, kind, name: uniqueName(), namespace, client });

describe.each(RULES)('$kind', ({ kind, params, waiting: [status, reason], ready = [], failed = [] }) => {
  let wrapper;
  beforeEach(async () => {
    wrapper = kind === 'Widget' ? generic(widget) : await wrapperOf(kind, namespace, params);
    await wrapper.deploy({ wait: false });
    await writeStatus(wrapper, status);
  });
  afterEach(() => wrapper.delete());

  test(`times out, saying: ${reason}`, async () => {
    const error = await wrapper.waitReady({ timeout: 0 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(WaitTimeoutError);
    expect(error.message).toContain(reason);
  });

  for (const [index, next] of ready.entries()) {
    test(`becomes ready (${index})`, async () => {
      const { result } = await begun((options) => wrapper.waitReady(options));
      await writeStatus(wrapper, next);
      expect((await result).status).toMatchObject(next);
    });
  }

  for (const [next, cause] of failed) {
    test(`fails at once, saying: ${cause}`, async () => {
      const { result } = await begun((options) => wrapper.waitReady(options));
      await writeStatus(wrapper, next);
      await expect(result).rejects.toThrow(ResourceFailedError);
      await expect(result).rejects.toThrow(cause);
    });
  }
});

test('an unknown kind is ready at once only if it has no status to wait for', async () => {
  await expect(generic(note).deploy({ wait: true, timeout: 0 })).resolves.toBeDefined();
  await expect(generic(widget).deploy({ wait: true, timeout: 0 })).rejects.toThrow('no status');
});

describe('after an update, only a later run of an Ansible operator that writes no generation counts', () => {
  const run = (completion, ...entries) => ({
    conditions: conditions(...entries).map((one) => ({ ...one, ansibleResult: { completion } })),
  });
  const last = run('last', ...SUCCESS);

  test.each([
    ['none is under way', [run('a', ...SUCCESS)]],
    ['one is under way, and succeeds', [having(RUNNING), run('a', ...SUCCESS)]],
    ['one is under way, and fails', [having(RUNNING), run('a', ...FAILURE), having(RUNNING)]],
    ['one is under way, and its end is missed', [having(RUNNING), having(RUNNING, 'Successful|False')]],
  ])('%s', async (_, [first, ...later]) => {
    const wrapper = await generic(widget).deploy();
    await writeStatus(wrapper, first);
    const { result } = await begun((options) => wrapper.update({ spec: { size: 2 } }, { ...options, wait: true }));
    const outcome = result.catch((error) => error);
    for (const status of [...later, last]) await writeStatus(wrapper, status);
    expect((await outcome).status).toEqual(last);
  });
});

test('a kind that declares no readiness is ready unless its status says otherwise', async () => {
  const Widget = defineKind({ ...widget, parameters: {} });
  const wrapper = await new Widget({ name: uniqueName(), namespace, client }).deploy({ wait: true, timeout: 0 });
  await writeStatus(wrapper, { phase: 'Failed' });
  await expect(wrapper.waitReady()).rejects.toThrow(ResourceFailedError);
});

describe('with the real controllers', () => {
  const workload = (spec = {}) => {
    const labels = { app: uniqueName() };
    const template = {
      metadata: { labels },
      spec: { containers: podSpec.containers, terminationGracePeriodSeconds: 0, ...spec },
    };
    return { selector: { matchLabels: labels }, template };
  };

  test('a Deployment is ready after each scaling', async () => {
    const deployment = await (await wrapperOf('Deployment', namespace, workload())).deploy({ wait: true });
    for (const replicas of [2, 0]) {
      await deployment.scale(replicas, { wait: true });
      expect((await deployment.instance()).status.availableReplicas ?? 0).toBe(replicas);
    }
  });

  test.each([
    ['StatefulSet', { readyReplicas: 1, updatedReplicas: 1 }],
    ['DaemonSet', { observedGeneration: 1, numberAvailable: expect.any(Number) }],
  ])('a %s becomes ready', async (kind, status) => {
    const wrapper = await (await wrapperOf(kind, namespace, workload())).deploy();
    expect((await wrapper.waitReady()).status).toMatchObject(status);
  });

  test("a Deployment past its deadline fails, with its pod's trouble and events", async () => {
    const params = { ...workload({ nodeSelector: { zone: 'none' } }), progressDeadlineSeconds: 2 };
    const { message } = await (await wrapperOf('Deployment', namespace, params))
      .deploy({ wait: true })
      .catch((error) => error);
    expect(message).toMatch(/failed: Progressing=False \(ProgressDeadlineExceeded/);
    expect(message).toMatch(/Pod case-\S+: phase Pending, PodScheduled=False \(Unschedulable/);
    expect(message).toMatch(/Warning on Pod \S+ \(FailedScheduling/);
  });

  test("a descheduler is ready when its operator's Deployment is", async () => {
    const descheduler = await (await wrapperOf('KubeDescheduler', namespace)).deploy();
    const { result } = await begun((options) => descheduler.waitReady(options));
    await new Deployment({ name: 'descheduler', namespace, client, ...workload() }).deploy();
    expect((await result).kind).toBe('KubeDescheduler');
  });
});
