// `include_tasks` and `include_role`: each host works out what it wants, and hosts that want the same run it together.
import { RunbookError } from '../../data/errors.ts';
import { isNode } from '../../data/node.ts';
import { equals, repr, str } from '../../data/python.ts';
import { type Dict, isDict, type Value } from '../../data/value.ts';
import { roleOptionsOf } from '../../playbook/includes.ts';
import { variablesKey } from '../../playbook/roles.ts';
import type { Include, Step } from '../../playbook/tree.ts';
import { plainOf } from '../../template/contracts.ts';
import type { TaskInfo } from '../events.ts';
import type { Host } from '../run.ts';
import { type Body, type Item, performOnHost } from '../task/on-host.ts';
import { failureFrom, outcomeOf } from '../task/outcome.ts';
import { Turn } from '../task/turn.ts';
import { flagOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import { announce } from './fan-out.ts';
import { adoptRoles, type Included, LoadError, loadIncluded, scopeInside } from './loading.ts';
import { prepareRescue, record, spreadFailure } from './record.ts';
import type { PlayState } from './state.ts';
import { runSteps } from './steps.ts';

interface Wish {
  readonly name: string;
  readonly options: Dict;
  readonly item: Item | undefined;
  readonly isCensored: boolean;
  readonly hosts: Host[];
}

interface Scopes {
  /** Around the include. */
  readonly outer: Scope;
  /** With the include's own keywords. */
  readonly scope: Scope;
}

export async function runInclude(include: Include, hosts: readonly Host[], scopes: Scopes, play: PlayState) {
  const { outer, scope } = scopes;
  const templar = templarAt(play.place(scope, hosts[0], include.origin));
  const task = await announce(include, scope, templar, play.run);
  const asking = (await flagOf(scope.settings.get('run_once'), templar)) ? hosts.slice(0, 1) : hosts;
  const broken: Host[] = [];
  const wishes = await gatherWishes(include, asking, scope, task, play, broken);

  const loaded: { wish: Wish; included: Included }[] = [];
  for (const wish of wishes) {
    const included = await load(include, wish, scope, task, play);
    if (included) loaded.push({ wish, included });
    else broken.push(...wish.hosts);
  }
  const failed = new Set(await spreadFailure(broken, hosts, scope, play));
  for (const { wish, included } of loaded) {
    const inner = scopeInside(include, included.target, outer, wish.item?.variables);
    await adoptRoles(included.steps, inner, play);
    const standing = wish.hosts.filter((host) => !failed.has(host));
    const steps = included.steps.map((step) => (include.of === 'role' ? identifiedBy(include, wish, step) : step));
    for (const host of await runSteps(steps, standing, inner, play)) failed.add(host);
  }
  return [...failed];
}

async function gatherWishes(
  include: Include,
  hosts: readonly Host[],
  scope: Scope,
  task: TaskInfo,
  play: PlayState,
  broken: Host[],
): Promise<Wish[]> {
  const wishes: Wish[] = [];
  const written = roleOptionsOf(include);
  for (const host of hosts) {
    const own: Wish[] = [];
    const body: Body = async ({ isCensored }, templar, item) => {
      const name = str(await templar.render(include.target));
      const rendered = await templar.render(written);
      const options = isDict(rendered) ? rendered : new Map();
      own.push({ name, options, item, isCensored, hosts: [host] });
      const said = include.of === 'tasks' ? { include: name, include_args: {} } : { include_args: { name } };
      return outcomeOf({ ...said, changed: false });
    };
    const turn = new Turn(play.place(scope, host, include.origin), host, task, play.run.emit);
    if (await record(include, await performOnHost(include, turn, body, false), [host], play, { silent: true })) {
      broken.push(host);
    } else merge(own, wishes, host);
  }
  return wishes;
}

/** Joins a host's wishes to equal ones of earlier hosts, keeping each host's order. */
function merge(own: readonly Wish[], wishes: Wish[], host: Host): void {
  let from = 0;
  for (const wish of own) {
    let at = from;
    while (at < wishes.length && !isSame(wish, wishes[at])) at += 1;
    if (at === wishes.length) wishes.push(wish);
    else wishes[at]?.hosts.push(host);
    from = at + 1;
  }
}

const itemValues = (item: Item | undefined): Value =>
  Array.from(item?.variables.values() ?? [], (binding) => (isNode(binding) ? null : plainOf(binding)));

/** An included role is a duplicate only of one that had the same variables and item. */
function identifiedBy({ inherited }: Include, { item }: Wish, step: Step): Step {
  if (step.kind !== 'role') return step;
  return { ...step, identity: step.identity + variablesKey(inherited.vars) + (item ? repr(itemValues(item)) : '') };
}

const isSame = (one: Wish, other: Wish | undefined): boolean =>
  one.name === other?.name &&
  equals(one.options, other.options) &&
  equals(itemValues(one.item), itemValues(other.item));

/** Undefined if the file or role is not there, which fails the hosts that wanted it whatever `ignore_errors` says. */
async function load(
  include: Include,
  wish: Wish,
  scope: Scope,
  task: TaskInfo,
  play: PlayState,
): Promise<Included | undefined> {
  const { run } = play;
  let included: Included;
  try {
    const place = { ...play.place(scope, undefined, include.origin), locals: wish.item?.variables };
    included = loadIncluded(include, wish.name, wish.options, place, play);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    const outcome = failureFrom(error, run.signal);
    for (const host of wish.hosts) {
      const turn = new Turn(play.place(scope, host), host, task, run.emit);
      run.emit({ type: 'result', ...turn.describe(outcome), ignored: false, looped: false, silent: false });
      // Ansible counts this as failed even where it is rescued.
      host.count('failed');
      if (scope.rescued) await prepareRescue(include, outcome.result, turn.place, [host]);
    }
    return undefined;
  }
  const [problem, ...others] = included.problems;
  if (problem) throw new LoadError([problem, ...others]);
  for (const host of wish.hosts) host.count('ok');
  const label = wish.item && { label: wish.isCensored ? null : wish.item.label };
  run.emit({ type: 'included', target: included.target, hosts: wish.hosts.map(({ name }) => name), ...label });
  return included;
}
