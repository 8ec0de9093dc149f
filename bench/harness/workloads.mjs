// Each workload's size, the recap that a run must print, and what it must leave in its namespace.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const sameItems = (actual, expected) => assert.deepEqual(actual.toSorted(), expected.toSorted());
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

const RBAC = 'apis/rbac.authorization.k8s.io/v1';
const SERVICES = ['api', 'auth', 'billing', 'search', 'web'];

/** What each part of install.yml must hold, by where its kind is listed. */
const INSTALLED = [
  ['api/v1', 'serviceaccounts', () => {}],
  [RBAC, 'roles', ({ rules }) => assert.deepEqual(rules[0].resources, ['configmaps'])],
  [
    RBAC,
    'rolebindings',
    ({ roleRef, subjects }, name) => assert.deepEqual([roleRef.name, subjects[0].name], [name, name]),
  ],
  ['api/v1', 'configmaps', ({ data }) => assert.deepEqual(data, { level: 'info' })],
  [
    'api/v1',
    'secrets',
    ({ data }, name) => assert.equal(atob(data.token), createHash('sha1').update(name).digest('hex')),
  ],
  ['api/v1', 'services', ({ spec }, name) => assert.deepEqual(spec.selector, { app: name })],
  ['apis/apps/v1', 'deployments', ({ spec }, name) => assert.equal(spec.template.spec.serviceAccountName, name)],
];

/** The controllers put two objects in every namespace, and helm keeps its releases there. */
const isOurs = ({ metadata, type }) =>
  !['default', 'kube-root-ca.crt'].includes(metadata.name) && type !== 'helm.sh/release.v1';

/**
 * One with no `count` grows by being played in more namespaces. A second run must change nothing.
 * `manifests` gives the same objects as YAML, for kubectl and helm.
 */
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
    manifests: (_cluster, count) =>
      range(
        count,
        (n) => `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: item-${n}}\ndata: {index: n${n}}\n`,
      ).join(''),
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
  install: {
    async manifests(cluster) {
      const { rendered } = await cluster.setUp(join(import.meta.dirname, 'install-manifests.yml'));
      return rendered.msg;
    },
    passes: ['first', 'second'],
    recap: () => ({ ok: 3, changed: 2 }),
    async verify(cluster, namespace) {
      for (const [groupVersion, plural, check] of INSTALLED) {
        const objects = (await cluster.list(groupVersion, namespace, plural)).filter(isOurs);
        sameItems(
          namesOf(objects),
          range(12, (n) => `part-${n}`),
        );
        for (const object of objects) check(object, object.metadata.name);
      }
    },
  },
  rollouts: {
    count: 10,
    passes: ['first', 'second'],
    recap: () => ({ ok: 3, changed: 2 }),
    async verify(cluster, namespace, count) {
      const deployments = await cluster.list('apis/apps/v1', namespace, 'deployments');
      sameItems(
        deployments.map(({ metadata, status }) => `${metadata.name} ${status.availableReplicas}`),
        range(count, (n) => `app-${n} 1`),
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
