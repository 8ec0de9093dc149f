// How each server is started. Paths are relative to the sandbox's folder, which keeps socket paths short.
import type { Binary } from './binaries.ts';

export const FILES = {
  kubeconfig: 'kubeconfig',
  /** The `Admin` as JSON, since kubectl may rewrite the kubeconfig. A kept sandbox stops when this file goes. */
  admin: 'admin.json',
  certificate: 'certs/apiserver.crt',
  signingKey: 'service-account.key',
  tokens: 'tokens.csv',
};

/** Socket files in the private folder, so no other user can reach etcd. It insists on names with a port. */
const ETCD_CLIENTS = 'unix://etcd:2379';
const ETCD_PEERS = 'unix://etcd:2380';

const CLIENT = {
  kubeconfig: FILES.kubeconfig,
  'secure-port': 0,
  'leader-elect': false,
  'kube-api-qps': 500,
  'kube-api-burst': 1000,
};

const FLAGS: Readonly<Record<Binary, Readonly<Record<string, string | number | boolean>>>> = {
  etcd: {
    'data-dir': 'etcd',
    'listen-client-urls': ETCD_CLIENTS,
    'advertise-client-urls': ETCD_CLIENTS,
    'listen-peer-urls': ETCD_PEERS,
    'initial-advertise-peer-urls': ETCD_PEERS,
    'initial-cluster': `default=${ETCD_PEERS}`,
    'unsafe-no-fsync': true,
    // A lone member elects itself after one timeout, which is a second by default.
    'heartbeat-interval': 20,
    'election-timeout': 100,
  },
  'kube-apiserver': {
    'etcd-servers': ETCD_CLIENTS,
    'cert-dir': 'certs',
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    // The reconciler refuses a loopback address.
    'endpoint-reconciler-type': 'none',
    'token-auth-file': FILES.tokens,
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/16',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': FILES.signingKey,
    'service-account-signing-key-file': FILES.signingKey,
  },
  'kube-controller-manager': {
    ...CLIENT,
    'service-account-private-key-file': FILES.signingKey,
    'root-ca-file': FILES.certificate,
    // The simulated node sends no heartbeats.
    controllers: '*,-node-lifecycle-controller',
    // Otherwise it makes this folder under /usr/libexec.
    'flex-volume-plugin-dir': 'volume-plugins',
  },
  'kube-scheduler': CLIENT,
};

export const flagsOf = (binary: Binary): string[] =>
  Object.entries(FLAGS[binary]).map(([name, value]) => `--${name}=${value}`);
