import { RunbookError } from '../../data/errors.ts';
import { memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../../data/plain.ts';
import { isTruthy } from '../../data/python.ts';
import { type ArgumentProblem, defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { objectsAt } from '../../resources/status.ts';
import { type Args, schema } from '../generated/k8s_status.ts';
import { connectToWrite, requireKind } from '../kubernetes/cluster.ts';
import { executePlan } from '../kubernetes/executor.ts';
import { summarize } from '../kubernetes/failure.ts';
import type { Decision, Plan } from '../kubernetes/plan.ts';
import { conditionStatus } from '../kubernetes/wait.ts';

const TIME = { pattern: /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?([+-]\d\d:\d\d|Z)$/, rule: 'a time in RFC 3339' };
const FORMATS = [
  { field: 'reason', pattern: /^[A-Za-z]+$/, rule: 'one CamelCase word, of letters only' },
  { field: 'lastHeartbeatTime', ...TIME },
  { field: 'lastTransitionTime', ...TIME },
] as const;

export const k8sStatus = defineModule({
  names: ['operator_sdk.util.k8s_status'],
  schema,
  check,
  run: writeStatus,
  summarize,
});

function check({ conditions = [], status }: Partial<Args>): ArgumentProblem[] {
  if (conditions.length > 0 && isTruthy(status?.get('conditions') ?? null)) {
    return [
      { code: 'argument', message: 'conditions are given in both `status` and `conditions`', path: ['conditions'] },
    ];
  }
  return conditions.flatMap((condition, index) =>
    FORMATS.filter(({ field, pattern }) => condition[field] && !pattern.test(condition[field])).map(
      ({ field, rule }) => ({
        code: 'argument',
        message: `a condition's \`${field}\` must be ${rule}`,
        path: ['conditions', index, field],
      }),
    ),
  );
}

async function writeStatus(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  const served = await requireKind(cluster, args.api_version, args.kind);
  const { apiVersion, kind, subresources } = served.api;
  if (!subresources.includes('status')) {
    throw new RunbookError('argument', `Resource ${apiVersion}.${kind} does not support the status subresource`);
  }
  const status = args.status ? toJson(args.status) : {};
  if (args.conditions?.length) {
    status.conditions = args.conditions.map((each) => ({ ...each, status: conditionStatus(each.status) }));
  }
  const plan: Plan = {
    kind: served,
    address: args,
    rights: [args.replace ? 'update status' : 'patch status'],
    ifPresent: (live) => (args.replace ? replace(live, status) : patch(live, status, args.replace_lists)),
    describeRefusal: (error) => ({
      error: { status: error.statusCode, reason: error.phrase, body: JSON.stringify(error.status ?? {}) },
    }),
  };
  return executePlan(cluster, plan, ({ wasSent, after }) => ({ changed: wasSent, result: after }));
}

const STATUS_WRITE = { action: 'write status', options: { subresource: 'status' } };

const replace = (live: KubeObject, status: JsonObject): Decision =>
  sameJson(live.status ?? {}, status) ? undefined : { ...STATUS_WRITE, verb: 'replace', body: { ...live, status } };

function patch(live: KubeObject, given: JsonObject, replaceLists: boolean): Decision {
  const conditions = objectsAt(given, 'conditions');
  const merges = conditions.length > 0;
  const status = merges
    ? { ...given, conditions: mergeConditions(objectsAt(live, 'status.conditions'), conditions) }
    : given;
  if (contains(live.status ?? {}, status, replaceLists)) return undefined;
  // The conditions are written whole, so they must not have changed since they were read.
  const metadata = merges ? { resourceVersion: live.metadata.resourceVersion } : undefined;
  return { ...STATUS_WRITE, verb: 'patch', body: { metadata, status }, types: ['merge'] };
}

function mergeConditions(held: readonly JsonObject[], given: readonly JsonObject[]): JsonObject[] {
  const merged = [...held];
  for (const condition of given) {
    const at = merged.findIndex(({ type }) => type === condition.type);
    const differs = (key: string) =>
      key !== 'lastTransitionTime' && !sameJson(condition[key], merged[at]?.[key] ?? null);
    if (at < 0) merged.push(condition);
    else if (Object.keys(condition).some(differs)) merged[at] = condition;
  }
  return merged;
}

function contains(held: Json, given: Json, replaceLists: boolean): boolean {
  if (isJsonObject(held) && isJsonObject(given)) {
    return Object.keys(given).every((key) =>
      contains(memberOf(held, key) ?? null, memberOf(given, key) ?? null, replaceLists && key !== 'conditions'),
    );
  }
  if (replaceLists || !Array.isArray(held) || !Array.isArray(given)) return sameJson(held, given);
  return given.every((item) => held.some((each) => sameJson(each, item)));
}
