import type { JsonObject } from '../../data/plain.ts';
import { defineModule } from '../../engine/module.ts';
import type { KubeClient } from '../../kube/types.ts';
import { schema } from '../generated/k8s_cluster_info.ts';
import { clientFor } from './cluster.ts';
import { K8S_GROUPS, namesOf } from './names.ts';

export const serverVersion = async (client: KubeClient): Promise<JsonObject> => ({
  kubernetes: await client.request({ method: 'GET', path: '/version' }),
});

export const k8sClusterInfo = defineModule({
  names: namesOf('k8s_cluster_info'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  async run(args, context) {
    const client = await clientFor(args, context);
    const [apis, server] = await Promise.all([describeApis(client), serverVersion(client)]);
    return { changed: false, apis, connection: describeConnection(client), version: { client: 'runbook', server } };
  },
});

async function describeApis(client: KubeClient): Promise<JsonObject> {
  const apis: Record<string, JsonObject> = {};
  const resources = await client.allResources();
  for (const { apiVersion, kind, ...api } of resources) {
    // Of two resources with one kind, tasks use the one with the most verbs.
    const rivals = resources.filter((other) => other.apiVersion === apiVersion && other.kind === kind);
    if (rivals.some(({ verbs }) => verbs.length > api.verbs.length)) continue;
    apis[apiVersion] ??= {};
    apis[apiVersion][kind] = {
      categories: [...api.categories],
      name: api.plural,
      namespaced: api.namespaced,
      preferred: api.preferred,
      short_names: [...api.shortNames],
      singular_name: api.singular,
    };
  }
  return apis;
}

const describeConnection = ({ server, description }: KubeClient): JsonObject => ({
  cert_file: description.certFile ?? null,
  host: server,
  proxy: description.proxy ?? null,
  ssl_ca_cert: description.caFile ?? null,
  username: description.username ?? null,
  verify_ssl: description.verifiesCertificate,
});
