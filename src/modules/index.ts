import type { Library } from '../engine/catalog.ts';
import { secretsInValue } from '../kube/secrets.ts';
import { builtinLookups, builtinModules } from './builtin/index.ts';
import { withReasons } from './kubernetes/failure.ts';
import { helmLookups, helmModules } from './kubernetes/helm/index.ts';
import { kubernetesLookups, kubernetesModules } from './kubernetes/index.ts';
import { osdkMetric } from './operator/osdk-metric.ts';
import { requeueAfter } from './operator/requeue-after.ts';
import { waitFor } from './wait/index.ts';

/** All that runbook brings itself. */
export const LIBRARY: Library = {
  modules: [
    ...builtinModules,
    ...[...kubernetesModules, waitFor].map(withReasons),
    ...helmModules,
    requeueAfter,
    osdkMetric,
  ],
  lookups: [...builtinLookups, ...kubernetesLookups, ...helmLookups],
  secretsIn: secretsInValue,
};
