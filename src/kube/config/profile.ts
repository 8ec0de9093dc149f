// A kubeconfig's clusters and users, with every path made absolute.
import type { Json } from '../../data/plain.ts';
import type { Section } from './section.ts';

/** What one context stands for. */
export interface Profile {
  readonly context?: string | undefined;
  readonly namespace?: string | undefined;
  readonly cluster: Cluster;
  readonly user: User;
}

export type Cluster = Partial<ReturnType<typeof clusterOf>>;
export type User = Partial<ReturnType<typeof userOf>>;
export type ExecPlugin = Readonly<ReturnType<typeof execPluginOf>>;
export type OidcProvider = Readonly<ReturnType<typeof oidcProviderOf>>;

export interface Impersonation {
  readonly user?: string | undefined;
  readonly uid?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const execConfigOf = (cluster: Section): Json | undefined =>
  cluster
    .sections('extensions')
    .find((each) => each.text('name') === EXEC_EXTENSION)
    ?.json('extension');

/** Embedded data wins over a file. */
const fileOf = (section: Section, key: string) => (section.text(`${key}-data`) ? undefined : section.path(key));

export const clusterOf = (cluster: Section) => ({
  server: cluster.text('server'),
  caFile: fileOf(cluster, 'certificate-authority'),
  caData: cluster.text('certificate-authority-data'),
  insecure: cluster.flag('insecure-skip-tls-verify'),
  serverName: cluster.text('tls-server-name'),
  proxyUrl: cluster.text('proxy-url'),
  execConfig: execConfigOf(cluster),
});

function execPluginOf(exec: Section) {
  // A bare name is looked up on PATH, and any other is relative to the kubeconfig.
  const command = /[/\\]/.test(exec.text('command') ?? '') ? exec.path('command') : exec.text('command');
  if (!command) throw exec.invalid('command', 'is missing');
  return {
    command,
    args: exec.texts('args'),
    env: Object.fromEntries(exec.sections('env').map((each) => [each.text('name') ?? '', each.text('value') ?? ''])),
    apiVersion: exec.text('apiVersion') ?? 'client.authentication.k8s.io/v1',
    installHint: exec.text('installHint')?.trim(),
    wantsCluster: exec.flag('provideClusterInfo'),
    needsTerminal: exec.text('interactiveMode') === 'Always',
  };
}

function oidcProviderOf(provider: Section, userName: string) {
  const name = provider.text('name');
  if (name !== 'oidc') {
    const hint = 'as with kubectl, use an exec plugin, such as gke-gcloud-auth-plugin or kubelogin';
    throw provider.invalid('name', `is \`${name}\`, and only \`oidc\` is supported`, hint);
  }
  const config = provider.section('config');
  const settingOf = (key: string) => (key === 'idp-certificate-authority' ? config.path(key) : config.text(key)) ?? '';
  return {
    userName,
    file: provider.home.file,
    config: Object.fromEntries(config.keys.map((key) => [key, settingOf(key)])),
  };
}

function impersonationOf(user: Section): Impersonation {
  const extra = user.section('as-user-extra');
  return {
    user: user.text('as'),
    uid: user.text('as-uid'),
    groups: user.texts('as-groups'),
    extra: Object.fromEntries(extra.keys.map((key) => [key, extra.texts(key)])),
  };
}

export const userOf = (user: Section, name: string) => ({
  token: user.text('token')?.trim(),
  tokenFile: user.path('tokenFile'),
  username: user.text('username'),
  password: user.text('password'),
  certFile: fileOf(user, 'client-certificate'),
  certData: user.text('client-certificate-data'),
  keyFile: fileOf(user, 'client-key'),
  keyData: user.text('client-key-data'),
  exec: user.json('exec') === undefined ? undefined : execPluginOf(user.section('exec')),
  oidc: user.json('auth-provider') === undefined ? undefined : oidcProviderOf(user.section('auth-provider'), name),
  impersonation: impersonationOf(user),
});
