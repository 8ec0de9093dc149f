import * as models from '../models/cert-manager.ts';
import { isTrue } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { condition, failedUnless } from './shared/states.ts';

export class Certificate extends modelled(models.Certificate, {
  ready: condition('Ready'),
  // The next attempt is an hour or more away. If it was a renewal, the old certificate still serves.
  failed: {
    when: 'Issuing is False after a failed attempt, and it is not Ready',
    cause: (certificate) =>
      certificate.status?.lastFailureTime && !isTrue(certificate, 'Ready')
        ? failedUnless('Issuing').cause(certificate)
        : undefined,
  },
}) {}

// An issuer that is not ready is tried again, as when its Secret is still being issued.
export class Issuer extends modelled(models.Issuer, { ready: condition('Ready') }) {}
export class ClusterIssuer extends modelled(models.ClusterIssuer, { ready: condition('Ready') }) {}
