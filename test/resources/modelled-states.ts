// What the controllers of the generated kinds write, and what each status means. Each is valid under the upstream CRD.
import { rootCertificates } from 'node:tls';
import { at, conditions } from './cases.ts';

const TIME = '2030-01-01T00:00:00Z';
const having = (...entries) => ({ conditions: conditions(...entries) });

const ready = (status) => ({ outcome: 'ready', status });
const working = (status, text) => ({ outcome: 'working', status, text });
const failed = (status, text) => ({ outcome: 'failed', status, text });
/** Working at first, and failed if it lasts. */
const stuck = (status, text) => ({ outcome: 'stuck', status, text });

const router = (routerName, entry, host = 'shop.example.com') => ({ routerName, host, ...having(entry) });
const update = (state, version, ...entries) => ({
  observedGeneration: 1,
  versionHash: 'a',
  desired: { version, image: 'a' },
  history: [{ state, version, image: 'a', verified: true, startedTime: TIME, completionTime: TIME }],
  availableUpdates: [],
  ...having(...entries),
});
const subscribed = (state, installedCSV, ...entries) => ({
  lastUpdated: TIME,
  state,
  installedCSV,
  currentCSV: 'cache.v2',
  ...having(...entries),
});
const plan = (phase, ...entries) => ({ phase, catalogSources: [], ...having(...entries) });
const group = (namespaces, ...entries) => ({ lastUpdated: TIME, namespaces, ...having(...entries) });
const forklift = (...entries) => ({
  observedGeneration: 1,
  conditions: entries.map(([category, entry]) => ({ ...conditions(entry)[0], category })),
});
const parent = (name, report) => ({ parentRef: { name }, controllerName: 'example.com/none', ...report });
const listener = (entry) => ({ name: 'web', attachedRoutes: 0, supportedKinds: [], ...at(1, entry) });
const binding = (report) => ({
  bindings: [{ group: 'monitoring.coreos.com', resource: 'prometheuses', name: 'main', namespace: 'a', ...report }],
});
const application = (status, health, { targetRevision = 'v2', ...rest } = {}) => ({
  sync: {
    status,
    revision: 'b',
    comparedTo: {
      destination: {},
      source: { repoURL: 'https://example.com/shop.git', path: 'deploy', targetRevision },
    },
  },
  health: { status: health },
  ...rest,
});
const lastSync = (phase, revision) => ({
  operationState: { phase, message: 'quota is full', operation: {}, startedAt: TIME, syncResult: { revision } },
});

const issuer = [
  ready(at(1, 'Ready')),
  working(at(1, 'Ready|False|ErrGetKeyPair'), 'ErrGetKeyPair'),
  working(at(0, 'Ready'), 'Ready=True'),
];
const monitor = [
  ready({}),
  ready(binding(at(1, 'Accepted'))),
  working(binding(at(0, 'Accepted|False')), 'prometheuses/main: Accepted=False'),
  failed(binding(at(1, 'Accepted|False|InvalidConfiguration')), 'prometheuses/main: Accepted=False (InvalidConf'),
];

export const STATES = {
  Route: [
    ready({ ingress: [router('a', 'Admitted|False'), router('b', 'Admitted')] }),
    working({ ingress: [] }, 'No router has seen its host'),
    working({ ingress: [router('a', 'Admitted', 'old.example.com')] }, 'No router has seen its host'),
    failed({ ingress: [router('a', 'Admitted|False|HostAlreadyClaimed')] }, 'Router a: Admitted=False (HostAlready'),
  ],
  Project: [ready({ phase: 'Active' }), working({ phase: 'Terminating' }, 'phase Terminating')],
  KubeletConfig: [
    ready({ observedGeneration: 1, ...having('Failure|False', 'Success') }),
    ready({ observedGeneration: 1, ...having('Accepted|False', 'Accepted') }),
    working({ observedGeneration: 0, ...having('Success') }, 'has not seen generation 1'),
    failed(having('Success', 'Failure|False|Bad|no such pool'), 'no such pool'),
    failed(having('Accepted', 'Accepted|False|Bad|no such pool'), 'no such pool'),
  ],
  ClusterOperator: [
    ready(having('Available', 'Progressing|False', 'Degraded|False')),
    working(having('Available', 'Progressing', 'Degraded'), 'Progressing=True'),
    working(having('Available|False', 'Progressing|False'), 'Available=False'),
    failed(having('Available', 'Progressing|False', 'Degraded|True|NodeDown'), 'Degraded=True (NodeDown'),
  ],
  ClusterVersion: [
    ready(update('Completed', '4.20.2', 'Available', 'Progressing|False', 'Failing|False')),
    working(update('Completed', '4.20.1', 'Available', 'Progressing|False'), 'update to 4.20.1 is Completed'),
    working(update('Partial', '4.20.2', 'Available', 'Progressing', 'Failing'), 'update to 4.20.2 is Partial'),
    failed(update('Completed', '4.20.1', 'Available', 'ReleaseAccepted|False|RetrievePayload'), 'RetrievePayload'),
    failed(update('Completed', '4.20.1', 'Available', 'Invalid'), 'Invalid=True'),
    failed(update('Completed', '4.20.2', 'Available', 'Progressing|False', 'Failing'), 'Failing=True'),
  ],
  ClusterServiceVersion: [
    ready({ phase: 'Succeeded' }),
    working({ phase: 'Installing', reason: 'InstallWaiting' }, 'phase Installing (InstallWaiting)'),
    failed({ phase: 'Failed', reason: 'NoOperatorGroup' }, 'phase Failed (NoOperatorGroup)'),
  ],
  InstallPlan: [
    ready(plan('Complete')),
    working(plan('RequiresApproval'), 'waiting for you: approve it'),
    failed(plan('Failed', 'Installed|False|InstallComponentFailed'), 'InstallComponentFailed'),
  ],
  OperatorGroup: [
    ready(group(['shop'])),
    working(group(['former']), 'Its namespaces are ["former"]'),
    failed(group(['shop'], 'MultipleOperatorGroup'), 'MultipleOperatorGroup=True'),
    failed(group(['shop'], 'OperatorGroupServiceAccount|True|ServiceAccountNotFound'), 'ServiceAccountNotFound'),
  ],
  // The test has made cache.v1 and cache.v2, which have Succeeded, and cache.v3, which has Failed.
  Subscription: [
    ready(subscribed('AtLatestKnown', 'cache.v2')),
    ready(subscribed('UpgradePending', 'cache.v1', 'InstallPlanPending|True|RequiresApproval')),
    working(subscribed('UpgradePending', 'cache.v1', 'InstallPlanPending|True|Installing'), 'state is UpgradePending'),
    working(subscribed('UpgradePending', undefined, 'InstallPlanPending|True|RequiresApproval'), 'RequiresApproval'),
    stuck(
      subscribed('AtLatestKnown', 'cache.v2', 'ResolutionFailed|True|Unsatisfiable|no such channel'),
      'no such channel',
    ),
    failed(subscribed('UpgradePending', undefined, 'InstallPlanFailed'), 'InstallPlanFailed=True'),
    failed(subscribed(undefined, undefined, 'BundleUnpackFailed'), 'BundleUnpackFailed=True'),
    failed(subscribed('UpgradeFailed', 'cache.v1'), 'state UpgradeFailed'),
    failed({ ...subscribed('AtLatestKnown', 'cache.v3'), currentCSV: 'cache.v3' }, 'cache.v3 failed: phase Failed'),
  ],
  VirtualMachine: [
    ready({ created: true, ready: true, printableStatus: 'Running' }),
    // A change that needs a restart leaves `observedGeneration` behind for as long as the machine runs.
    ready({ created: true, ready: true, observedGeneration: 0, desiredGeneration: 1 }),
    working({ created: true, ready: true, desiredGeneration: 0 }, 'has not seen generation 1'),
    working({ created: true, ready: true, stateChangeRequests: [{ action: 'Stop' }] }, 'Its state is'),
    working({ printableStatus: 'Stopped' }, 'Its state is Stopped'),
    stuck({ printableStatus: 'ErrorUnschedulable' }, 'Its state is ErrorUnschedulable'),
    stuck({ printableStatus: 'Starting', ...having('Failure|True|FailedCreate') }, 'FailedCreate'),
    failed({ printableStatus: 'CrashLoopBackOff', observedGeneration: 0, desiredGeneration: 0 }, 'CrashLoopBackOff'),
    failed({ printableStatus: 'DataVolumeError' }, 'DataVolumeError'),
  ],
  VirtualMachineInstance: [
    ready({ phase: 'Running', ...having('Ready') }),
    working({ phase: 'Running', ...having('Ready|False|GuestNotRunning') }, 'GuestNotRunning'),
    failed({ phase: 'Failed' }, 'phase Failed'),
    failed({ phase: 'Succeeded' }, 'phase Succeeded'),
  ],
  Plan: [
    ready(forklift(['Required', 'Ready'], ['Warn', 'Slow'])),
    working(forklift(['Advisory', 'ValidatingVDDK']), 'ValidatingVDDK=True'),
    failed(forklift(['Critical', 'VMNotFound']), 'VMNotFound=True'),
    failed(forklift(['Required', 'Ready'], ['Advisory', 'Failed']), 'Failed=True'),
    failed(forklift(['Advisory', 'Archived']), 'Archived=True'),
  ],
  Provider: [
    ready(forklift(['Required', 'Ready'])),
    working({ phase: 'Staging', ...forklift(['Required', 'ConnectionTestSucceeded']) }, 'phase Staging'),
    failed(forklift(['Critical', 'ConnectionTestFailed']), 'ConnectionTestFailed=True'),
  ],
  Certificate: [
    ready(at(1, 'Ready')),
    ready({ lastFailureTime: TIME, ...at(1, 'Ready', 'Issuing|False|Failed') }),
    working(at(1, 'Ready|False|DoesNotExist', 'Issuing'), 'DoesNotExist'),
    working(at(0, 'Ready'), 'Ready=True'),
    working({ lastFailureTime: TIME, ...at(0, 'Ready|False', 'Issuing|False|Failed') }, 'Ready=False'),
    failed({ lastFailureTime: TIME, ...at(1, 'Ready|False', 'Issuing|False|Denied') }, 'Issuing=False (Denied'),
  ],
  Issuer: issuer,
  ClusterIssuer: issuer,
  ServiceMonitor: monitor,
  PodMonitor: monitor,
  PrometheusRule: monitor,
  Gateway: [
    ready({ ...at(1, 'Accepted', 'Programmed'), listeners: [listener('Programmed')] }),
    working(at(0, 'Accepted', 'Programmed'), 'Programmed=True'),
    working(at(1, 'Accepted|False|Pending', 'Programmed|False|AddressNotAssigned'), 'AddressNotAssigned'),
    working(
      { ...at(1, 'Programmed'), listeners: [listener('Programmed|False|Invalid')] },
      'Listener web: Programmed=False',
    ),
    failed(at(1, 'Accepted|False|InvalidParameters'), 'InvalidParameters'),
    failed(at(1, 'Accepted', 'Programmed|False|AddressNotUsable'), 'AddressNotUsable'),
  ],
  HTTPRoute: [
    ready({ parents: [parent('front', at(1, 'Accepted', 'ResolvedRefs')), parent('former', at(1, 'Accepted|False'))] }),
    working({ parents: [parent('former', at(1, 'Accepted'))] }, '/front has not seen it'),
    working({ parents: [parent('front', at(0, 'Accepted'))] }, 'front: Accepted=True'),
    working({ parents: [parent('front', at(1, 'Accepted', 'ResolvedRefs|False|BackendNotFound'))] }, 'BackendNotFound'),
    failed({ parents: [parent('front', at(1, 'Accepted|False|NotAllowedByListeners'))] }, 'NotAllowedByListeners'),
  ],
  Application: [
    ready(application('Synced', 'Healthy', lastSync('Failed', 'a'))),
    working(application('Synced', 'Healthy', { targetRevision: 'v1' }), 'has not finished with its last change'),
    working(application('Synced', 'Progressing'), 'health Progressing'),
    working(application('OutOfSync', 'Degraded', lastSync('Failed', 'a')), 'Its sync is OutOfSync'),
    failed(application('OutOfSync', 'Missing', lastSync('Failed', 'b')), 'its sync failed (quota is full)'),
    failed(application('Synced', 'Degraded'), 'Degraded'),
    failed({ conditions: [{ type: 'InvalidSpecError', message: 'no such project' }] }, 'no such project'),
  ],
  VolumeSnapshot: [
    ready({ readyToUse: true }),
    working({ readyToUse: false }, 'not ready to use'),
    stuck({ readyToUse: false, error: { message: 'no such class' } }, 'no such class'),
  ],
  CertificateSigningRequest: [
    ready({ certificate: Buffer.from(rootCertificates[0]).toString('base64') }),
    working({}, 'Nobody has approved it'),
    failed(having('Failed|True|BadUsage'), 'Failed=True (BadUsage'),
  ],
  ResourceClaim: [ready({ allocation: { devices: {} } }), working({}, 'only when a pod that uses it')],
  VolumeAttachment: [
    ready({ attached: true }),
    working({ attached: false }, 'not attached'),
    stuck({ attached: false, attachError: { message: 'in use elsewhere' } }, 'in use elsewhere'),
  ],
};
