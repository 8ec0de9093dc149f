// Stands in for a kubelet: it reports the pods that are bound to the node as running. No container runs.
import type { JsonObject } from '../data/plain.ts';
import type { ApiResource, KubeClient, KubeObject } from '../kube/types.ts';

/** The node's and the pods' addresses are from ranges that are reserved for examples and for benchmarks. */
export const NODE_ADDRESS = '192.0.2.1';
export const POD_RANGE = '198.18.0.0/16';
/** A pod with this in an image's name stays pending, so that timeouts can be tried. */
const NEVER_READY = 'never-ready';

type Container = { name: string; image: string; restartPolicy?: string };
type Pod = KubeObject & {
  spec: { restartPolicy: string; hostNetwork?: boolean; containers: Container[]; initContainers?: Container[] };
  status: { phase: string };
};

export class Pods {
  readonly #client: KubeClient;
  readonly #resource: ApiResource;
  #addressesGiven = 0;

  constructor(client: KubeClient, resource: ApiResource) {
    this.#client = client;
    this.#resource = resource;
  }

  async update(pod: KubeObject): Promise<void> {
    const { metadata, spec, status } = pod as Pod;
    const { namespace, name = '', uid, resourceVersion } = metadata;
    const target = { resource: this.#resource, namespace, name };
    if (metadata.deletionTimestamp) {
      await this.#client.delete(target, { body: { gracePeriodSeconds: 0, preconditions: { uid } } });
    } else if (status.phase === 'Pending' && !spec.containers.some(({ image }) => image.includes(NEVER_READY))) {
      const podIP = spec.hostNetwork ? NODE_ADDRESS : this.#nextAddress();
      const addresses = { podIP, podIPs: [{ ip: podIP }], hostIP: NODE_ADDRESS, hostIPs: [{ ip: NODE_ADDRESS }] };
      const patch = { metadata: { resourceVersion }, status: { ...startedStatus(spec), ...addresses } };
      await this.#client.patch({ ...target, subresource: 'status' }, 'merge', patch);
    }
  }

  #nextAddress(): string {
    const host = (this.#addressesGiven++ % 0xfffe) + 1;
    return POD_RANGE.replace('0.0/16', `${host >> 8}.${host & 0xff}`);
  }
}

/** A pod that would be restarted runs for ever. Any other has already succeeded. */
function startedStatus({ restartPolicy, containers, initContainers }: Pod['spec']): JsonObject {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const running = restartPolicy === 'Always';
  const report = ({ name, image }: Container, live: boolean) => ({
    name,
    image,
    imageID: '',
    restartCount: 0,
    ready: live,
    started: live,
    state: live ? { running: { startedAt: now } } : { terminated: { exitCode: 0, startedAt: now, finishedAt: now } },
  });
  return {
    phase: running ? 'Running' : 'Succeeded',
    startTime: now,
    conditions: ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
      type,
      status: running || !type.endsWith('Ready') ? 'True' : 'False',
      lastTransitionTime: now,
    })),
    initContainerStatuses: initContainers?.map((container) =>
      report(container, running && container.restartPolicy === 'Always'),
    ),
    containerStatuses: containers.map((container) => report(container, running)),
  };
}
