// Stands in for every storage provisioner. Its volumes hold nothing. Kubernetes' own controller binds them to their claims.
import type { JsonObject } from '../data/plain.ts';
import { isApiError } from '../kube/api-error.ts';
import type { ApiResource, KubeClient, KubeObject } from '../kube/types.ts';

const DRIVER = 'sandbox.runbook';
/** The controller puts this on a claim once the provisioner of its class should act. */
const AWAITS_PROVISIONER = 'volume.kubernetes.io/storage-provisioner';
/** With this on a volume, the controller leaves its deletion to the provisioner. */
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

type Claim = KubeObject & {
  spec: {
    accessModes: string[];
    resources: { requests: { storage: string } };
    volumeMode: string;
    storageClassName?: string;
    volumeAttributesClassName?: string;
    volumeName?: string;
    selector?: JsonObject;
  };
};
type Volume = KubeObject & {
  spec: { persistentVolumeReclaimPolicy: string; storageClassName?: string; csi?: { driver: string } };
  status: { phase: string };
};

type Kinds = Readonly<Record<'claim' | 'volume' | 'storageClass', ApiResource>>;

export class Volumes {
  readonly #client: KubeClient;
  readonly #kinds: Kinds;

  constructor(client: KubeClient, kinds: Kinds) {
    this.#client = client;
    this.#kinds = kinds;
  }

  async provision(claim: KubeObject): Promise<void> {
    const { metadata, spec } = claim as Claim;
    const { storageClassName: name } = spec;
    const asksForExistingVolume = spec.volumeName || spec.selector || name === '';
    if (asksForExistingVolume || metadata.deletionTimestamp) return;
    const storageClass = name ? await this.#client.get({ resource: this.#kinds.storageClass, name }) : undefined;
    // A class that the sandbox lacks is taken for one of the real cluster's, unless the user has made a volume of it.
    const isDue = storageClass ? metadata.annotations?.[AWAITS_PROVISIONER] : !(await this.#hasFreeVolume(name));
    if (!isDue) return;
    const volume = volumeFor(claim as Claim, storageClass);
    await this.#client.create({ resource: this.#kinds.volume }, volume).catch((error: unknown) => {
      // It was made for an earlier version of the claim.
      if (!isApiError(error, 409)) throw error;
    });
  }

  async update(volume: KubeObject): Promise<void> {
    const { metadata, spec, status } = volume as Volume;
    if (metadata.deletionTimestamp) return;
    if (spec.csi?.driver === DRIVER) {
      if (status.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
      await this.#client.delete({ resource: this.#kinds.volume, name: metadata.name ?? '' }, { current: volume });
    } else if (status.phase === 'Bound') {
      // More than one claim may have been left for it.
      for (const claim of (await this.#client.list({ resource: this.#kinds.claim })).items) await this.provision(claim);
    }
  }

  async #hasFreeVolume(storageClassName: string | undefined): Promise<boolean> {
    const { items } = await this.#client.list({ resource: this.#kinds.volume });
    return (items as Volume[]).some(
      ({ spec, status }) =>
        spec.storageClassName === storageClassName &&
        spec.csi?.driver !== DRIVER &&
        ['Pending', 'Available'].includes(status.phase),
    );
  }
}

function volumeFor({ apiVersion, kind, metadata, spec }: Claim, storageClass: KubeObject | undefined): KubeObject {
  const { namespace, name, uid } = metadata;
  const { accessModes, volumeMode, storageClassName, volumeAttributesClassName, resources } = spec;
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: DRIVER } },
    spec: {
      claimRef: { apiVersion, kind, namespace, name, uid },
      capacity: { storage: resources.requests.storage },
      accessModes,
      volumeMode,
      storageClassName,
      volumeAttributesClassName,
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
      // Not a hostPath, which the controller would delete from this machine.
      csi: { driver: DRIVER, volumeHandle: uid },
    },
  };
}
