// The annotations by which a resource overrides its watch.
import { RunbookError } from '../../data/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { notADuration, parseDuration } from '../../modules/operator/duration.ts';
import { MAX_VERBOSITY, wholeNumber } from '../config/settings.ts';

const PREFIX = 'ansible.sdk.operatorframework.io/';

export function overridesOf({ metadata: { annotations = {} } }: KubeObject, warn: (message: string) => void) {
  const count = (name: string, most = Infinity) =>
    wholeNumber(`the annotation ${PREFIX}${name}`, annotations[PREFIX + name], { most, warn });
  const period = annotations[`${PREFIX}reconcile-period`];
  const periodMs = period === undefined ? undefined : parseDuration(period);
  if (period !== undefined && periodMs === undefined) {
    throw new RunbookError('argument', notADuration(`the annotation ${PREFIX}reconcile-period`, period));
  }
  return { periodMs, verbosity: count('verbosity', MAX_VERBOSITY), maxArtifacts: count('max-runner-artifacts') };
}
