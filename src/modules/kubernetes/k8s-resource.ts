import { distance } from 'fastest-levenshtein';
import { RunbookError } from '../../data/errors.ts';
import { type ArgumentProblem, defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { ApiResource } from '../../kube/types.ts';
import { alreadyHolds, mergeJson } from '../../resources/apply/merge.ts';
import type { KindDefinition } from '../../resources/declaring/kind.ts';
import {
  buildManifest,
  copyOf,
  nameProblem,
  requiredNulls,
  validManifest,
} from '../../resources/declaring/manifest.ts';
import type { Identity } from '../../resources/declaring/parameters.ts';
import { definitionNamed, definitions } from '../../resources/registry.ts';
import { type Args, schema } from '../generated/k8s_resource.ts';
import { connectToWrite, findKindToRemove, requireKind, type TaskCluster } from './cluster.ts';
import { diffOf, executePlan } from './executor.ts';
import { summarize } from './failure.ts';
import { checkParams, readParams } from './k8s-resource-params.ts';
import { definitionFromSchema, respeller, versionServing } from './k8s-resource-schema.ts';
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

/** Undefined where the parameters come from the cluster's schema. */
function wrapperFor({ kind = '', api_version }: Partial<Args>): KindDefinition | undefined {
  const named = definitionNamed(kind);
  // As in `k8s`, a bare `v1` stands for any group. It can come from `module_defaults`.
  if (!api_version || api_version === 'v1') return named;
  return definitions().find((one) => one.kind === named?.kind && one.apiVersion === api_version);
}

function check(args: Partial<Args>, templated: ReadonlySet<string>): ArgumentProblem[] {
  if (args.kind === undefined || templated.has('api_version')) return [];
  const definition = wrapperFor(args);
  if (definition) return problemsOf(definition, args, templated);
  return args.api_version ? [] : misspelledKind(args.kind);
}

/** Any kind may be on the cluster, but one that is a slip away from a wrapper's is far more likely a mistake. */
function misspelledKind(kind: string): ArgumentProblem[] {
  const isNear = (other: KindDefinition) => distance(kind, other.kind) <= Math.min(2, kind.length / 5);
  const meant = definitions().find(isNear);
  const message = `\`k8s_resource\` has no wrapper for the kind \`${kind}\`, and no \`api_version\` to look it up with`;
  return meant ? [{ code: 'argument', message, hint: `did you mean \`${meant.kind}\`?`, path: ['kind'] }] : [];
}

function problemsOf(
  definition: KindDefinition,
  args: Partial<Args>,
  templated: ReadonlySet<string>,
): ArgumentProblem[] {
  const isWhole = args.state === 'present' && !templated.has('state');
  return [
    ...identityProblems(definition, args, templated),
    ...(templated.has('params') ? [] : checkParams(definition, args.params, isWhole)),
  ];
}

function refuse(problems: readonly ArgumentProblem[]): void {
  if (problems.length === 0) return;
  const sentences = problems.map(({ message, hint }) => (hint ? `${message}: ${hint}` : message));
  throw new RunbookError('argument', sentences.join('\n'));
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
  const wrapper = wrapperFor(args);
  const cluster = await connectToWrite(args, context);
  const apiVersion = wrapper?.apiVersion ?? (args.api_version || (await versionServing(cluster, args.kind)) || 'v1');
  const isAbsent = args.state === 'absent';
  const kind = await (isAbsent ? findKindToRemove : requireKind)(cluster, apiVersion, wrapper?.kind ?? args.kind);
  if (!kind) return { changed: false, result: {} };
  const definition = wrapper ?? (await definitionFromSchema(cluster, kind.api));
  if (!wrapper) refuse(problemsOf(definition, args, new Set()));
  const { name = definition.fixedName, namespace = definition.defaultNamespace } = args;
  const address = { name, namespace: definition.namespaced ? namespace : undefined };
  refuseBlank(kind, address);
  const plan: Plan = {
    kind,
    address,
    ...(isAbsent ? ABSENT : await present(cluster, kind.api, definition, address, args.params)),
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

async function present(
  cluster: TaskCluster,
  api: ApiResource,
  definition: KindDefinition,
  identity: Identity,
  params: Args['params'],
): Promise<Decisions> {
  const { values } = readParams(definition, params);
  const respell = await respeller(cluster, api, definition, values);
  const options = { fieldValidation: 'Strict' } as const;
  return {
    rights: ['create', 'patch'],
    declares: true,
    ifMissing() {
      refuse(checkParams(definition, params, true, true));
      // Null asks for a field's absence, which in a new object means leaving it out, unless the schema wants the null.
      const given = mergeJson({}, validManifest(definition, identity, values));
      const body = respell(copyOf(mergeJson(requiredNulls(definition, identity), given)));
      return { action: 'create object', verb: 'create', body, options };
    },
    ifPresent(live) {
      // Defaults are for new objects. Sent now, they would undo what the task does not mention, such as a scaling.
      const patch = respell(buildManifest(definition, identity, values));
      // Lists are replaced, so that a task can drop an item. But admission adds to a pod's, which may lose nothing.
      const type = definition.kind === 'Pod' ? 'strategic-merge' : 'merge';
      if (alreadyHolds(live, patch, type)) return undefined;
      // Tied to the reading, so that what a controller wrote in between is not taken for this task's change.
      const body = { ...patch, metadata: { ...patch.metadata, resourceVersion: live.metadata.resourceVersion } };
      return { action: 'patch object', verb: 'patch', body, types: [type], options };
    },
  };
}
