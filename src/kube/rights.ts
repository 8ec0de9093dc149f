// The least RBAC rights that a run's requests need.
import { isDeepStrictEqual } from 'node:util';
import { stringifyJson } from '../data/json.ts';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import type { Access, KubeObject, Observer } from './types.ts';

const RBAC = 'rbac.authorization.k8s.io';
/** Stands for the whole cluster where a namespace would be. */
const CLUSTER = '';
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection', 'bind', 'escalate'];
const RULE_FIELDS = ['apiGroups', 'resources', 'resourceNames', 'nonResourceURLs', 'verbs'];
const WRITES = new Set(['create', 'update', 'patch']);

interface Right {
  readonly namespace: string;
  readonly group: string;
  readonly resource: string;
  readonly verb: string;
  /** Only for `bind`. Other names often differ from run to run. */
  readonly name?: string;
}

const namespaceOf = ({ resource, namespace }: Access['target']): string =>
  (resource.namespaced && namespace) || CLUSTER;

const unique = <Item>(items: readonly Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

function groupedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups].sort(([one], [other]) => (one < other ? -1 : 1)).map(([, group]) => group);
}

/** Resources of one group that need the same verbs share a rule. */
function rulesOf(rights: readonly Right[]): JsonObject[] {
  const needs = groupedBy(rights, ({ group, resource, name = '' }) => `${group} ${resource} ${name}`).map((same) => ({
    ...same[0],
    verbs: same.map(({ verb }) => verb).sort((one, other) => VERBS.indexOf(one) - VERBS.indexOf(other)),
  }));
  return groupedBy(needs, ({ group, verbs, name = '' }) => `${group} ${verbs} ${name}`).map((same) => ({
    apiGroups: [same[0].group],
    resources: same.map(({ resource }) => resource),
    ...(same[0].name !== undefined && { resourceNames: [same[0].name] }),
    verbs: same[0].verbs,
  }));
}

const isHeldEverywhere = (right: Right, rights: readonly Right[]): boolean =>
  rights.some((other) => other.namespace === CLUSTER && isDeepStrictEqual(other, { ...right, namespace: CLUSTER }));

/** A role or a binding, in each form that the run saw. The server lets nobody grant what they lack. */
interface Grant {
  readonly namespace: string;
  /** By their text, since an operator meets the same form again and again. */
  readonly forms: Map<string, JsonObject>;
  isWritten: boolean;
}

function addForm(grant: Grant | undefined, { roleRef, rules, aggregationRule }: JsonObject): void {
  grant?.forms.set(stringifyJson({ roleRef, rules, aggregationRule }), { roleRef, rules, aggregationRule });
}

/** Writing a binding takes `bind` on its role, and writing an aggregated role takes `escalate`. */
const rightsToGrant = ({ namespace, forms }: Grant): Right[] =>
  [...forms.values()].flatMap(({ roleRef, aggregationRule }): Right[] => {
    if (aggregationRule) return [{ namespace, group: RBAC, resource: 'clusterroles', verb: 'escalate' }];
    if (!isJsonObject(roleRef)) return [];
    const resource = roleRef.kind === 'Role' ? 'roles' : 'clusterroles';
    return [{ namespace, group: RBAC, resource, verb: 'bind', name: String(roleRef.name) }];
  });

/** Writing any other role takes every rule in it. Fields get one order, so that equal rules look alike. */
const rulesPassedOn = ({ forms }: Grant): JsonObject[] =>
  [...forms.values()]
    .flatMap(({ rules, aggregationRule }) => (aggregationRule ? [] : (rules ?? [])))
    .filter(isJsonObject)
    .map((rule) => Object.fromEntries(RULE_FIELDS.flatMap((field) => (rule[field] ? [[field, rule[field]]] : []))));

/** Add it to a scope's observers, and ask for `manifests` at the end. */
export class Rights implements Observer {
  readonly #rights = new Map<string, Right>();
  readonly #grants = new Map<string, Grant>();

  onAccess({ verb, target }: Access): void {
    const { group, plural } = target.resource;
    const resource = target.subresource ? `${plural}/${target.subresource}` : plural;
    const namespace = namespaceOf(target);
    this.#rights.set(`${namespace} ${group} ${resource} ${verb}`, { namespace, group, resource, verb });
    if (target.name !== undefined) this.#noteGrant({ verb, target }, target.name);
  }

  onSend(body: Json, access: Access): void {
    if (!isJsonObject(body)) return;
    const name = isJsonObject(body.metadata) ? body.metadata.name : undefined;
    addForm(this.#noteGrant(access, access.target.name ?? String(name)), body);
  }

  onObject(object: KubeObject, access: Access): void {
    addForm(this.#noteGrant(access, object.metadata?.name ?? ''), object);
  }

  /** A ClusterRole if any request went beyond a namespace, and a Role for each namespace, all with this name. */
  manifests(name = 'runbook'): KubeObject[] {
    const written = [...this.#grants.values()].filter(({ isWritten }) => isWritten);
    const rights = unique([...this.#rights.values(), ...written.flatMap(rightsToGrant)]);
    return groupedBy(rights, ({ namespace }) => namespace).flatMap((local) => {
      const { namespace } = local[0];
      const needed = namespace === CLUSTER ? local : local.filter((right) => !isHeldEverywhere(right, rights));
      const passedOn = written.filter((grant) => grant.namespace === namespace).flatMap(rulesPassedOn);
      const rules = unique([...rulesOf(needed), ...passedOn]);
      const kind = namespace === CLUSTER ? 'ClusterRole' : 'Role';
      const metadata = { name, ...(namespace !== CLUSTER && { namespace }) };
      return rules.length === 0 ? [] : [{ apiVersion: `${RBAC}/v1`, kind, metadata, rules }];
    });
  }

  #noteGrant({ verb, target }: Access, name: string): Grant | undefined {
    if (target.resource.group !== RBAC) return undefined;
    const namespace = namespaceOf(target);
    const key = `${namespace} ${target.resource.plural} ${name}`;
    const grant = this.#grants.get(key) ?? { namespace, forms: new Map(), isWritten: false };
    grant.isWritten ||= WRITES.has(verb);
    this.#grants.set(key, grant);
    return grant;
  }
}
