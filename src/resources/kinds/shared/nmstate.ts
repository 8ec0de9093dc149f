// The objects beside a network policy: each node's enactment of it, and each node's current state.
import { RunbookError } from '../../../data/errors.ts';
import { sameJson } from '../../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../data/plain.ts';
import { selectorText } from '../../../kube/selectors.ts';
import type { KubeClient, KubeObject } from '../../../kube/types.ts';
import { describeTrue, objectsAt, valueAt } from '../../status.ts';
import { joinSelectors, type Selection, servedResource } from '../../waiting/selection.ts';
import { type WaitOptions, waitUntil } from '../../waiting/wait.ts';

const NMSTATE_VERSION = 'nmstate.io/v1beta1';
const HOSTNAME = 'kubernetes.io/hostname';

async function selectEnactments(client: KubeClient, policy?: string, node?: string): Promise<Selection | undefined> {
  const resource = await client.findResource(NMSTATE_VERSION, 'NodeNetworkConfigurationEnactment');
  const labelSelector = joinSelectors(`nmstate.io/policy=${policy}`, node && `nmstate.io/node=${node}`);
  return resource && { resource, labelSelector };
}

export async function enactmentsOf(client: KubeClient, policy?: string, node?: string): Promise<KubeObject[]> {
  const selection = await selectEnactments(client, policy, node);
  return selection ? (await client.list(selection)).items : [];
}

export async function failingEnactments({ metadata }: KubeObject, client: KubeClient): Promise<string[]> {
  return (await enactmentsOf(client, metadata.name)).flatMap((enactment) => {
    const failure = describeTrue(enactment, 'Failing');
    return failure ? [`Enactment ${enactment.metadata.name}: ${failure}`] : [];
  });
}

/** A policy's Available does not say which generation it is about, but its enactments do. */
export async function enactmentsCatchUp({ metadata }: KubeObject, client: KubeClient, options: WaitOptions) {
  const selection = await selectEnactments(client, metadata.name);
  if (!selection) return;
  const isPending = (enactment: KubeObject) =>
    Number(valueAt(enactment, 'status.policyGeneration')) < Number(metadata.generation) ||
    describeTrue(enactment, 'Pending', 'Progressing') !== undefined;
  const until = (enactments: readonly KubeObject[]) => !enactments.some(isPending);
  await waitUntil(client, selection, {
    ...options,
    goal: `to apply generation ${metadata.generation}`,
    until,
    isPending,
  });
}

/** The interfaces that would put these ports back as they are now, on the nodes that the policy selects. */
export async function portSettings(client: KubeClient, policy: KubeObject, ports: readonly string[]) {
  if (ports.length === 0) return [];
  const states = await statesOfNodes(client, (valueAt(policy, 'spec.nodeSelector') ?? {}) as Record<string, string>);
  return ports.map((port): JsonObject => {
    const [first, ...others] = states.map((state) => settingsOf(state, port));
    if (!first)
      throw new RunbookError('failed', `cannot save port ${port}: no selected node has a NodeNetworkState with it`);
    if (others.every((other) => sameJson(other, first))) return first;
    throw new RunbookError('failed', `cannot save port ${port}: its settings differ between the selected nodes`, {
      hint: 'one policy can restore only one set of addresses, so use a policy for each node',
    });
  });
}

async function statesOfNodes(client: KubeClient, matchLabels: Record<string, string>): Promise<KubeObject[]> {
  const list = async (apiVersion: string, kind: string, labelSelector?: string) =>
    (await client.list({ resource: await servedResource(client, { apiVersion, kind }), labelSelector })).items;
  const states = await list(NMSTATE_VERSION, 'NodeNetworkState');
  if (Object.keys(matchLabels).length === 0) return states;
  const nodes = await list('v1', 'Node', selectorText({ matchLabels }));
  const names = new Set([matchLabels[HOSTNAME], ...nodes.map(({ metadata }) => metadata.name)]);
  return states.filter(({ metadata }) => names.has(metadata.name));
}

function settingsOf(state: KubeObject, port: string): JsonObject | undefined {
  const found = objectsAt(state, 'status.currentState.interfaces').find(({ name }) => name === port);
  if (!found) return undefined;
  const { name, type, ipv4, ipv6 } = found;
  return { name, type, state: found.state, ipv4: configured(ipv4), ipv6: configured(ipv6) };
}

/** Leased and link-local addresses are not settings: sent back, they would become static ones. */
function configured(ip: Json | undefined): Json | undefined {
  if (!isJsonObject(ip) || ip.address === undefined) return ip;
  const kept = objectsAt(ip, 'address').filter((address) => !/^fe80:/i.test(String(address.ip)));
  return { ...ip, address: ip.dhcp || ip.autoconf ? undefined : kept };
}
