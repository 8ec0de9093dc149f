import { Connections } from '../../src/kube/connections.ts';
import type { KubeClient } from '../../src/kube/types.ts';
import { createNamespace, createObject, deleteNamespace, targetOf, uniqueName } from '../support/cluster.ts';
import { FaultProxy } from '../support/fault-proxy.ts';

class Scene {
  namespace: string;
  proxy: FaultProxy;
  connections: Connections;
  client: KubeClient;

  /** Made directly, so the proxy does not see it. */
  async configMap(data = {}, labels = {}) {
    const metadata = { name: uniqueName(), namespace: this.namespace, labels };
    const object = await createObject({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
    return { object, target: await targetOf('v1', 'ConfigMap', metadata.name, this.namespace) };
  }
}

/** Gives the file a namespace and a fault proxy, and each test a fresh client that goes through it. */
export function useProxiedCluster(): Scene {
  const scene = new Scene();
  beforeAll(async () => {
    scene.namespace = await createNamespace();
    scene.proxy = await FaultProxy.start();
  });
  beforeEach(async () => {
    scene.proxy.reset();
    scene.connections = new Connections({ env: {}, cwd: '.', kubeconfig: scene.proxy.kubeconfig });
    scene.client = await scene.connections.client();
  });
  afterEach(() => scene.connections.close());
  afterAll(() => Promise.all([scene.proxy.close(), deleteNamespace(scene.namespace)]));
  return scene;
}
