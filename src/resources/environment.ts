// All that the wrappers take from the process's environment: the default connection and two debug switches.
import { RunbookError } from '../data/errors.ts';
import { memberOf } from '../data/json-equality.ts';
import { isJsonObject, toJson } from '../data/plain.ts';
import type { Connections } from '../kube/connections.ts';
import type { KubeClient } from '../kube/types.ts';
import type { Identity } from './declaring/parameters.ts';
import { yamlReader } from './yaml-reader.ts';

let connections: Connections | undefined;
let sandboxKubeconfig: string | undefined;

/**
 * Sends the wrappers that were given no client to this sandbox, whatever the environment says. Once it has stopped they
 * fail, so that a late teardown cannot reach a real cluster. `undefined` goes back to the environment's cluster.
 */
export function useSandbox(sandbox: { readonly kubeconfig: string } | undefined): void {
  if (sandbox !== undefined && !sandbox?.kubeconfig) {
    throw new RunbookError('usage', '`useSandbox` needs a sandbox that has started', {
      hint: 'await `startSandbox()`',
    });
  }
  sandboxKubeconfig = sandbox?.kubeconfig;
  connections = undefined;
}

/** For wrappers that were given no client. Its idle sockets do not keep the process alive. */
export async function defaultClient(): Promise<KubeClient> {
  const { Connections } = await import('../kube/connections.ts');
  connections ??= new Connections({ env: process.env, cwd: process.cwd(), only: sandboxKubeconfig });
  return connections.client();
}

type DebugSwitch = 'SKIP_RESOURCE_TEARDOWN' | 'REUSE_IF_RESOURCE_EXISTS';

/** A switch is YAML, such as `{Pod: {web: shop}, Namespace: {shop: }, Job: {}}`. What is left empty matches any. */
export function isNamedBy(variable: DebugSwitch, kind: string, { name = '', namespace }: Identity): boolean {
  const text = process.env[variable]?.trim();
  if (!text) return false;
  const kinds = toJson(yamlReader().loadYamlDocuments(text, variable)[0] ?? null);
  // Without its space, `{Pod:web}` is valid YAML with the one key `Pod:web`.
  const isEntry = ([key, names]: [string, unknown]) => /^\w+$/.test(key) && isJsonObject(names ?? {});
  if (!isJsonObject(kinds) || !Object.entries(kinds).every(isEntry)) {
    throw new RunbookError('usage', `${variable} must map kinds to the names and namespaces of objects`, {
      hint: 'write `{Pod: {web: shop}}` for one pod, or `{Pod: {}}` for all',
    });
  }
  const names = memberOf(kinds, kind);
  if (names === undefined) return false;
  if (Object.keys(names ?? {}).length === 0) return true;
  const place = memberOf(names, name);
  return place !== undefined && (place === null || namespace === undefined || String(place) === namespace);
}
