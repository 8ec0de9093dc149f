import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import * as models from '../models/argo-cd.ts';
import { withCause } from '../status.ts';
import { modelled } from './shared/modelled.ts';

/** Argo CD is written in Go, where an empty value and a missing one are the same. */
function withoutEmpties(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => withoutEmpties(item) ?? null) : undefined;
  if (!isJsonObject(value)) return value || undefined;
  const members = Object.entries(value).map(([key, member]) => [key, withoutEmpties(member)]);
  const kept = members.filter(([, member]) => member !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The status has no generation, but says which sources it was compared with. */
function isCurrent({ spec, status, operation }: models.Application): boolean {
  const compared = status?.sync?.comparedTo;
  const key = spec?.sources?.length ? 'sources' : 'source';
  const isSame = !compared || !spec?.[key] || sameJson(withoutEmpties(spec[key]), withoutEmpties(compared[key]));
  return isSame && !operation;
}

/** Its conditions have no `status`: one holds while it is listed. */
const describeConditions = ({ status }: models.Application, pattern: RegExp): string[] =>
  (status?.conditions ?? [])
    .filter(({ type }) => pattern.test(type))
    .map(({ type, message }) => withCause(type, message));

function failureOf(application: models.Application): string | undefined {
  const { sync, health, operationState: last } = application.status ?? {};
  const [invalid] = describeConditions(application, /^InvalidSpecError$/);
  if (invalid || !isCurrent(application)) return invalid;
  if (sync?.status === 'Synced')
    return health?.status === 'Degraded' ? withCause('Degraded', health.message) : undefined;
  const tried = last?.syncResult;
  const isOfThisRevision =
    !tried || String(tried.revisions ?? tried.revision) === String(sync?.revisions ?? sync?.revision);
  const hasFailed = last?.phase === 'Failed' || last?.phase === 'Error';
  return hasFailed && isOfThisRevision ? withCause('its sync failed', last.message) : undefined;
}

export class Application extends modelled(models.Application, {
  ready: {
    when: 'Synced with its present sources, Healthy, and with no operation pending',
    test: (application) =>
      isCurrent(application) &&
      application.status?.sync?.status === 'Synced' &&
      application.status.health?.status === 'Healthy',
  },
  failed: { when: 'InvalidSpecError; the sync of this revision failed; or Synced and Degraded', cause: failureOf },
  explain: (application) => [
    `Its sync is ${application.status?.sync?.status ?? 'Unknown'}, and its health ${application.status?.health?.status ?? 'Unknown'}.`,
    ...(isCurrent(application) ? [] : ['Argo CD has not finished with its last change.']),
    ...describeConditions(application, /Error$/),
  ],
}) {}
