import { isApiError } from '../api-error.ts';
import type { Channel } from '../channel.ts';
import type { KubeObject, RawRequest, Target, WriteOptions } from '../types.ts';

export const isDryRun = ({ scope }: Channel, options: WriteOptions): boolean => Boolean(scope.dryRun || options.dryRun);

export const writeQuery = (channel: Channel, options: WriteOptions): RawRequest['query'] => ({
  dryRun: isDryRun(channel, options) ? 'All' : undefined,
  fieldManager: options.fieldManager,
  fieldValidation: channel.scope.strict ? 'Strict' : options.fieldValidation,
});

/**
 * A read that only serves to make a write safe. Undefined without the right to read, in which case the write is
 * sent but not repeated. A missing object is a 404, as it would be for the write.
 */
export async function peek(channel: Channel, target: Target): Promise<KubeObject | undefined> {
  const reply = await channel.send(target, { method: 'GET' });
  return reply.code === 403 || reply.code === 405 ? undefined : channel.objectOf(reply);
}

export const unlessMissing = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error: unknown) => {
    if (isApiError(error, 404)) return undefined;
    throw error;
  });
