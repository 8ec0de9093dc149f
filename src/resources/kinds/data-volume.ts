import type { V1PersistentVolumeClaimSpec } from '@kubernetes/client-node';
import type { JsonObject } from '../../data/plain.ts';
import { modelOf } from '../declaring/models.ts';
import { param, type ValuesOf } from '../declaring/parameters.ts';
import type * as models from '../models/cdi.ts';
import { defineKind } from '../resource.ts';
import type { DeleteOptions } from '../resource-client.ts';
import { waitForOther } from '../waiting/readiness.ts';
import type { WaitOptions } from '../waiting/wait.ts';
import { PersistentVolumeClaim } from './persistent-volume-claim.ts';
import { bindImmediate, CDI_VERSION, claimOf, claimParameters } from './shared/cdi.ts';
import { countGiven, objectName, reference, text, texts } from './shared/parameters.ts';
import { failedInPhase, phase, phaseOf } from './shared/states.ts';

const download = { url: text.required(), secretRef: text };
const withCertificate = { ...download, certConfigMap: text };
const source = param.object({
  http: param.openObject({
    ...withCertificate,
    checksum: text,
    extraHeaders: texts,
    secretExtraHeaders: texts,
    insecureSkipVerify: param.boolean(),
  }),
  s3: param.openObject(withCertificate),
  gcs: param.object(download),
  registry: param.openObject({
    ...withCertificate,
    url: text,
    imageStream: text,
    pullMethod: param.oneOf('pod', 'node'),
  }),
  pvc: reference,
  snapshot: reference,
  blank: param.object({}),
  upload: param.object({}),
  imageio: param.openObject({ ...withCertificate, diskId: text.required(), insecureSkipVerify: param.boolean() }),
  vddk: param.openObject({
    ...withCertificate,
    url: text,
    uuid: text,
    backingFile: text,
    thumbprint: text,
    initImageURL: text,
    extraArgs: text,
  }),
});

const parameters = {
  source,
  sourceRef: param.object({ kind: text.required(), name: objectName, namespace: text }),
  contentType: param.oneOf('kubevirt', 'archive'),
  preallocation: param.boolean(),
  /** Where the claim's parameters go. The default is `pvc`; with `storage`, CDI fills in what is left out. */
  apiName: param.oneOf('pvc', 'storage').at(null),
  ...claimParameters,
  bindImmediate,
  /** Current CDI no longer reads it. */
  deleteAfterCompletion: param
    .boolean()
    .at('metadata.annotations[cdi.kubevirt.io/storage.deleteAfterCompletion]')
    .encoded(String),
  multusNetwork: text.at('metadata.annotations[k8s.v1.cni.cncf.io/networks]'),
  hostpathNode: text.at('metadata.annotations[kubevirt.io/provisionOnNode]'),
  pvc: modelOf<V1PersistentVolumeClaimSpec>(),
  storage: modelOf<V1PersistentVolumeClaimSpec>(),
  checkpoints: param.list(param.object({ previous: text.required(), current: text.required() })),
  finalCheckpoint: param.boolean(),
  priorityClassName: text,
  serviceAccountName: text,
};

type Given = ValuesOf<typeof parameters>;

const apiOf = ({ apiName, storage }: Given) => apiName ?? (storage ? 'storage' : 'pvc');
const isPopulatedExternally = (given: Given) =>
  [given.pvc, given.storage].some((claim) => claim?.dataSource || claim?.dataSourceRef);

const AWAITED_FROM_USER: Readonly<Record<string, string>> = {
  WaitForFirstConsumer: 'start a pod that uses it, or ask for immediate binding',
  PendingPopulation: 'start a pod that uses it, or ask for immediate binding',
  UploadReady: 'upload its content',
};

export class DataVolume extends defineKind({
  apiVersion: CDI_VERSION,
  kind: 'DataVolume',
  namespaced: true,
  model: param.model<models.DataVolume>(),
  parameters,
  rules: {
    'exactly one of `source` and `sourceRef` must be given, unless the claim has a data source': (given) =>
      countGiven(given.source, given.sourceRef) === (isPopulatedExternally(given) ? 0 : 1),
    '`source` must have exactly one key': ({ source }) => !source || countGiven(...Object.values(source)) === 1,
    '`pvc` and `storage` exclude each other, and must agree with `apiName`': (given) =>
      !(apiOf(given) === 'pvc' ? given.storage : given.pvc),
    '`size` is required unless `apiName` is storage': (given) =>
      apiOf(given) !== 'pvc' || Boolean(given.size ?? given.pvc?.resources?.requests?.storage),
    '`accessModes` must have exactly one item unless `apiName` is storage': (given) =>
      apiOf(given) !== 'pvc' || (given.accessModes ?? given.pvc?.accessModes)?.length === 1,
  },
  derive: (given) => ({ [`spec.${apiOf(given)}`]: claimOf(given) }),
  readiness: {
    timeout: 600,
    ready: phase('Succeeded'),
    failed: { ...failedInPhase('Failed'), final: true },
    stuck: {
      when: 'still Pending or without a phase',
      after: 120,
      test: (volume) => (phaseOf(volume) ?? 'Pending') === 'Pending',
    },
    followUp: {
      when: 'its claim is Bound',
      timeout: 60,
      wait: ({ metadata }, client, options) =>
        waitForOther(PersistentVolumeClaim.definition, metadata, client, options),
    },
    explain(volume) {
      const action = AWAITED_FROM_USER[phaseOf(volume) ?? ''];
      return action ? [`It is waiting for you: ${action}.`] : [];
    },
  },
}) {
  /** The claim that holds the data. */
  get pvc(): PersistentVolumeClaim {
    return this.#claim(this.name);
  }

  /** The claim that CDI works in during an import. */
  get scratchPvc(): PersistentVolumeClaim {
    return this.#claim(`${this.name}-scratch`);
  }

  /** CDI can collect a finished volume. If it is gone, and the caller has not just read it, this deletes the claim. */
  override async delete(options?: DeleteOptions): Promise<JsonObject | undefined> {
    const answer = await super.delete(options);
    return answer || options?.current ? answer : this.pvc.delete(options);
  }

  /** Also waits for the claim to be gone. */
  override async waitDeleted(options?: WaitOptions): Promise<void> {
    await super.waitDeleted(options);
    await this.pvc.waitDeleted(options);
  }

  #claim(name: string | undefined): PersistentVolumeClaim {
    return new PersistentVolumeClaim({ ...this.connection, name, namespace: this.namespace });
  }
}
