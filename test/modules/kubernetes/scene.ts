// What the tests of the Kubernetes modules share: a namespace for each file, a recording proxy, and sample objects.
import { createNamespace, deleteNamespace } from '../../support/cluster.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import { runTasks } from '../../support/play.ts';

/** With `isFresh`, each test has a namespace of its own. */
export function useScene({ isFresh = false } = {}) {
  const scene = {
    ns: '',
    proxy: undefined,
    /** Runs tasks with the namespace as `ns`. */
    run: (tasks, options = {}) => runTasks(tasks, { ...options, vars: { ns: scene.ns, ...options.vars } }),
    /** Runs tasks that must succeed, and gives what they registered. */
    async play(tasks, options = {}) {
      const { events, variables } = await scene.run(tasks, options);
      const failures = events.filter(
        ({ type, status, ignored }) => type === 'error' || (type === 'result' && status === 'failed' && !ignored),
      );
      expect(failures.map(({ problem }) => problem?.message ?? 'an item failed')).toEqual([]);
      return variables;
    },
    /** Runs one task, and gives its result even if it fails. */
    async call(module, args, options = {}) {
      const task = `- {${module}: "{{ args }}", register: r, ignore_errors: true}`;
      return (await scene.play(task, { ...options, vars: { args } })).r;
    },
  };
  beforeAll(async () => {
    [scene.ns, scene.proxy] = await Promise.all([createNamespace(), FaultProxy.start()]);
  });
  beforeEach(async () => {
    scene.proxy.reset();
    if (isFresh) [scene.ns] = await Promise.all([createNamespace(), deleteNamespace(scene.ns)]);
  });
  afterAll(() => Promise.all([deleteNamespace(scene.ns), scene.proxy.close()]));
  return scene;
}

export const deploymentOf = (name, namespace, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', image: 'app:1' }] } },
    ...spec,
  },
});

export function crdOf(group, kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}
