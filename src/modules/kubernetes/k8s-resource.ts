import { didYouMean, RunbookError } from '../../data/errors.ts';
import { type ArgumentProblem, defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { alreadyHolds, mergeJson } from '../../resources/apply/merge.ts';
import type { KindDefinition } from '../../resources/declaring/kind.ts';
import { buildManifest, copyOf, nameProblem, validManifest } from '../../resources/declaring/manifest.ts';
import type { Identity } from '../../resources/declaring/parameters.ts';
import type { Values } from '../../resources/declaring/validation.ts';
import { definitionNamed, definitions } from '../../resources/registry.ts';
import { type Args, schema } from '../generated/k8s_resource.ts';
import { connectToWrite, findKindToRemove, requireKind } from './cluster.ts';
import { diffOf, executePlan } from './executor.ts';
import { summarize } from './failure.ts';
import { checkParams, readParams } from './k8s-resource-params.ts';
import { K8S_GROUPS } from './names.ts';
import { deletionOf, type Plan } from './plan.ts';
import { refuseBlank } from './selectors.ts';

const BOOKKEEPING = ['metadata.managedFields', 'metadata.resourceVersion', 'metadata.generation'];

export const k8sResource = defineModule({
  names: ['runbook.kubernetes.k8s_resource'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check,
  run: manageResource,
  summarize,
});

function check(args: Partial<Args>, templated: ReadonlySet<string>): ArgumentProblem[] {
  if (args.kind === undefined) return [];
  const definition = definitionNamed(args.kind);
  if (!definition) return [unknownKind(args.kind)];
  const isWhole = args.state === 'present' && !templated.has('state');
  return [
    ...identityProblems(definition, args, templated),
    ...(templated.has('params') ? [] : checkParams(definition, args.params, isWhole)),
  ];
}

function unknownKind(kind: string): ArgumentProblem {
  const kinds = definitions().map((definition) => definition.kind);
  const hint = didYouMean(kind, kinds) ?? `use \`k8s\` for any kind but ${kinds.join(', ')}`;
  return {
    code: 'argument',
    message: `\`k8s_resource\` has no wrapper for the kind \`${kind}\``,
    hint,
    path: ['kind'],
  };
}

function identityProblems(definition: KindDefinition, args: Partial<Args>, templated: ReadonlySet<string>) {
  const { name = definition.fixedName, namespace = definition.defaultNamespace } = args;
  const messages = {
    name: nameProblem(definition, name),
    namespace: definition.namespaced && !namespace ? `\`namespace\` is required for ${definition.kind}` : undefined,
  };
  return Object.entries(messages).flatMap(([option, message]): ArgumentProblem[] =>
    message && !templated.has(option) ? [{ code: 'argument', message, path: [option] }] : [],
  );
}

async function manageResource(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const definition = definitionNamed(args.kind);
  if (!definition) throw new RunbookError('argument', unknownKind(args.kind).message);
  const { name = definition.fixedName, namespace = definition.defaultNamespace } = args;
  const address = { name, namespace: definition.namespaced ? namespace : undefined };
  const cluster = await connectToWrite(args, context);
  const find = args.state === 'absent' ? findKindToRemove : requireKind;
  const kind = await find(cluster, definition.apiVersion, definition.kind);
  if (!kind) return { changed: false, result: {} };
  refuseBlank(kind, address);
  const plan: Plan = {
    kind,
    address,
    ...(args.state === 'absent' ? ABSENT : present(definition, address, readParams(definition, args.params).values)),
    wait: args.wait ? { rules: 'wrapper', timeout: args.wait_timeout } : undefined,
  };
  return executePlan(cluster, plan, ({ before = {}, after = {}, changed, waited }) => ({
    changed,
    result: waited ? (waited.object ?? {}) : after,
    diff: diffOf(cluster, changed ? before : after, after, BOOKKEEPING),
    duration: waited?.duration,
  }));
}

type Decisions = Pick<Plan, 'rights' | 'declares' | 'ifMissing' | 'ifPresent'>;

const ABSENT: Decisions = {
  rights: ['delete'],
  ifMissing: () => undefined,
  ifPresent: () => deletionOf('delete object'),
};

function present(definition: KindDefinition, identity: Identity, values: Values): Decisions {
  const options = { fieldValidation: 'Strict' } as const;
  return {
    rights: ['create', 'patch'],
    declares: true,
    ifMissing() {
      // Null asks for a field's absence, which in a new object means leaving it out.
      const body = copyOf(mergeJson({}, validManifest(definition, identity, values)));
      return { action: 'create object', verb: 'create', body, options };
    },
    ifPresent(live) {
      // Defaults are for new objects. Sent now, they would undo what the task does not mention, such as a scaling.
      const patch = buildManifest(definition, identity, values);
      // Lists are replaced, so that a task can drop an item. But admission adds to a pod's, which may lose nothing.
      const type = definition.kind === 'Pod' ? 'strategic-merge' : 'merge';
      if (alreadyHolds(live, patch, type)) return undefined;
      // Tied to the reading, so that what a controller wrote in between is not taken for this task's change.
      const body = { ...patch, metadata: { ...patch.metadata, resourceVersion: live.metadata.resourceVersion } };
      return { action: 'patch object', verb: 'patch', body, types: [type], options };
    },
  };
}
