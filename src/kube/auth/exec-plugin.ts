// Credential plugins, such as `aws eks get-token`. client-node's runner would give them this process's environment.

import { readFile } from 'node:fs/promises';
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import { runProcess, StartError } from '../../system/process.ts';
import type { Cluster, ExecPlugin } from '../config/kubeconfig.ts';
import type { AuthContext, Grant, GrantSource, Notify } from './identity.ts';

/** Long enough to sign in with a browser. */
const TIMEOUT_MINUTES = 5;

async function clusterInfo(cluster: Cluster): Promise<Json> {
  return {
    server: cluster.server,
    'tls-server-name': cluster.serverName,
    'insecure-skip-tls-verify': cluster.insecure,
    'certificate-authority-data': cluster.caFile ? await readFile(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    config: cluster.execConfig,
  };
}

async function runPlugin(
  plugin: ExecPlugin,
  info: Json,
  { env, cwd, signal }: AuthContext,
  notify: Notify,
): Promise<string> {
  const failure = (reason: string, hint?: string) =>
    new RunbookError('credentials', `the plugin \`${plugin.command}\` ${reason}`, { hint });
  const ended = await runProcess([plugin.command, ...plugin.args], {
    cwd,
    env: { ...env, ...plugin.env, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    signal,
    timeoutMs: TIMEOUT_MINUTES * 60_000,
    keepsTerminal: true,
    endsAtExit: true,
    onStderr(text) {
      if (text.trim()) notify(`the plugin \`${plugin.command}\` says: ${text.trim()}`);
    },
  }).catch((error) => {
    if (signal.aborted || !(error instanceof RunbookError)) throw error;
    const isMissing = error instanceof StartError && error.isNotFound;
    throw isMissing ? failure('was not found', plugin.installHint) : failure(`failed: ${error.message}`);
  });
  if (ended.status === 0) return ended.stdout.toString();
  const said = ended.stderr.toString().trim();
  if (ended.timedOut) throw failure(`gave no answer in ${TIMEOUT_MINUTES} minutes: ${said}`);
  throw failure(`failed (${ended.status ?? ended.signal}): ${said}`);
}

function statusOf(output: string): Json | undefined {
  try {
    return JSON.parse(output).status;
  } catch {
    // The parser's message would quote the output, which may be a token.
    return undefined;
  }
}

function grantOf(output: string, command: string): Grant {
  const status = statusOf(output);
  const {
    token,
    clientCertificateData: cert,
    clientKeyData: key,
    expirationTimestamp,
  } = isJsonObject(status) ? status : {};
  const base64 = (pem: string) => Buffer.from(pem).toString('base64');
  const hasCertificate = typeof cert === 'string' && typeof key === 'string' && cert !== '';
  const user = {
    ...(typeof token === 'string' && token && { token }),
    ...(hasCertificate && { certData: base64(cert), keyData: base64(key), certFile: undefined, keyFile: undefined }),
  };
  if (Object.keys(user).length === 0) {
    throw new RunbookError('credentials', `the plugin \`${command}\` printed no ExecCredential with a token or a key`);
  }
  return { user, expiresAt: Date.parse(String(expirationTimestamp)) || Number.POSITIVE_INFINITY };
}

export function execPlugin(plugin: ExecPlugin, cluster: Cluster, authContext: AuthContext): GrantSource {
  return async (notify) => {
    if (plugin.needsTerminal) {
      throw new RunbookError('unsupported', `the plugin \`${plugin.command}\` has \`interactiveMode: Always\``, {
        hint: 'plugins get no terminal: sign in with kubectl first, and set `interactiveMode: IfAvailable`',
      });
    }
    const spec = { interactive: false, cluster: plugin.wantsCluster ? await clusterInfo(cluster) : undefined };
    const info = { apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec };
    return grantOf(await runPlugin(plugin, info, authContext, notify), plugin.command);
  };
}
