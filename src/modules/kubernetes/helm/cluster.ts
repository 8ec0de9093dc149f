// Pointing helm at the cluster that a `k8s` task with the same options would reach, and at no other.
import { delimiter, join } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import { expandPath, isFile } from '../../../data/files.ts';
import { parseBoolean } from '../../../data/python.ts';
import { isDict } from '../../../data/value.ts';
import { ModuleFailure } from '../../../engine/module.ts';
import { withVariables } from '../../../kube/config/options.ts';
import { locate } from '../../local.ts';
import { type AuthArgs, connectToWrite, type TaskCluster } from '../cluster.ts';
import type { Helm } from './program.ts';

type ClusterArgs = AuthArgs & { readonly release_namespace: string };

/** Helm repeats no request, and one that fails can leave a release locked. So its requests go through our client. */
export async function onCluster<T>(
  helm: Helm,
  args: ClusterArgs,
  use: (helm: Helm, cluster: TaskCluster) => Promise<T>,
): Promise<T> {
  const cluster = await clusterOf(helm, args);
  const proxy = await cluster.client.openProxy();
  try {
    return await use(
      helm.with({
        KUBECONFIG: await helm.privateFile('kubeconfig', proxy.kubeconfig),
        // The cache is kept by address, and the proxy's is new each time.
        KUBECACHEDIR: join(helm.scratch, 'cache'),
        HELM_NAMESPACE: args.release_namespace,
        HELM_KUBECONTEXT: undefined,
        HELM_KUBEAPISERVER: undefined,
        HELM_KUBETOKEN: undefined,
        HELM_KUBECAFILE: undefined,
        HELM_KUBEINSECURE_SKIP_TLS_VERIFY: undefined,
        HELM_KUBETLS_SERVER_NAME: undefined,
      }),
      cluster,
    );
  } catch (error) {
    const cause = proxy.lastFailure();
    throw cause && error instanceof ModuleFailure ? withCause(error, cause) : error;
  } finally {
    await proxy.close();
  }
}

/** Helm knows only the proxy's address, and often leaves out the reason that the proxy gave. */
function withCause({ message, fields, hint }: ModuleFailure, cause: RunbookError): ModuleFailure {
  const line = `The last request that failed: ${cause.message}`;
  const stderr = `${String(fields.stderr ?? '')}${line}\n`;
  return new ModuleFailure(`${message.trimEnd()}\n${line}`, { ...fields, stderr }, cause, hint ?? cause.hint);
}

/** This opens no connection. It applies `--context`, and under `--sandbox` it refuses every other server. */
async function clusterOf(helm: Helm, args: ClusterArgs): Promise<TaskCluster> {
  const options = credentialsOf(helm, args);
  if (options.api_key) helm.context.addSecret(options.api_key);
  try {
    return await connectToWrite(options, helm.context);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // Under Ansible it is helm that finds these faults, so playbooks look for them in its output.
    const output = { stdout: '', stderr: `Error: ${error.message}\n`, command: helm.commandText([]) };
    throw new ModuleFailure(error.message, output, error, error.hint);
  }
}

/** The task's options, then `K8S_AUTH_*`, then the variables that helm itself would read. */
function credentialsOf({ env, context }: Helm, args: ClusterArgs) {
  const given = withVariables({ ...args, kubeconfig: undefined }, env);
  const named = args.kubeconfig || env.K8S_AUTH_KUBECONFIG;
  const pathsIn = (list: string) => list.split(delimiter).map((path) => locate(expandPath(path, env), context));
  const paths = typeof named === 'string' && named ? pathsIn(named) : pathsIn(env.KUBECONFIG ?? '').filter(isFile);
  const skipsVerification = parseBoolean(env.HELM_KUBEINSECURE_SKIP_TLS_VERIFY ?? false);
  return {
    kubeconfig: isDict(named) ? named : paths.join(delimiter) || undefined,
    context: given.context ?? (env.HELM_KUBECONTEXT || undefined),
    host: given.host ?? (env.HELM_KUBEAPISERVER || undefined),
    api_key: given.api_key ?? (env.HELM_KUBETOKEN || undefined),
    ca_cert: given.ca_cert ?? (env.HELM_KUBECAFILE || undefined),
    tls_server_name: env.HELM_KUBETLS_SERVER_NAME || undefined,
    validate_certs: given.validate_certs ?? (skipsVerification ? false : undefined),
  };
}
