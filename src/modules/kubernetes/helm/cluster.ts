// Pointing helm at the cluster that a `k8s` task with the same options would reach, and at no other.
import { delimiter } from 'node:path';
import { expandPath, isFile } from '../../../data/files.ts';
import { dumpJson } from '../../../data/json.ts';
import { parseBoolean } from '../../../data/python.ts';
import { isDict } from '../../../data/value.ts';
import { withVariables } from '../../../kube/config/options.ts';
import { locate } from '../../local.ts';
import { type AuthArgs, clientFor } from '../cluster.ts';
import type { Helm } from './program.ts';

type ClusterArgs = AuthArgs & { readonly release_namespace: string };

export async function onCluster(helm: Helm, args: ClusterArgs): Promise<Helm> {
  const options = credentialsOf(helm, args);
  const { kubeconfig, host, api_key, ca_cert, validate_certs } = options;
  if (api_key) helm.context.addSecret(api_key);
  // This opens no connection. It applies `--context`, and under `--sandbox` it refuses every other server.
  const { server, description } = await clientFor(options, helm.context);
  const needsNoFile = host && description.context === undefined;
  const files = isDict(kubeconfig) ? await helm.privateFile('kubeconfig', dumpJson(kubeconfig)) : kubeconfig;
  return helm.with({
    KUBECONFIG: needsNoFile ? await helm.privateFile('kubeconfig', '') : files,
    HELM_NAMESPACE: args.release_namespace,
    HELM_KUBECONTEXT: description.context,
    // In a pod, naming the server would keep helm from using the pod's account.
    HELM_KUBEAPISERVER: host || description.context ? server : undefined,
    HELM_KUBETOKEN: api_key,
    HELM_KUBECAFILE: ca_cert,
    HELM_KUBEINSECURE_SKIP_TLS_VERIFY: validate_certs === false ? 'true' : undefined,
  });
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
    validate_certs: given.validate_certs ?? (skipsVerification ? false : undefined),
  };
}
