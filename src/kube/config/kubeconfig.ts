// Kubeconfigs, merged as kubectl merges them: the first file to give a name, or a current context, wins.
import { dirname, resolve } from 'node:path';
import { didYouMean, messageOf, RunbookError } from '../../data/errors.ts';
import { readSource } from '../../data/files.ts';
import { literalValue } from '../../data/node.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../../data/plain.ts';
import { readYamlDocuments } from '../../data/yaml/read.ts';

/** One context's cluster and user, with every path made absolute. */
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

function readKubeconfigFile(file: string): Json {
  try {
    const [document] = readYamlDocuments(readSource(file));
    return document ? toJson(literalValue(document)) : null;
  } catch (error) {
    // The error gets no origin, since its line would be shown and may hold a credential.
    const { origin, hint } = error instanceof RunbookError ? error : {};
    throw new RunbookError('credentials', `the kubeconfig ${origin ?? file} is unusable: ${messageOf(error)}`, {
      hint,
    });
  }
}

export class Kubeconfig {
  readonly #documents: readonly Section[];

  private constructor(documents: readonly Section[]) {
    this.#documents = documents;
  }

  static read(files: readonly string[]): Kubeconfig {
    return new Kubeconfig(
      files.map((file) => new Section(readKubeconfigFile(file), { file, directory: dirname(file) })),
    );
  }

  static of(mapping: JsonObject, directory: string): Kubeconfig {
    return new Kubeconfig([new Section(mapping, { file: undefined, directory })]);
  }

  hasContext(name: string | undefined): boolean {
    return name !== undefined && this.#entries('context').some((entry) => entry.text('name') === name);
  }

  /** The named context, or else the current one. Undefined if there is neither. */
  profile(name: string | undefined): Profile | undefined {
    const contextName = name ?? this.#documents.map((each) => each.text('current-context')).find(Boolean);
    if (!contextName) return undefined;
    const context = this.#find('context', contextName);
    const userName = context.text('user');
    return {
      context: contextName,
      namespace: context.text('namespace'),
      cluster: clusterOf(this.#find('cluster', context.text('cluster') ?? '')),
      user: userName ? userOf(this.#find('user', userName), userName) : {},
    };
  }

  /** Why there is no profile. */
  noContextError(): RunbookError {
    const names = this.#names('context');
    return new RunbookError('credentials', `no cluster is configured: ${this.#title} has no current context`, {
      hint: `${names.length > 0 ? `pass --context with one of ${names.join(', ')}` : 'add a context'}, or pass --sandbox to play against a throwaway cluster`,
    });
  }

  get #title(): string {
    const files = this.#documents.flatMap(({ location }) => location.file ?? []);
    return ['the kubeconfig', files.join(' + ')].join(' ').trim();
  }

  #entries(sort: string): Section[] {
    return this.#documents.flatMap((document) => document.sections(`${sort}s`));
  }

  #names(sort: string): string[] {
    return this.#entries(sort).flatMap((entry) => entry.text('name') ?? []);
  }

  #find(sort: 'context' | 'cluster' | 'user', name: string): Section {
    const entry = this.#entries(sort).find((each) => each.text('name') === name);
    if (entry) return entry.section(sort);
    const names = this.#names(sort);
    throw new RunbookError('credentials', `${this.#title} has no ${sort} \`${name}\``, {
      hint: didYouMean(name, names) ?? (names.length > 0 ? `it has ${names.join(', ')}` : undefined),
    });
  }
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const execConfigOf = (cluster: Section): Json | undefined =>
  cluster
    .sections('extensions')
    .find((each) => each.text('name') === EXEC_EXTENSION)
    ?.json('extension');

/** Embedded data wins over a file. */
const fileOf = (section: Section, key: string) => (section.text(`${key}-data`) ? undefined : section.path(key));

const clusterOf = (cluster: Section) => ({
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
    file: provider.location.file,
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

const userOf = (user: Section, name: string) => ({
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

interface KubeconfigLocation {
  /** Undefined for a configuration given as a mapping. */
  readonly file: string | undefined;
  /** Where relative paths start. */
  readonly directory: string;
}

/** A mapping in a kubeconfig. Its errors name the field, and never show a value, which may be a credential. */
class Section {
  readonly location: KubeconfigLocation;
  readonly #fields: JsonObject;
  readonly #place: string;

  constructor(value: Json | undefined, location: KubeconfigLocation, place = '') {
    this.location = location;
    this.#place = place;
    if (!isJsonObject(value ?? {})) throw this.invalid('', 'must be a mapping');
    this.#fields = isJsonObject(value) ? value : {};
  }

  get keys(): string[] {
    return Object.keys(this.#fields);
  }

  json(key: string): Json | undefined {
    return this.#fields[key] ?? undefined;
  }

  text(key: string): string | undefined {
    const value = this.json(key);
    if (typeof value === 'object') throw this.invalid(key, 'must be text');
    return value === undefined || value === '' ? undefined : String(value);
  }

  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(this.location.directory, path);
  }

  flag(key: string): boolean | undefined {
    const value = this.json(key);
    if (value === undefined || typeof value === 'boolean') return value;
    throw this.invalid(key, 'must be true or false, without quotes');
  }

  texts(key: string): string[] {
    const items = this.#list(key);
    if (items.some((item) => typeof item === 'object')) throw this.invalid(key, 'must be a list of texts');
    return items.map(String);
  }

  section(key: string): Section {
    return new Section(this.json(key), this.location, this.#placeOf(key));
  }

  sections(key: string): Section[] {
    return this.#list(key).map((item, index) => new Section(item, this.location, `${this.#placeOf(key)}[${index}]`));
  }

  invalid(key: string, rule: string, hint?: string): RunbookError {
    const config = this.location.file ? `the kubeconfig ${this.location.file}` : 'the kubeconfig';
    const place = this.#placeOf(key);
    return new RunbookError('credentials', place ? `in ${config}, \`${place}\` ${rule}` : `${config} ${rule}`, {
      hint,
    });
  }

  #list(key: string): Json[] {
    const value = this.json(key) ?? [];
    if (!Array.isArray(value)) throw this.invalid(key, 'must be a list');
    return value;
  }

  #placeOf(key: string): string {
    return [this.#place, key].filter(Boolean).join('.');
  }
}

interface TokenAccess {
  readonly server: string;
  /** The server's certificate, in PEM. */
  readonly certificate: string;
  readonly token: string;
  readonly namespace?: string | undefined;
}

/** A kubeconfig with one context. It names no other file, so it can be copied. */
export function kubeconfigText(name: string, { server, certificate, token, namespace }: TokenAccess): string {
  const authority = Buffer.from(certificate).toString('base64');
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': authority } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
