import { RunbookError } from '../../data/errors.ts';
import { isJsonObject } from '../../data/plain.ts';
import type { RawRequest } from '../types.ts';

/** These hand the request to a container or a node, which knows nothing of dry runs. */
const PASSES_THROUGH =
  /^\/api\/v1\/(namespaces\/[^/]+\/)?(pods|services|nodes)\/[^/]+\/(exec|attach|portforward|proxy)\b/;

/** A read, or a write that the server will treat as a dry run. */
export function changesNothing({ method, path, query, body }: RawRequest): boolean {
  if (method === 'GET') return true;
  if (PASSES_THROUGH.test(path)) return false;
  if (method !== 'DELETE' || body === undefined) return query?.dryRun === 'All';
  // The server ignores the query of a DELETE that has a body.
  return isJsonObject(body) && Array.isArray(body.dryRun) && body.dryRun.includes('All');
}

export const notADryRun = (action: string): RunbookError =>
  new RunbookError('unsupported', `${action} cannot be a dry run, so check mode refuses it`, {
    hint: 'set `check_mode: false` on the task to let it through',
  });
