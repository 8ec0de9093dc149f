// Each workload's size, the recap that a run must print, and what it must leave in its namespace.
import assert from 'node:assert/strict';

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const sameItems = (actual, expected) => assert.deepEqual(actual.toSorted(), expected.toSorted());
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

const SERVICES = ['api', 'auth', 'billing', 'search', 'web'];

/** One with no `count` grows by being played in more namespaces. A second run must change nothing. */
export const WORKLOADS = {
  selector: {
    passes: ['first'],
    recap: () => ({ ok: 4, changed: 2 }),
    async verify(cluster, namespace) {
      sameItems(namesOf(await cluster.list('apis/apps/v1', namespace, 'deployments')), ['web']);
    },
  },
  stack: {
    passes: ['first', 'second'],
    recap: () => ({ ok: 38, changed: 21 }),
    async verify(cluster, namespace) {
      const deployments = await cluster.list('apis/apps/v1', namespace, 'deployments');
      sameItems(namesOf(deployments.filter(({ status }) => status.readyReplicas === 2)), SERVICES);
      sameItems(namesOf(await cluster.list('api/v1', namespace, 'services')), SERVICES);
      sameItems(namesOf(await cluster.list('api/v1', namespace, 'secrets')), SERVICES);
    },
  },
  loop: {
    count: 200,
    // At more than a second an object, Ansible would take nine minutes over both runs.
    ansibleCount: 10,
    hasFloor: true,
    passes: ['first', 'second'],
    recap: () => ({ ok: 2, changed: 2 }),
    async verify(cluster, namespace, count) {
      const maps = await cluster.list(
        'api/v1',
        namespace,
        'configmaps',
        '?fieldSelector=metadata.name!=kube-root-ca.crt',
      );
      sameItems(
        maps.map(({ metadata, data }) => `${metadata.name} ${data.index}`),
        range(count, (n) => `item-${n} n${n}`),
      );
    },
  },
  query: {
    count: 2000,
    passes: ['first', 'second'],
    recap: () => ({ ok: 5, changed: 2 }),
    async verify(cluster, namespace, count) {
      const maps = await cluster.list('api/v1', namespace, 'configmaps', '?labelSelector=shard');
      sameItems(
        maps.map(({ metadata, data }) => `${metadata.name} ${metadata.labels.shard} ${data.payload.length}`),
        range(count, (n) => `item-${n} s${n % 10} 200`),
      );
    },
  },
  engine: {
    count: 300,
    passes: ['first'],
    recap: (count) => ({ ok: 3 * count + 1, changed: 0 }),
  },
};
