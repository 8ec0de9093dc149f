// `include_tasks` and `include_role`: each host renders the name, and hosts that name the same file or role run it together.

import { RunbookError } from '../../data/errors.ts';
import { isNode } from '../../data/node.ts';
import { equals, repr, str } from '../../data/python.ts';
import { type Dict, isDict, type Value } from '../../data/value.ts';
import { roleOptionsOf } from '../../playbook/includes.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import { variablesKey } from '../../playbook/roles.ts';
import type { Include, Step } from '../../playbook/tree.ts';
import { plainOf } from '../../template/api.ts';
import type { TaskInfo } from '../events.ts';
import { missing } from '../handoff/names.ts';
import type { Host } from '../run.ts';
import { HostTask, startTask } from '../task/host-task.ts';
import { findModule } from '../task/invoke.ts';
import { type Item, runOnHost, type TaskBody } from '../task/on-host.ts';
import { failureFrom, outcomeOf } from '../task/outcome.ts';
import { flagOf, settingOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import { type Included, LoadError, loadIncluded, registerRoles, scopeInside } from './loading.ts';
import { prepareRescue, record, sharersOf, spreadFailure } from './record.ts';
import { isSelected } from './selection.ts';
import type { PlayState } from './state.ts';
import { noteNotReached, runSteps } from './steps.ts';
import { endsEarly, runnablesIn } from './walk.ts';

interface IncludeRequest {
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
  const task = await startTask(include, scope, templar, play.run);
  const runsOnce = (await settingOf(scope, 'run_once', flagOf, templar)) ?? false;
  const failedEarly: Host[] = [];
  const requests = await collectRequests(include, hosts, runsOnce, scope, task, play, failedEarly);

  const loaded: { request: IncludeRequest; included: Included }[] = [];
  for (const request of requests) {
    const included = await load(include, request, scope, task, play);
    if (included) loaded.push({ request, included });
    else failedEarly.push(...request.hosts);
  }
  const failed = new Set(await spreadFailure(failedEarly, hosts, scope, play));
  for (const { request, included } of loaded) {
    const inner = scopeInside(
      include,
      included.target,
      runsOnce ? { ...outer, runsOnce } : outer,
      request.item?.variables,
    );
    await registerRoles(included.steps, inner, play);
    await requireModules(included.steps, inner, play);
    const remaining = request.hosts.filter((host) => !failed.has(host));
    if (remaining.length < request.hosts.length) noteNotReached(included.steps, scope, play);
    const steps = included.steps.map((step) => (include.of === 'role' ? identifiedBy(include, request, step) : step));
    for (const host of await runSteps(steps, remaining, inner, play)) failed.add(host);
  }
  return [...failed];
}

const searched = new WeakSet<readonly Step[]>();

/** A module that is not there is a fault of the file, and ends the run before the file's first task. */
async function requireModules(steps: readonly Step[], outer: Scope, play: PlayState): Promise<void> {
  if (searched.has(steps)) return;
  searched.add(steps);
  for (const { step, scope, isInRescue } of runnablesIn(steps, { ...outer, when: [] })) {
    const isCertain = scope.when.length === 0 && !isInRescue && isSelected(scope.tags, play.run);
    if (endsEarly(step)) return;
    if (step.kind !== 'task' || !isCertain || step.loop || !isLiteral(step.action)) continue;
    const [name, place] = [str(step.action.value), play.place(scope, undefined, step.origin)];
    if (!(await findModule(name, place)))
      throw new LoadError([await missing('module', name, place, step.action.origin)]);
  }
}

async function collectRequests(
  include: Include,
  hosts: readonly Host[],
  runsOnce: boolean,
  scope: Scope,
  task: TaskInfo,
  play: PlayState,
  failedEarly: Host[],
): Promise<IncludeRequest[]> {
  const requests: IncludeRequest[] = [];
  const written = roleOptionsOf(include);
  for (const host of runsOnce ? hosts.slice(0, 1) : hosts) {
    const own: IncludeRequest[] = [];
    const body: TaskBody = async ({ isNoLog: isCensored }, templar, item) => {
      const name = str(await templar.render(include.target));
      const rendered = await templar.render(written);
      const options = isDict(rendered) ? rendered : new Map();
      own.push({ name, options, item, isCensored, hosts: [host] });
      const fields =
        include.of === 'tasks'
          ? { include: name, include_args: {} }
          : { include_args: { name, ...Object.fromEntries(options) } };
      return outcomeOf({ ...fields, changed: false });
    };
    const hostTask = new HostTask(play.place(scope, host, include.origin), host, task, play.run.emit);
    const outcome = await runOnHost(include, hostTask, body, false);
    if (await record(include, outcome, runsOnce ? sharersOf(play) : [host], play, { silent: true })) {
      failedEarly.push(...(runsOnce ? hosts : [host]));
    } else merge(own, requests, host);
  }
  return requests;
}

/** Joins a host's requests to equal ones of earlier hosts, keeping each host's order. */
function merge(own: readonly IncludeRequest[], requests: IncludeRequest[], host: Host): void {
  let from = 0;
  for (const request of own) {
    let at = from;
    while (at < requests.length && !isSame(request, requests[at])) at += 1;
    if (at === requests.length) requests.push(request);
    else requests[at]?.hosts.push(host);
    from = at + 1;
  }
}

const itemValues = (item: Item | undefined): Value =>
  Array.from(item?.variables.values() ?? [], (binding) => (isNode(binding) ? null : plainOf(binding)));

/** An included role is a duplicate only of one that had the same variables and item. */
function identifiedBy({ inherited }: Include, { item }: IncludeRequest, step: Step): Step {
  if (step.kind !== 'role') return step;
  return { ...step, identity: step.identity + variablesKey(inherited.vars) + (item ? repr(itemValues(item)) : '') };
}

const isSame = (one: IncludeRequest, other: IncludeRequest | undefined): boolean =>
  one.name === other?.name &&
  equals(one.options, other.options) &&
  equals(itemValues(one.item), itemValues(other.item));

/** Undefined if the file or role is not there, which fails the hosts that wanted it whatever `ignore_errors` says. */
async function load(
  include: Include,
  request: IncludeRequest,
  scope: Scope,
  task: TaskInfo,
  play: PlayState,
): Promise<Included | undefined> {
  const { run } = play;
  let included: Included;
  try {
    const place = { ...play.place(scope, undefined, include.origin), locals: request.item?.variables };
    included = await loadIncluded(include, request.name, request.options, place, play.loaded);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    const outcome = failureFrom(error, run.signal);
    for (const host of request.hosts) {
      const hostTask = new HostTask(play.place(scope, host), host, task, run.emit);
      run.emit({ type: 'result', ...hostTask.describe(outcome), ignored: false, looped: false, silent: false });
      // Ansible counts this as failed even where it is rescued.
      host.count('failed');
      if (scope.rescued) await prepareRescue(include, outcome.result, hostTask.place, [host]);
    }
    return undefined;
  }
  const [problem, ...others] = included.problems;
  if (problem) throw new LoadError([problem, ...others]);
  for (const host of request.hosts) host.count('ok');
  const label = request.item && { label: request.isCensored ? null : request.item.label };
  run.emit({ type: 'included', target: included.target, hosts: request.hosts.map(({ name }) => name), ...label });
  return included;
}
