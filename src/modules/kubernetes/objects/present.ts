// Bringing one object to what its definition says: read, decide, write.
import { RunbookError } from '../../../data/errors.ts';
import type { ModuleResult } from '../../../engine/module.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeObject } from '../../../kube/types.ts';
import { onlyControllersWrote } from '../../../resources/apply/diff.ts';
import { labelOf } from '../../../resources/status.ts';
import type { Args } from '../../generated/k8s.ts';
import { retryingConflicts } from './conflicts.ts';
import { refusal } from './failure.ts';
import { type OutcomeArgs, settle, type Written } from './outcome.ts';
import { type Plan, type PlanArgs, planWrite, type Write } from './plan.ts';
import { type Reading, readLive } from './reader.ts';
import { needsRights, type Subject } from './subject.ts';
import { send, validate } from './write.ts';

type PresentArgs = PlanArgs & OutcomeArgs & Pick<Args, 'state' | 'validate'>;

const ACTIONS = { create: 'create object', update: 'patch object', replace: 'replace object', apply: 'apply object' };

export async function ensurePresent(
  subject: Subject,
  definition: KubeObject,
  args: PresentArgs,
  readAhead?: Reading,
): Promise<ModuleResult> {
  const { context, newKinds } = subject.cluster;
  const warnings = new Set<string>();
  const warn = (message: string) => {
    if (!warnings.has(message)) context.warn(message);
    warnings.add(message);
  };
  needsRights(subject, ...rightsFor(subject, args));

  let ahead = readAhead && isEnough(readAhead, definition, args) ? readAhead : undefined;
  const attempt = async () => {
    const { live } = ahead ?? { live: await readLive(subject) };
    ahead = undefined;
    return converge(subject, definition, live, args, warn);
  };
  // A definition that names the version it expects must not be written over another.
  const mayRetry = !definition.metadata.resourceVersion;
  const written = await (mayRetry ? retryingConflicts(context.signal, attempt) : attempt());

  if (written && !context.checkMode) newKinds.learn(written.after);
  const outcome = written ? await settle(subject, written, args) : { changed: false, result: {} };
  return warnings.size > 0 ? { ...outcome, warnings: [...warnings] } : outcome;
}

function rightsFor({ object }: Subject, { state, force, apply }: PresentArgs): string[] {
  if (!object.name) return [];
  return ['get', force && !apply ? 'update' : 'patch', ...(state === 'patched' ? [] : ['create'])];
}

/** An old reading can justify a creation, which fails if it is wrong, or doing nothing. An edit needs a fresh one. */
const isEnough = ({ live }: Reading, definition: KubeObject, args: PresentArgs): boolean =>
  live ? planWrite(definition, live, args).verb === 'keep' : args.state !== 'patched';

/** Undefined if nothing was written, for which there is a warning. */
async function converge(
  subject: Subject,
  definition: KubeObject,
  live: KubeObject | undefined,
  args: PresentArgs,
  warn: (message: string) => void,
): Promise<Written | undefined> {
  if (!live && args.state === 'patched') {
    warn(`${labelOf(definition)} was not found, and \`state: patched\` does not create it.`);
    return undefined;
  }
  if (subject.kind.api.namespaced && !subject.object.namespace) {
    const message = `Namespace is required for ${definition.apiVersion}.${definition.kind}`;
    throw new RunbookError('argument', message, {
      hint: 'give `namespace`, or `metadata.namespace` in the definition',
    });
  }
  const plan = planWrite(definition, live, args);
  if (plan.verb === 'keep') return { method: plan.method, before: live, after: plan.body };
  if (args.validate) {
    for (const finding of await validate(subject.object, plan, labelOf(definition), args.validate)) warn(finding);
  }
  const written = await carryOut(subject, plan, live);
  if (!written) warn(`${labelOf(definition)} already exists.`);
  return written;
}

/** Undefined for a request that cannot be read, such as OpenShift's ProjectRequest, if it was made before. */
async function carryOut(
  subject: Subject,
  plan: Extract<Plan, Write>,
  live: KubeObject | undefined,
): Promise<Written | undefined> {
  const { method } = plan;
  try {
    const after = await send(subject.object, plan);
    if (!live) return { method, before: method === 'create' ? undefined : {}, after };
    const isOthersWork =
      subject.kind.api.subresources.includes('status') && onlyControllersWrote(live, after, plan.body);
    return { method, before: isOthersWork ? after : live, after };
  } catch (error) {
    if (isApiError(error, 409) && !subject.kind.api.verbs.includes('get')) return undefined;
    throw isApiError(error) ? refusal(ACTIONS[method], error) : error;
  }
}
