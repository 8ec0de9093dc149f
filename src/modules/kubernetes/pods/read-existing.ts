import { RunbookError } from '../../../data/errors.ts';
import type { KubeClient, KubeObject, Target } from '../../../kube/types.ts';

export async function readExisting(client: KubeClient, target: Target): Promise<KubeObject> {
  const object = await client.get(target);
  if (object) return object;
  throw new RunbookError('failed', `${target.resource.kind} ${target.namespace}/${target.name} not found.`);
}
