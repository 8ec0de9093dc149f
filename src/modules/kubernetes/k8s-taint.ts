import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { objectsAt } from '../../resources/status.ts';
import { type Args, schema } from '../generated/k8s_taint.ts';
import { connectToWrite, requireKind } from './cluster.ts';
import { executePlan } from './executor.ts';
import { summarize } from './failure.ts';
import type { Plan } from './plan.ts';

type Taint = Args['taints'][number];

/** Mappings whose keys are data, and keep their spelling. */
const FREE_MAPPINGS = new Set(['labels', 'annotations', 'capacity', 'allocatable', 'fieldsV1']);

export const k8sTaint = defineModule({
  names: ['kubernetes.core.k8s_taint'],
  schema,
  supportsCheckMode: true,
  run: taintNode,
  summarize,
});

async function taintNode(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  const plan: Plan = {
    kind: await requireKind(cluster, 'v1', 'Node'),
    address: args,
    rights: ['patch'],
    ifPresent(node) {
      const held = objectsAt(node, 'spec.taints');
      const taints = wantedTaints(held, args);
      if (taints.length === held.length && taints.every((taint) => held.includes(taint))) return undefined;
      // The list is written whole, and controllers write to it too.
      const body = { metadata: { resourceVersion: node.metadata.resourceVersion }, spec: { taints } };
      return { action: 'patch node', verb: 'patch', body, types: ['merge'] };
    },
  };
  return executePlan(cluster, plan, ({ wasSent, after }) => ({
    changed: wasSent,
    result: args.state === 'absent' ? {} : snakeCased(after),
  }));
}

const identifies = ({ key, effect }: Taint, held: JsonObject): boolean =>
  key === held.key && (effect === undefined || effect === held.effect);

/** A taint that needs no edit is the very object that was held. */
function wantedTaints(held: readonly JsonObject[], { state, taints, replace }: Args): JsonObject[] {
  const others = held.filter((each) => !taints.some((taint) => identifies(taint, each)));
  if (state === 'absent') return others;
  const given = taints.flatMap((taint): JsonObject[] => {
    const { key, value, effect, timeAdded } = taint;
    const matches = held.filter((each) => identifies(taint, each));
    if (matches.length === 0) return [{ key, value, effect, timeAdded }];
    return matches.map((each) => ((each.value ?? '') === (value ?? '') ? each : { ...each, value }));
  });
  return replace ? given : [...others, ...given];
}

/** Ansible returns the Node as its Python client spells it. */
function snakeCased(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(snakeCased);
  if (!isJsonObject(value)) return value ?? null;
  const members = Object.entries(value).map(([key, member]) => [
    key.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_').toLowerCase(),
    FREE_MAPPINGS.has(key) ? member : snakeCased(member),
  ]);
  return Object.fromEntries(members);
}
