// Sending a planned write, and having the server validate one first.
import { RunbookError } from '../../../data/errors.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeObject, WriteOptions } from '../../../kube/types.ts';
import type { Resource } from '../../../resources/resource.ts';
import { textAt } from '../../../resources/status.ts';
import type { Args } from '../../generated/k8s.ts';
import type { Cluster } from '../cluster.ts';
import type { Write } from './plan.ts';

type Validation = NonNullable<Args['validate']>;

/** Refusals of the patch itself. After any other, a cruder kind of patch could do harm that the first would not. */
const PATCH_REFUSALS = [400, 403, 415, 422, 500];

export async function send(object: Resource, write: Write, options: WriteOptions = {}): Promise<KubeObject> {
  if (write.verb !== 'patch') return object[write.verb](write.body, options);
  const [type = 'merge', ...others] = write.types;
  try {
    return await object.patch(type, write.body, { ...write.options, ...options });
  } catch (error) {
    if (others.length === 0 || !isApiError(error, ...PATCH_REFUSALS)) throw error;
    return send(object, { ...write, types: others }, options);
  }
}

/** What the server finds wrong with the write, as warnings; or an error, with `fail_on_error`. */
export async function validate(object: Resource, write: Write, label: string, options: Validation): Promise<string[]> {
  try {
    await send(object, write, { dryRun: true, fieldValidation: options.strict ? 'Strict' : 'Ignore' });
    return [];
  } catch (error) {
    if (!isApiError(error)) throw error;
    // The write itself will meet any other refusal, and report it.
    if (!isApiError(error, 400, 422)) return [];
    const finding = `${label}: ${error.message}`;
    if (options.fail_on_error) throw new RunbookError('argument', finding, { cause: error });
    return [finding];
  }
}

export async function warnOfOtherVersion({ client, context }: Cluster, expected: string): Promise<void> {
  const minorOf = (version: string) => /\d+\.\d+/.exec(version)?.[0];
  const actual = minorOf(textAt(await client.request({ method: 'GET', path: '/version' }), 'gitVersion') ?? '');
  if (actual === minorOf(expected)) return;
  context.warn(`Objects are validated by the cluster, which runs Kubernetes ${actual} and not ${expected}.`);
}
