// What a DataVolume and a DataImportCron's template have in common.
import { param, type ValuesOf } from '../../declaring/parameters.ts';
import { text } from './parameters.ts';

export const CDI_VERSION = 'cdi.kubevirt.io/v1beta1';

export const claimParameters = {
  /** A quantity, such as `10Gi`. */
  size: text.at(null),
  storageClass: text.at(null),
  accessModes: param.list(param.oneOf('ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod')).at(null),
  volumeMode: param.oneOf('Filesystem', 'Block').at(null),
};

export const claimOf = ({ size, storageClass, accessModes, volumeMode }: ValuesOf<typeof claimParameters>) => ({
  accessModes,
  resources: size ? { requests: { storage: size } } : undefined,
  storageClassName: storageClass,
  volumeMode,
});

/** CDI looks only at whether the annotation is there, so false must leave it out. */
export const bindImmediate = param
  .boolean()
  .at('metadata.annotations[cdi.kubevirt.io/storage.bind.immediate.requested]')
  .encoded((requested) => (requested ? 'true' : undefined));
