// The variables that Ansible defines by itself. Each is worked out when it is read.
import { randomUUID } from 'node:crypto';
import { dirname, isAbsolute } from 'node:path';
import type { MaybePromise } from '../../data/maybe.ts';
import { ListNode } from '../../data/node.ts';
import { toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import type { Key, Value } from '../../data/value.ts';
import { qualifiedName, type Role } from '../../playbook/tree.ts';
import { which } from '../../system/process.ts';
import type { Binding, Templar, Variables } from '../../template/api.ts';
import { LazyDict } from '../../template/markers.ts';
import type { Host } from '../run.ts';
import { type Place, searchPathAt, templarAt } from './place.ts';
import { framesOf, TOP } from './scope.ts';

type Table = ReadonlyMap<string, (place: Place) => Binding | undefined>;
const table = (entries: Record<string, (place: Place) => Binding | undefined>): Table =>
  new Map(Object.entries(entries));

class ComputedDict extends LazyDict {
  readonly keys: () => readonly Key[];
  readonly get: (key: Key) => MaybePromise<Value | undefined>;

  constructor(keys: () => Iterable<string>, get: (name: string) => MaybePromise<Value | undefined>) {
    super();
    this.keys = () => [...keys()];
    this.get = (key) => get(str(key));
  }
}

/** Without the two that contain the others, and would make it endless. */
function variablesOf(templar: Templar): LazyDict {
  const names = (): string[] => [...templar.host.variables.keys()].filter((name) => !/^(host)?vars$/.test(name));
  return new ComputedDict(names, (name) => templar.lazyVariable(name));
}

/** The members of such a dict must stop with the template that reads them, as at its task's `timeout`. */
const stoppable =
  (dictAt: (place: Place) => LazyDict | undefined) =>
  (place: Place): LazyDict | undefined => {
    const dict = dictAt(place);
    return dict && Object.assign(dict, { until: (signal: AbortSignal) => dictAt({ ...place, signal }) ?? dict });
  };

function hostvars({ run, directory, signal }: Place): LazyDict {
  const exists = (name: string): boolean => run.inventory.has(name);
  const placeOf = (name: string): Place => ({ run, directory, signal, scope: TOP, host: run.host(name) });
  const dict = new ComputedDict(
    () => run.inventory.groups().get('all') ?? [],
    (name) => (exists(name) ? variablesOf(templarAt(placeOf(name))) : undefined),
  );
  // The implicit localhost is in it, though not among its keys.
  return Object.assign(dict, { has: (key: Key) => exists(str(key)) });
}

function facts({ facts }: Host): LazyDict {
  const names = (): string[] => Array.from(facts.keys(), (name) => name.replace(/^ansible_(?!local$)/, ''));
  return new ComputedDict(names, (name) => (facts.get(`ansible_${name}`) ?? facts.get(name))?.());
}

const activeHosts = ({ play }: Place, among: 'hosts' | 'batch'): string[] | undefined =>
  play?.[among].filter((host) => !host.failed && !play.ended.has(host)).map((host) => host.name);

const parentRoles = ({ scope }: Place) =>
  scope.frame?.parent && !scope.frame.isDependency ? framesOf(scope).slice(1) : undefined;
const playRoleNames = ({ play }: Place): string[] | undefined => play?.roles.map(qualifiedName);
const dependenciesOf = ({ dependencies }: Role): Role[] =>
  dependencies.flatMap(({ role }) => [...dependenciesOf(role), role]);
const dependentRoleNames = ({ play }: Place): string[] | undefined =>
  play && [...new Set(play.roles.flatMap(dependenciesOf).map(qualifiedName))];

const uuids = new WeakMap<Role, string>();

function uuidOf(role: Role): string {
  const uuid = uuids.get(role) ?? randomUUID();
  uuids.set(role, uuid);
  return uuid;
}

/** Without Ansible, it is the Python that runs a project's filters. */
function python({ run: { project, env } }: Place): string {
  const name = project.ansible.isAvailable ? project.ansible.python : env.RUNBOOK_PYTHON || 'python3';
  return isAbsolute(name) ? name : (which(name, env, project.cwd) ?? name);
}

/** The task's variables as they are on its delegate, but for `inventory_hostname`. */
function delegatedVariables(place: Place): LazyDict | undefined {
  const { run, host, delegate } = place;
  if (!host || delegate === undefined) return undefined;
  const locals = new Map([['inventory_hostname', host.name]]);
  const there = () => variablesOf(templarAt({ ...place, host: run.host(delegate), delegate: undefined, locals }));
  return new ComputedDict(
    () => [delegate],
    (name) => (name === delegate ? there() : undefined),
  );
}

/** The release whose behaviour runbook follows: 2.20, or 2.18 with text-valued results. */
function version({ run }: Place): Value {
  const [minor, revision] = run.project.config.native ? [20, 3] : [18, 0];
  const full = `2.${minor}.${revision}`;
  return toValue({ string: full, full, major: 2, minor, revision });
}

/** Only a little stronger than the inventory, so a task's `vars` may stand in for another host. */
const OF_HOST = table({
  inventory_hostname: ({ host }) => host?.name,
  inventory_hostname_short: ({ host }) => host && (/^[\d.]+$/.test(host.name) ? host.name : host.name.split('.')[0]),
  inventory_file: ({ run, host }) => host && run.inventory.sourceOf(host.name),
  inventory_dir: ({ run, host }) => {
    const file = host && run.inventory.sourceOf(host.name);
    return file && dirname(file);
  },
  group_names: ({ run, host }) => host && run.inventory.groupNames(host.name),
  ansible_facts: ({ host }) => host && facts(host),
});

const MAGIC = table({
  groups: ({ run }) => run.inventory.groups(),
  hostvars: stoppable(hostvars),
  vars: stoppable((place) => variablesOf(templarAt(place))),
  environment: ({ scope, play }) => play && new ListNode(scope.environment, play.definition.origin),
  playbook_dir: ({ directory }) => directory,
  ansible_search_path: (place) => place.play && searchPathAt(place),
  ansible_play_name: ({ play }) => play?.name,
  ansible_play_hosts_all: ({ play }) => play?.hosts.map((host) => host.name),
  ansible_play_hosts: (place) => activeHosts(place, 'hosts'),
  ansible_play_batch: (place) => activeHosts(place, 'batch'),
  play_hosts: (place) => activeHosts(place, 'batch'),
  role_name: ({ scope }) => scope.frame?.role.name,
  role_path: ({ scope }) => scope.frame?.role.path,
  role_uuid: ({ scope }) => scope.frame && uuidOf(scope.frame.role),
  ansible_role_name: ({ scope }) => scope.frame && qualifiedName(scope.frame.role),
  ansible_collection_name: ({ scope }) => scope.frame && (scope.frame.role.collection?.name ?? null),
  ansible_parent_role_names: (place) => parentRoles(place)?.map(({ role }) => qualifiedName(role)),
  ansible_parent_role_paths: (place) => parentRoles(place)?.map(({ role }) => role.path),
  role_names: playRoleNames,
  ansible_play_role_names: playRoleNames,
  ansible_dependent_role_names: dependentRoleNames,
  ansible_role_names: (place) =>
    place.play && [...new Set([...(dependentRoleNames(place) ?? []), ...(playRoleNames(place) ?? [])])],
  ansible_version: version,
  ansible_playbook_python: python,
  ansible_delegated_vars: stoppable(delegatedVariables),
  ansible_config_file: ({ run }) => run.project.config.file ?? null,
  ansible_check_mode: ({ run }) => run.options.checkMode ?? false,
  ansible_diff_mode: ({ run }) => run.diffMode,
  ansible_forks: ({ run }) => run.forks,
  ansible_inventory_sources: ({ run }) => run.inventory.sources,
  ansible_limit: ({ run }) => run.options.limit,
  ansible_run_tags: ({ run }) => run.tags,
  ansible_skip_tags: ({ run }) => run.skipTags,
  ansible_verbosity: ({ run }) => run.verbosity,
});

const computed = (entries: Table, place: Place): Variables => ({
  get: (name) => entries.get(name)?.(place),
  keys: () => [...entries].filter(([, compute]) => compute(place) !== undefined).map(([name]) => name),
});

export const MAGIC_NAMES: readonly string[] = [...MAGIC.keys(), ...OF_HOST.keys()];

export const magicVariables = (place: Place): Variables => computed(MAGIC, place);
export const hostVariables = (place: Place): Variables => computed(OF_HOST, place);
