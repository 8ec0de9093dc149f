import { RunbookError } from '../../data/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { param } from '../declaring/parameters.ts';
import type * as models from '../models/cdi.ts';
import { defineKind, type Resource } from '../resource.ts';
import { textAt } from '../status.ts';
import { PersistentVolumeClaim } from './persistent-volume-claim.ts';
import { CDI_VERSION } from './shared/cdi.ts';
import { countGiven, reference } from './shared/parameters.ts';
import { condition } from './shared/states.ts';
import { VolumeSnapshot } from './volume-snapshot.ts';

export class DataSource extends defineKind({
  apiVersion: CDI_VERSION,
  kind: 'DataSource',
  namespaced: true,
  model: param.model<models.DataSource>(),
  parameters: { source: param.object({ pvc: reference, snapshot: reference, dataSource: reference }).required() },
  rules: {
    '`source` must have exactly one of `pvc`, `snapshot` and `dataSource`': ({ source }) =>
      countGiven(...Object.values(source)) === 1,
  },
  readiness: { ready: condition('Ready') },
}) {
  /** The claim or VolumeSnapshot behind it. Like CDI, it follows one reference to another DataSource. */
  async source(): Promise<Resource> {
    const own = await this.instance();
    const next = this.#referredTo(own, 'dataSource');
    const holder = next ? await new DataSource(next).instance() : own;
    const [claim, snapshot] = [this.#referredTo(holder, 'pvc'), this.#referredTo(holder, 'snapshot')];
    if (claim) return new PersistentVolumeClaim(claim);
    if (snapshot) return new VolumeSnapshot(snapshot);
    throw new RunbookError('failed', `${this} leads to no claim or snapshot`);
  }

  #referredTo({ spec, metadata }: KubeObject, key: string) {
    const name = textAt(spec, `source.${key}.name`);
    const namespace = textAt(spec, `source.${key}.namespace`) ?? metadata.namespace;
    return name === undefined ? undefined : { ...this.connection, name, namespace };
  }
}
