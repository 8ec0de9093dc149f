import { isApiError } from '../api-error.ts';
import type { Channel } from '../channel.ts';
import type { KubeObject, RawRequest, Target, WriteOptions } from '../types.ts';

export const isDryRun = ({ scope }: Channel, options: WriteOptions): boolean => Boolean(scope.dryRun || options.dryRun);

export const writeQuery = (channel: Channel, options: WriteOptions): RawRequest['query'] => ({
  dryRun: isDryRun(channel, options) ? 'All' : undefined,
  fieldManager: options.fieldManager,
  fieldValidation: channel.scope.strict ? 'Strict' : options.fieldValidation,
});

/** A read that only serves to make a write safe. It needs no right: without one, the write is not repeated. */
export function peek(channel: Channel, target: Target): Promise<KubeObject | undefined> {
  return channel.read(target).catch((error: unknown) => {
    if (isApiError(error, 403, 405)) return undefined;
    throw error;
  });
}
