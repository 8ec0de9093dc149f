// Reads watches.yaml.
import { RunbookError, type Warn } from '../../data/errors.ts';
import { type Environment, readSource } from '../../data/files.ts';
import type { SourceNode } from '../../data/node.ts';
import { DictNode, type Entry, literalValue } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { parseBoolean, str } from '../../data/python.ts';
import { readYaml } from '../../data/yaml/read.ts';
import { parseLabelSelector, SelectorError, selectorText } from '../../kube/selectors.ts';
import type { ApiResource, KubeClient } from '../../kube/types.ts';
import { notADuration, parseDuration } from '../../modules/operator/duration.ts';
import { asList, asMapping, asText, asVariables, given, unknownKeys, wrongShape } from '../../playbook/shapes.ts';
import type { VariableNodes } from '../../playbook/tree.ts';

export interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly apiVersion: string;
}

/** A playbook or a role, as the file names it. */
export interface Entrypoint {
  readonly type: 'playbook' | 'role';
  readonly name: string;
  readonly origin: Origin;
}

export type Watch = Readonly<ReturnType<typeof parseWatch>>;

const KIND_KEYS = ['group', 'version', 'kind'] as const;
const RUN_KEYS = ['playbook', 'role', 'vars'] as const;
const WATCH_KEYS = [
  ...KIND_KEYS,
  ...RUN_KEYS,
  'reconcilePeriod',
  'manageStatus',
  'watchDependentResources',
  'watchClusterScopedResources',
  'watchAnnotationsChanges',
  'snakeCaseParameters',
  'markUnsafe',
  'selector',
  'blacklist',
  'finalizer',
  'maxRunnerArtifacts',
] as const;

/** As Go prints one. Metrics have it as a label. */
export const describeKind = ({ group, version, kind }: Omit<GroupVersionKind, 'apiVersion'>): string =>
  `${group}/${version}, Kind=${kind}`;

export async function requireResource(client: KubeClient, kind: GroupVersionKind): Promise<ApiResource> {
  const resource = await client.findResource(kind.apiVersion, kind.kind);
  if (resource?.group === kind.group) return resource;
  const message = `the cluster has no kind ${kind.kind} in ${kind.apiVersion}`;
  throw new RunbookError('not-found', message, { hint: 'install its CustomResourceDefinition' });
}

export function readWatches(path: string, env: Environment, warn: Warn): Watch[] {
  const { name, text } = readSource(path);
  const root = readYaml({ name, text: expandVariables(text, env) }, warn);
  const watches = new Map<string, Watch>();
  for (const node of asList(root, 'a watches file')) {
    const watch = parseWatch(node, warn);
    const kind = describeKind(watch);
    if (watches.has(kind)) throw new RunbookError('structure', `${kind} is watched twice`, node);
    watches.set(kind, watch);
  }
  if (watches.size === 0) warn({ code: 'structure', message: `${name} watches nothing` });
  return [...watches.values()];
}

/** Go's rules: there is no escape, and a digit or a shell's special character is a name by itself. */
const expandVariables = (text: string, env: Environment): string =>
  text.replace(/\$(?:\{([^}]+)\}|([*#$@!?\d-]|\w+))/g, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    return (Object.hasOwn(env, name) ? env[name] : undefined) ?? `\${${name}}`;
  });

function parseWatch(node: SourceNode, warn: Warn) {
  const fields = new Fields(node, 'a watch', WATCH_KEYS, warn);
  const kind = kindOf(fields);
  const entrypoint = entrypointOf(fields);
  if (!entrypoint) throw new RunbookError('structure', 'a watch needs `playbook` or `role`', node);
  const [selector, finalizer] = [fields.node('selector'), fields.node('finalizer')];
  return {
    ...kind,
    entrypoint,
    vars: variablesOf(fields),
    /** Zero leaves it to the operator's default. */
    reconcilePeriodMs: fields.duration('reconcilePeriod'),
    manageStatus: fields.flag('manageStatus') ?? true,
    watchDependentResources: fields.flag('watchDependentResources') ?? true,
    watchClusterScopedResources: fields.flag('watchClusterScopedResources') ?? false,
    watchAnnotationsChanges: fields.flag('watchAnnotationsChanges') ?? false,
    snakeCaseParameters: fields.flag('snakeCaseParameters') ?? true,
    markUnsafe: fields.flag('markUnsafe') ?? true,
    labelSelector: selector && parseSelector(selector, warn),
    blacklist: asList(fields.node('blacklist'), '`blacklist`').map((entry) =>
      kindOf(new Fields(entry, 'an entry of `blacklist`', KIND_KEYS, warn)),
    ),
    finalizer: finalizer && parseFinalizer(finalizer, entrypoint, warn),
    maxRunnerArtifacts: fields.count('maxRunnerArtifacts') ?? 20,
  };
}

function kindOf(fields: Fields<(typeof KIND_KEYS)[number]>): GroupVersionKind {
  const [group, version] = [fields.text('group'), fields.required('version')];
  return { group, version, kind: fields.required('kind'), apiVersion: group ? `${group}/${version}` : version };
}

const variablesOf = (fields: Fields<'vars'>): VariableNodes => asVariables(fields.node('vars'), '`vars`');

function entrypointOf(fields: Fields<'playbook' | 'role'>): Entrypoint | undefined {
  const type = fields.text('playbook') ? 'playbook' : 'role';
  const [node, name] = [fields.node(type), fields.text(type)];
  return node && name ? { type, name, origin: node.origin } : undefined;
}

function parseFinalizer(node: SourceNode, main: Entrypoint, warn: Warn) {
  const fields = new Fields(node, 'a finalizer', ['name', ...RUN_KEYS], warn);
  const [entrypoint, vars] = [entrypointOf(fields), variablesOf(fields)];
  if (!entrypoint && vars.size === 0) {
    throw new RunbookError('structure', 'a finalizer needs `playbook`, `role` or `vars`', node);
  }
  return { name: fields.required('name'), entrypoint: entrypoint ?? main, vars };
}

function parseSelector(node: SourceNode, warn: Warn): string {
  const fields = new Fields(node, 'a selector', ['matchLabels', 'matchExpressions'], warn);
  const labels = fields.node('matchLabels');
  const entries = labels ? [...asMapping(labels, '`matchLabels`').entries] : [];
  const matchLabels = Object.fromEntries(entries.map(([key, { value }]) => [str(key), asText(value, 'a label')]));
  const matchExpressions = asList(fields.node('matchExpressions'), '`matchExpressions`').map((item) => {
    const expression = new Fields(item, 'an expression', ['key', 'operator', 'values'], warn);
    const values = asList(expression.node('values'), '`values`').map((value) => asText(value, 'a label'));
    return { key: expression.required('key'), operator: expression.required('operator'), values };
  });
  try {
    const text = selectorText({ matchLabels, matchExpressions });
    parseLabelSelector(text);
    return text;
  } catch (error) {
    if (error instanceof SelectorError) error.origin = node.origin;
    throw error;
  }
}

/** A mapping of watches.yaml. Its keys match in any case, and an unknown one is only worth a warning. */
class Fields<Key extends string> {
  readonly origin: Origin;
  readonly #what: string;
  readonly #node: DictNode;

  constructor(node: SourceNode, what: string, keys: readonly Key[], warn: Warn) {
    const entries = new Map<string, Entry>();
    for (const [written, entry] of asMapping(node, what).entries) {
      entries.set(keys.find((key) => key.toLowerCase() === str(written).toLowerCase()) ?? str(written), entry);
    }
    this.origin = node.origin;
    this.#what = what;
    this.#node = new DictNode(entries, node.origin);
    for (const problem of unknownKeys(this.#node, new Set(keys), `a key of ${what}, and is ignored`)) warn(problem);
  }

  node(key: Key): SourceNode | undefined {
    return given(this.#node, key);
  }

  text(key: Key): string {
    const node = this.node(key);
    return node ? asText(node, `\`${key}\``) : '';
  }

  required(key: Key): string {
    const text = this.text(key);
    if (text) return text;
    throw new RunbookError('structure', `${this.#what} needs \`${key}\``, this);
  }

  flag(key: Key): boolean | undefined {
    const node = this.node(key);
    const flag = node && parseBoolean(literalValue(node));
    if (node && flag === undefined) throw wrongShape(node, `\`${key}\``, 'true or false');
    return flag;
  }

  count(key: Key): number | undefined {
    const node = this.node(key);
    if (node && !/^\d+$/.test(this.text(key))) throw wrongShape(node, `\`${key}\``, 'a whole number');
    return node && Number(this.text(key));
  }

  /** In milliseconds. */
  duration(key: Key): number {
    const milliseconds = parseDuration(this.text(key) || '0');
    if (milliseconds !== undefined) return milliseconds;
    throw new RunbookError('structure', notADuration(`\`${key}\``, this.text(key)), this.node(key));
  }
}
