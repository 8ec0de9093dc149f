import { isReadyForAnsible } from '../../../src/resources/ansible-readiness.ts';

const of = (apiVersion, kind) => (spec, status) => ({
  apiVersion,
  kind,
  metadata: { generation: 2 },
  spec,
  status: { observedGeneration: 2, ...status },
});
const [deployment, statefulSet, daemonSet] = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) =>
  of('apps/v1', kind),
);
const pod = of('v1', 'Pod');
const conditions = (statuses) => ({
  conditions: Object.entries(statuses).map(([type, status]) => ({ type, status, reason: 'Why' })),
});
const operator = (Degraded) =>
  of('config.openshift.io/v1', 'ClusterOperator')(
    {},
    conditions({ Available: 'True', Progressing: 'False', Degraded }),
  );
const rolled = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, currentRevision: 'b', updateRevision: 'b' };

test.each([
  ['an available Deployment', deployment({ replicas: 1 }, { ...rolled, availableReplicas: 1 }), true],
  ['a Deployment with only old pods', deployment({ replicas: 1 }, { replicas: 1, availableReplicas: 1 }), false],
  ['a paused Deployment', deployment({ replicas: 1, paused: true }, { replicas: 1, availableReplicas: 1 }), true],
  ['a Pod whose edit is not observed', pod({}, { observedGeneration: 1, containerStatuses: [{ ready: true }] }), false],
  ['a Deployment scaled to nothing', deployment({ replicas: 0 }, {}), true],
  ['a Deployment with a surplus pod', deployment({ replicas: 1 }, { replicas: 2, availableReplicas: 1 }), false],
  ['a Deployment whose edit is not observed', deployment({ replicas: 0 }, { observedGeneration: 1 }), false],
  ['a StatefulSet that has rolled', statefulSet({ replicas: 1 }, rolled), true],
  ['a StatefulSet between revisions', statefulSet({ replicas: 1 }, { ...rolled, currentRevision: 'a' }), false],
  [
    'an OnDelete StatefulSet',
    statefulSet({ replicas: 1, updateStrategy: { type: 'OnDelete' } }, { replicas: 1 }),
    true,
  ],
  ['a DaemonSet with no nodes', daemonSet({}, { desiredNumberScheduled: 0, numberReady: 0 }), true],
  ['a DaemonSet with an old pod', daemonSet({}, { desiredNumberScheduled: 1, numberReady: 1 }), false],
  ['a Pod with no containers yet', pod({}, {}), false],
  ['a Pod with one container unready', pod({}, { containerStatuses: [{ ready: true }, { ready: false }] }), false],
  ['a healthy ClusterOperator', operator('False'), true],
  ['a degraded ClusterOperator', operator('True'), false],
  ['a Job that has not run', of('batch/v1', 'Job')({}, {}), true],
])('%s', (_, object, expected) => {
  expect(isReadyForAnsible(object)).toBe(expected);
});

test.each([
  [{ status: 'Unknown' }, true],
  [{ status: 'Unknown', reason: 'Why' }, true],
  [{ status: 'Unknown', reason: 'Other' }, false],
  [{ status: 'False' }, false],
])('a condition that is Unknown, against %j', (wanted, expected) => {
  expect(isReadyForAnsible(pod({}, conditions({ Ready: 'Unknown' })), { type: 'Ready', ...wanted })).toBe(expected);
});
