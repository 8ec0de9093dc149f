// Walks a play's tree with the hosts that are still in it. Each function returns the hosts that failed.

import { str } from '../../data/python.ts';
import type { Block, RoleCall, Step, Task } from '../../playbook/tree.ts';
import type { Host } from '../run.ts';
import { runAttempts } from '../task/attempts.ts';
import { HostTask, startTask } from '../task/host-task.ts';
import { runOnHost, type TaskBody } from '../task/on-host.ts';
import { amountOf, flagOf, settingOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import { enter, enterRole, framesOf, type Scope } from '../variables/scope.ts';
import { forEachHost } from './forks.ts';
import { runInclude } from './includes.ts';
import { journalFor } from './journal.ts';
import { runMeta } from './meta.ts';
import { record, sharersOf, spreadFailure } from './record.ts';
import { hasName, isSelected } from './selection.ts';
import type { PlayState } from './state.ts';
import { readVarsFiles } from './state.ts';
import { type Runnable, runnablesIn, stepsOfRole } from './walk.ts';

type Hosts = readonly Host[];

export async function runSteps(steps: readonly Step[], hosts: Hosts, scope: Scope, play: PlayState): Promise<Hosts> {
  const failed = new Set<Host>();
  const frames = framesOf(scope).slice(0, 1);
  const isIn = (host: Host): boolean =>
    !failed.has(host) &&
    (scope.cleaningUp || !host.failed) &&
    !play.ended.has(host) &&
    !frames.some(({ ended }) => ended.has(host));
  for (const [index, step] of steps.entries()) {
    const active = hosts.filter(isIn);
    if (active.length === 0 || play.run.ended) break;
    const failing = await runStep(step, active, scope, play);
    for (const host of failing) failed.add(host);
    if (failing.length > 0) noteNotReached(steps.slice(index + 1), scope, play);
  }
  return hosts.filter((host) => failed.has(host));
}

/** A host that is rescued does not count as failed, so the run must learn in this way what it has missed. */
export function noteNotReached(steps: readonly Step[], { rescued }: Scope, { run }: PlayState): void {
  if (rescued) run.omissions.addSteps('not-reached', steps);
}

async function runStep(step: Step, hosts: Hosts, outer: Scope, play: PlayState): Promise<Hosts> {
  if (step.kind === 'block') return runBlock(step, hosts, outer, play);
  if (step.kind === 'role') return runRole(step, hosts, outer, play);
  const scope = enter(outer, step.inherited);
  if (!isWanted(step, scope, play)) return [];
  await play.run.yieldToEventLoop();
  if (play.definition.varsFiles.length > 0) await readVarsFiles(play, hosts);
  if (step.kind === 'meta') return runMeta(step, hosts, scope, play);
  if (step.kind === 'include') return runInclude(step, hosts, { outer, scope }, play);
  return runTask(step, hosts, scope, play);
}

function isWanted(step: Runnable, scope: Scope, { run, definition }: PlayState): boolean {
  if (scope.handler) return true;
  if (run.startAt !== undefined && step !== definition.factsTask) {
    if (!hasName(step, scope, run.startAt)) return false;
    run.startAt = undefined;
  }
  return isSelected(scope.tags, run);
}

async function runBlock(block: Block, hosts: Hosts, outer: Scope, play: PlayState): Promise<Hosts> {
  const scope = enter(outer, block.inherited);
  const failed = await (canRescue(block, scope, play)
    ? runWithRescue(block, hosts, scope, play)
    : runSteps(block.steps, hosts, scope, play));
  if (block.always.length === 0) return failed;
  return [...failed, ...(await runSteps(block.always, hosts, { ...scope, cleaningUp: true }, play))];
}

async function runWithRescue(block: Block, hosts: Hosts, scope: Scope, play: PlayState): Promise<Hosts> {
  const journal = journalFor(block, scope, play.run.project.catalog);
  const guarded = { ...scope, rescued: true, journal: journal ?? scope.journal };
  const failed = await runSteps(block.steps, hosts, guarded, play);
  journal?.close(hosts.filter((host) => !failed.includes(host)).map(({ name }) => name));
  return runSteps(block.rescue, failed, { ...scope, rescuedJournal: journal }, play);
}

/** A `rescue` catches nothing if tags have deselected all of its tasks. */
const canRescue = ({ rescue }: Block, scope: Scope, { run }: PlayState): boolean =>
  runnablesIn(rescue, scope).some((visit) => scope.handler || isSelected(visit.scope.tags, run));

async function runRole(call: RoleCall, candidates: Hosts, outer: Scope, play: PlayState): Promise<Hosts> {
  const { role, identity, allowsDuplicates } = call;
  const completed = play.completedRoles.get(identity) ?? new Set<Host>();
  play.completedRoles.set(identity, completed);
  const scope = enterRole(outer, call);
  // Each dependency decides for itself whether it runs again.
  const failedBefore = await runSteps(role.dependencies, candidates, scope, play);
  if (failedBefore.length > 0) noteNotReached(role.steps, scope, play);
  const hosts = candidates.filter((host) => !failedBefore.includes(host) && (allowsDuplicates || !completed.has(host)));
  const failed = await runSteps(stepsOfRole(call), hosts, scope, play);
  for (const host of scope.frame?.ran ?? []) if (!failed.includes(host)) completed.add(host);
  return [...failedBefore, ...failed];
}

async function runTask(task: Task, hosts: Hosts, scope: Scope, play: PlayState): Promise<Hosts> {
  const { run } = play;
  const templar = templarAt(play.place(scope, hosts[0], task.origin));
  const info = await startTask(task, scope, templar, run);
  const runsOnce = play.batch.length > 1 && (await settingOf(scope, 'run_once', flagOf, templar));
  const isShared =
    runsOnce ||
    (hosts.length > 1 && run.project.catalog.module(str(task.action.value), scope.collections)?.runsOnce === true);
  const throttle = hosts.length > 1 ? await amountOf(scope.settings.get('throttle'), templar) : undefined;
  const body: TaskBody = (hostTask, itsTemplar) => runAttempts(task, hostTask, itsTemplar);
  const failed: Host[] = [];
  const inner = runsOnce ? { ...scope, runsOnce } : scope;
  await forEachHost(
    isShared ? hosts.slice(0, 1) : hosts,
    Math.min(run.forks, throttle || run.forks),
    run,
    (host, emit) => runOnHost(task, new HostTask(play.place(inner, host, task.origin), host, info, emit), body, true),
    async (hostOutcome) => {
      const { hostTask, outcome } = hostOutcome;
      const recipients = runsOnce ? sharersOf(play) : isShared ? hosts : [hostTask.host];
      if (!(await record(task, hostOutcome, recipients, play))) return;
      if (outcome.isUnreachable || !isShared) return void failed.push(hostTask.host);
      failed.push(...hosts);
      // A host that did not come this way fails too, and no `rescue` here can reach it.
      for (const host of recipients) if (!hosts.includes(host) && !play.ended.has(host)) host.failed = true;
    },
  );
  return spreadFailure(failed, hosts, scope, play);
}

/** Runs the notified handlers in the order of their definition. One handler can notify another. */
export async function flushHandlers(hosts: Hosts, scope: Scope, play: PlayState): Promise<Hosts> {
  const { rescued, journal, cleaningUp } = scope;
  const { handlers } = play;
  const failed: Host[] = [];
  for (const handler of handlers.all) {
    const waiting = hosts.filter((host) => !failed.includes(host) && handlers.take(handler, host));
    failed.push(...(await runSteps([handler.step], waiting, { ...handler.scope, rescued, journal, cleaningUp }, play)));
  }
  return failed;
}
