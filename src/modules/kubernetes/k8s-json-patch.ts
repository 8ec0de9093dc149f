import { toJson } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { isSecretKind } from '../../kube/secrets.ts';
import { type Args, schema } from '../generated/k8s_json_patch.ts';
import { connectToWrite, noteSecrets, requireKind } from './cluster.ts';
import { executePlan, resultOf } from './executor.ts';
import { summarize } from './failure.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import type { Plan } from './plan.ts';
import { plannedWait } from './wait.ts';

export const k8sJsonPatch = defineModule({
  names: namesOf('k8s_json_patch'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  run: patchObject,
  summarize,
});

async function patchObject(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const operations = args.patch.map((operation) => toJson(operation));
  if (isSecretKind(args.kind)) noteSecrets({ kind: 'SecretList', items: [operations] }, context);
  const cluster = await connectToWrite(args, context);
  const plan: Plan = {
    kind: await requireKind(cluster, args.api_version, args.kind),
    address: args,
    hiddenFields: args.hidden_fields,
    ifPresent: () => ({ action: 'patch existing object', verb: 'patch', body: operations, types: ['json'] }),
    failsOnConflict: true,
    wait: plannedWait(args),
    describeRefusal: ({ statusCode }) => ({ status: statusCode, error: statusCode }),
  };
  return executePlan(cluster, plan, (change) => resultOf(cluster, change, args.hidden_fields));
}
