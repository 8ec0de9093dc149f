// Where the schema of each shipped kind comes from. A project is one file of src/resources/models.
// A kind is a path in the repository, or else:
//   path       a file that holds more than the one CustomResourceDefinition
//   key        in a Go file, the key of the YAML text
//   definition in an OpenAPI document, the name of the schema
//   served     how the kind is served, where the file has only its schema
// The kinds under `typesOnly` have parameters that are written by hand.

export const KUBERNETES = {
  version: '1.34',
  /** Those that a stock server stores, except the ones whose parameters are written by hand. */
  kinds: [
    'APIService',
    'CertificateSigningRequest',
    'CSIDriver',
    'CSINode',
    'DeviceClass',
    'Event',
    'FlowSchema',
    'HorizontalPodAutoscaler',
    'IngressClass',
    'IPAddress',
    'Lease',
    'LimitRange',
    'MutatingWebhookConfiguration',
    'NetworkPolicy',
    'PersistentVolume',
    'PodDisruptionBudget',
    'PodTemplate',
    'PriorityClass',
    'PriorityLevelConfiguration',
    'ReplicaSet',
    'ReplicationController',
    'ResourceClaim',
    'ResourceClaimTemplate',
    'ResourceQuota',
    'ResourceSlice',
    'RuntimeClass',
    'ServiceCIDR',
    'StorageClass',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
    'ValidatingWebhookConfiguration',
    'VolumeAttachment',
    'VolumeAttributesClass',
  ],
};

const openshift = (folder, file) => `${folder}/zz_generated.crd-manifests/${file}.crd.yaml`;
const aggregated = (group, kind, namespaced) => ({
  path: 'openapi/openapi.json',
  definition: `com.github.openshift.api.${group}.v1.${kind}`,
  served: { group: `${group}.openshift.io`, version: 'v1', kind, namespaced },
});
const kubevirt = (kind, subresources) => ({
  path: 'pkg/virt-operator/resource/generate/components/validations_generated.go',
  key: kind.toLowerCase(),
  served: { group: 'kubevirt.io', version: 'v1', kind, subresources },
});
const cdi = (key) => ({ path: 'pkg/operator/resources/crds_generated.go', key });
const forklift = (plural) => `operator/config/crd/bases/forklift.konveyor.io_${plural}.yaml`;
const olm = (plural) => `crds/operators.coreos.com_${plural}.yaml`;

export const PROJECTS = {
  'argo-cd': {
    repository: 'argoproj/argo-cd',
    commit: '37ee0097cf851bc2dd7665fc081bbce61a7e836e',
    kinds: ['manifests/crds/application-crd.yaml'],
  },
  cdi: {
    repository: 'kubevirt/containerized-data-importer',
    commit: 'c07cdb6fbd18976c44f65f1e4c0deae03e33e718',
    typesOnly: ['datavolume', 'datasource', 'dataimportcron'].map(cdi),
  },
  'cert-manager': {
    repository: 'cert-manager/cert-manager',
    commit: '2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd',
    kinds: ['certificates', 'issuers', 'clusterissuers'].map((plural) => `deploy/crds/cert-manager.io_${plural}.yaml`),
  },
  descheduler: {
    repository: 'openshift/cluster-kube-descheduler-operator',
    commit: '945dcaa9d895e113723c9cbddda0fcf77282604e',
    typesOnly: ['manifests/kube-descheduler-operator.crd.yaml'],
  },
  forklift: {
    repository: 'kubev2v/forklift',
    commit: 'd42511bb28a605af9303b097333baa61d6c74a00',
    kinds: ['plans', 'providers'].map(forklift),
    typesOnly: ['hooks', 'hosts', 'migrations'].map(forklift),
  },
  'gateway-api': {
    repository: 'kubernetes-sigs/gateway-api',
    commit: '4564255ac2c35d582249b3cdf261bdf51c8bca32',
    kinds: ['gateways', 'httproutes'].map((plural) => `config/crd/standard/gateway.networking.k8s.io_${plural}.yaml`),
  },
  kubevirt: {
    repository: 'kubevirt/kubevirt',
    commit: 'd923fdb815cd2016ddaebdaaa51db04133576d72',
    kinds: [kubevirt('VirtualMachine', { status: {} }), kubevirt('VirtualMachineInstance', {})],
  },
  medik8s: {
    repository: 'medik8s/node-healthcheck-operator',
    commit: 'dd44432997c6edb4b577043919c4701c16524a73',
    typesOnly: ['config/crd/bases/remediation.medik8s.io_nodehealthchecks.yaml'],
  },
  nmstate: {
    repository: 'nmstate/kubernetes-nmstate',
    commit: 'c97527555ffa917ddd89a89d35f4e4b8e33e048e',
    typesOnly: ['deploy/crds/nmstate.io_nodenetworkconfigurationpolicies.yaml'],
  },
  olm: {
    repository: 'operator-framework/api',
    commit: '3048ccdc52d1858783800c6d40305357aff66c8c',
    kinds: ['clusterserviceversions', 'subscriptions', 'operatorgroups', 'installplans'].map(olm),
    typesOnly: [olm('catalogsources')],
  },
  openshift: {
    repository: 'openshift/api',
    commit: '2a3d73913b5a7caec4c57d5c3d04f51106ec4da3',
    kinds: [
      openshift('route/v1', 'routes'),
      aggregated('project', 'Project', false),
      openshift('security/v1', '0000_03_config-operator_01_securitycontextconstraints'),
      openshift('machineconfiguration/v1', '0000_80_machine-config_01_machineconfigs'),
      openshift('machineconfiguration/v1', '0000_80_machine-config_01_kubeletconfigs-Default'),
      openshift('config/v1', '0000_00_cluster-version-operator_01_clusteroperators'),
      openshift('config/v1', '0000_00_cluster-version-operator_01_clusterversions-Default'),
    ],
    typesOnly: [
      aggregated('image', 'ImageStream', true),
      openshift('machineconfiguration/v1', '0000_80_machine-config_01_machineconfigpools'),
      openshift('machine/v1beta1', '0000_10_machine-api_01_machinesets-Default'),
    ],
  },
  prometheus: {
    repository: 'prometheus-operator/prometheus-operator',
    commit: '6adcebc5076c34f4f55f8f5f7b1e528929373ac7',
    kinds: ['servicemonitors', 'podmonitors', 'prometheusrules'].map(
      (plural) => `example/prometheus-operator-crd/monitoring.coreos.com_${plural}.yaml`,
    ),
  },
  snapshotter: {
    repository: 'kubernetes-csi/external-snapshotter',
    commit: 'afb2f0d85e00e40cda621549d56fda11ccd3558b',
    kinds: ['client/config/crd/snapshot.storage.k8s.io_volumesnapshots.yaml'],
  },
};
