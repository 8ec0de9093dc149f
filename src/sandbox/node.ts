// Stands in for a kubelet: it registers one node, and reports the pods bound to it as running. No container runs.
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunbookError } from '../data/errors.ts';
import type { JsonObject } from '../data/plain.ts';
import { isApiError } from '../kube/api-error.ts';
import { Connections } from '../kube/connections.ts';
import type { ApiResource, KubeClient, KubeObject } from '../kube/types.ts';

const NODE = 'runbook-sandbox';
const CAPACITY = { cpu: '1000', memory: '4Ti', pods: '10000', 'ephemeral-storage': '4Ti' };
/** A pod with this in an image's name stays pending, so that timeouts can be tried. */
const NEVER_READY = 'never-ready';

type Container = { name: string; image: string };
type Pod = KubeObject & {
  spec: { restartPolicy: string; containers: Container[]; initContainers?: Container[] };
  status: { phase: string };
};

/** Resolves when the node can take pods. It then serves them for as long as the process lives. */
export async function startNode(kubeconfig: string): Promise<void> {
  const client = await new Connections({ kubeconfig, env: {}, cwd: dirname(kubeconfig) }).client();
  const [nodes, pods] = await Promise.all([client.findResource('v1', 'Node'), client.findResource('v1', 'Pod')]);
  if (!nodes || !pods) throw new RunbookError('sandbox', 'the API server does not serve nodes and pods');
  const labels = { 'kubernetes.io/hostname': NODE, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  const status = { capacity: CAPACITY, allocatable: CAPACITY, conditions: [{ type: 'Ready', status: 'True' }] };
  await client.create(
    { resource: nodes },
    { apiVersion: 'v1', kind: 'Node', metadata: { name: NODE, labels }, status },
  );
  // Admission taints every new node as not ready, and the controller that would lift that is off.
  await client.patch({ resource: nodes, name: NODE }, 'merge', { spec: { taints: null } });
  void servePods(client, pods);
}

async function servePods(client: KubeClient, resource: ApiResource): Promise<never> {
  for (;;) {
    try {
      for await (const change of client.follow({ resource, fieldSelector: `spec.nodeName=${NODE}` })) {
        if (change.type === 'DELETED') continue;
        for (const pod of change.type === 'LISTED' ? change.objects : [change.object]) {
          await updatePod(client, resource, pod as Pod).catch(ignoreStale);
        }
      }
    } catch {
      // The API server is restarting. A new list brings back whatever was left undone.
      await sleep(250);
    }
  }
}

/** A pod that has gone or changed meanwhile has a later event. */
function ignoreStale(error: unknown): void {
  if (!isApiError(error, 404, 409)) throw error;
}

async function updatePod(client: KubeClient, resource: ApiResource, { metadata, spec, status }: Pod): Promise<void> {
  const { namespace, name = '', uid, resourceVersion } = metadata;
  if (metadata.deletionTimestamp) {
    await client.delete({ resource, namespace, name }, { body: { gracePeriodSeconds: 0, preconditions: { uid } } });
  } else if (status.phase === 'Pending' && !spec.containers.some(({ image }) => image.includes(NEVER_READY))) {
    const patch = { metadata: { resourceVersion }, status: startedStatus(spec) };
    await client.patch({ resource, namespace, name, subresource: 'status' }, 'merge', patch);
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
    initContainerStatuses: initContainers?.map((container) => report(container, false)),
    containerStatuses: containers.map((container) => report(container, running)),
  };
}
