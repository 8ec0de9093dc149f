// Tasks that run in Ansible: which they are, and the call that runs one.

import { userInfo } from 'node:os';
import type { Problem } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { mapInOrder } from '../../data/maybe.ts';
import type { LooseObject } from '../../data/plain.ts';
import { toValue } from '../../data/plain.ts';
import { isTruthy, parseBoolean, str } from '../../data/python.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import { isDict, isList } from '../../data/value.ts';
import type { Setting } from '../../playbook/tree.ts';
import type { Templar } from '../../template/api.ts';
import type { OptionProblem } from '../arguments/written.ts';
import type { Effect, Module, ModuleContext, ModuleResult, TaskContext } from '../module.ts';
import { pythonTimeout } from '../python/process.ts';
import { decode, encode, type Wire } from '../python/wire.ts';
import type { HostTask } from '../task/host-task.ts';
import { flagOf, settingOf, textOf } from '../variables/keywords.ts';
import type { Place } from '../variables/place.ts';
import { taskContext, templarAt } from '../variables/place.ts';
import type { HandOff } from './names.ts';
import { directoriesAt } from './names.ts';
import { encodeAuthored, VariableServer } from './variables.ts';

const LOCAL = /^(ansible\.(builtin|legacy)\.)?local$/;

/** Keywords that only Ansible reads. */
const CONNECTION_KEYWORDS: readonly Setting[] = [
  'become_exe',
  'become_flags',
  'become_method',
  'become_user',
  'port',
  'remote_user',
];

/** A task that must run on another host, or as another user. */
interface RemoteHandOff extends HandOff {
  readonly kind: 'connection' | 'become';
  /** What to say if it cannot be handed over. It is never run here instead. */
  readonly refusal: Problem;
}

/** With `asAnyUser`, `become` counts even if it names the user who runs runbook. */
export async function remoteHandOff(
  place: Place,
  templar: Templar,
  delegate: string | undefined,
  asAnyUser = false,
): Promise<RemoteHandOff | undefined> {
  const { run, scope } = place;
  const target = delegate === undefined ? templar : templarAt({ ...place, host: run.host(delegate) });
  const connection = str((await target.variable('ansible_connection')) ?? '');
  if (!LOCAL.test(connection)) {
    const refusal: Problem = {
      code: 'unsupported',
      message: `the host \`${delegate ?? place.host?.name}\` needs the connection \`${connection}\`, and runbook has only \`local\``,
      origin: place.origin,
      hint: 'if the task should run on this machine, set `ansible_connection=local` for the host, or pass `-c local`',
    };
    return { kind: 'connection', name: connection, refusal };
  }
  const { config } = run.project;
  const keyword = scope.settings.get('become');
  const becomes = parseBoolean((await target.variable('ansible_become')) ?? null) ?? (await flagOf(keyword, templar));
  if (!(becomes ?? config.become)) return undefined;
  const written =
    (await target.variable('ansible_become_user')) ?? (await textOf(scope.settings.get('become_user'), templar));
  const user = str(written ?? config.becomeUser);
  if (!asAnyUser && isCurrentUser(user)) return undefined;
  const refusal: Problem = {
    code: 'unsupported',
    message: `runbook cannot \`become\` another user, and this task asks for \`${user}\``,
    origin: keyword?.origin ?? place.origin,
    hint: `run runbook as \`${user}\`, or set \`become: false\``,
  };
  return { kind: 'become', name: user, refusal };
}

function isCurrentUser(user: string): boolean {
  try {
    const { username, uid } = userInfo();
    return user === username || user === String(uid);
  } catch {
    // A container may run under an id that has no account.
    return false;
  }
}

/** Undefined if Ansible can take the module there. */
export async function refusalOf(
  { kind, refusal }: RemoteHandOff,
  module: Module,
  place: Place,
): Promise<Problem | undefined> {
  const { run } = place;
  const { ansible, ansibleNames } = run.project;
  const because = (reason: string): Problem => ({ ...refusal, hint: `${reason}; ${refusal.hint}` });
  if (kind === 'connection' && run.isSandboxed) return because('--sandbox reaches no other host');
  if (ansible.absence) return because(ansible.absence);
  const [name] = module.names;
  if (name.startsWith('ansible.builtin.')) return undefined;
  const { name: found, reason } = await ansibleNames.resolve('module', name, place);
  return found
    ? undefined
    : because(`Ansible would run it there, but ${reason ? `says: ${reason}` : `does not have \`${name}\``}`);
}

/** The hand-off that the module or its options call for. Undefined if runbook runs it, or refuses it itself. */
export async function moduleHandOff(
  module: Module,
  problems: readonly OptionProblem[],
  place: Place,
): Promise<HandOff | undefined> {
  const { ansible, ansibleNames } = place.run.project;
  const [name] = module.names;
  if (ansibleNames.isAnsibles(module)) return { kind: 'module', name };
  const refused = problems.find(({ code }) => code === 'unsupported');
  if (!refused || module.runsOnController || !ansible.isAvailable) return undefined;
  return (await ansibleNames.resolve('module', name, place)).name
    ? { kind: 'option', name: `${refused.option} of ${name}` }
    : undefined;
}

/** An option that runbook refuses by name is no problem once Ansible has the task. */
export function remainingProblems(problems: readonly Problem[], handOff: HandOff | undefined, { run }: Place) {
  if (problems.length === 0) return problems;
  if (handOff) return problems.filter(({ code }) => code !== 'unsupported');
  const { absence } = run.project.ansible;
  const withAbsence = (problem: Problem) => ({ ...problem, hint: [problem.hint, absence].filter(Boolean).join('; ') });
  return problems.map((problem) => (problem.code === 'unsupported' ? withAbsence(problem) : problem));
}

export interface TaskCall {
  readonly handOff: HandOff;
  readonly hostTask: HostTask;
  /** What the task's `environment` keywords set. */
  readonly environment: Environment;
  /** The options that were made from the playbook's own text alone. */
  readonly trusted: ReadonlySet<Key>;
  /** `async` and `poll`, for a job that Ansible must own. */
  readonly job?: LooseObject | undefined;
}

type CallContext = TaskContext & Pick<ModuleContext, 'host' | 'checkMode' | 'diffMode' | 'verbosity' | 'request'>;

interface TaskReply {
  readonly result: Wire;
  readonly facts: Wire;
  readonly isShown: boolean;
}

/** Runs the module once. Loops, retries and the conditions on its result stay with runbook. */
export async function runInAnsible(
  name: string,
  args: Dict,
  call: TaskCall,
  context: CallContext,
): Promise<ModuleResult> {
  const { hostTask, trusted } = call;
  const { place, delegate } = hostTask;
  const { run, scope } = place;
  const { ansible } = run.project;
  // Deep enough for the objects of a list in a result.
  const noteSecrets = (value: Value) => run.secrets.addFoundIn(value, 4);
  noteSecrets(args);
  run.checkHandOff(name, args);
  const { ofWorker, ofTask } = await environmentsOf(call, context);
  const role = scope.frame?.role;
  const request = {
    op: 'task',
    name,
    args: {
      type: 'dict',
      value: Array.from(args, ([key, value]) => [encode(key), encodeAuthored(value, () => trusted.has(key))]),
    },
    keywords: encode(toValue({ ...(await keywordsOf(call, context)), environment: ofTask })),
    collections: scope.collections,
    host: context.host,
    delegate,
    role: role && [role.name, role.path],
    searchPath: context.searchPath,
    verbosity: context.verbosity,
  };
  const delegated = delegate === undefined ? undefined : templarAt({ ...place, host: run.host(delegate) });
  const reply = await ansible.call<TaskReply>(request, {
    subject: `the module \`${name}\``,
    directories: directoriesAt(place),
    session: run.signal,
    signal: context.signal,
    environment: ofWorker,
    // A module may rightly take hours, so it has a limit only if the user has set one.
    timeout: run.env.RUNBOOK_PYTHON_TIMEOUT ? pythonTimeout(run.env) : 0,
    warn: context.warn,
    answer: new VariableServer(context.templar, delegated).answer,
  });
  const [result, facts] = [decode(reply.result), decode(reply.facts)] as [Dict, Dict];
  noteSecrets(result);
  if (reply.isShown) context.request({ type: 'show-result' });
  for (const effect of effectsOf(result, facts)) context.request(effect);
  // As with runbook's own `gather_facts`, the facts would only flood the output.
  const shown = [...result].filter(([key]) => key !== 'ansible_facts' || name !== 'ansible.builtin.gather_facts');
  return Object.fromEntries(shown);
}

/**
 * Ansible puts a task's `environment` on the module's command line, where others can read it. So on this machine the
 * worker gets it instead, and the module inherits it. That does not work through `sudo` or `ssh`.
 */
async function environmentsOf({ handOff, hostTask, environment }: TaskCall, context: CallContext) {
  const { run } = hostTask.place;
  const isOtherHost = handOff.kind === 'connection';
  const inherited = await (isOtherHost ? run.childEnvironment(run.env) : context.childEnvironment());
  const cluster = run.clusterVariables(inherited);
  const ofWorker = { ...inherited, ...cluster };
  if (handOff.kind !== 'become') return { ofWorker, ofTask: isOtherHost ? environment : {} };
  const own = Object.keys(environment).flatMap((name) => (name in inherited ? [[name, inherited[name]]] : []));
  return {
    ofWorker: { ...(await run.childEnvironment(run.env)), ...cluster },
    ofTask: { ...Object.fromEntries(own), ...cluster },
  };
}

async function keywordsOf({ hostTask, job }: TaskCall, { templar, checkMode, diffMode }: CallContext) {
  const { run, scope } = hostTask.place;
  const become = (await settingOf(scope, 'become', flagOf, templar)) ?? run.project.config.become;
  const texts = await mapInOrder(CONNECTION_KEYWORDS, (keyword) => settingOf(scope, keyword, textOf, templar));
  const connection = Object.fromEntries(CONNECTION_KEYWORDS.map((keyword, at) => [keyword, texts[at]]));
  return { ...connection, ...job, become, check_mode: checkMode, diff: diffMode, no_log: hostTask.isNoLog };
}

/** What Ansible's strategy would make of the result. */
function* effectsOf(result: Dict, facts: Dict): Generator<Effect> {
  if (facts.size > 0)
    yield { type: 'gather-facts', facts: new Map(Array.from(facts, ([name, value]) => [str(name), () => value])) };
  if (isTruthy(result.get('unreachable') ?? null)) yield { type: 'unreachable' };
  const texts = (value: Value | undefined) => (isList(value) ? value.map(str) : []);
  const [host, group] = [result.get('add_host'), result.get('add_group')];
  if (isDict(host)) {
    const variables = host.get('host_vars');
    const name = str(host.get('host_name') ?? '');
    yield {
      type: 'add-host',
      name,
      groups: texts(host.get('groups')),
      variables: isDict(variables) ? variables : new Map(),
    };
  }
  if (typeof group === 'string') yield { type: 'join-group', group, parents: texts(result.get('parent_groups')) };
}

/** Ends the connection that Ansible keeps open to the host, if there can be one. */
export async function resetConnection(hostTask: HostTask, templar: Templar): Promise<void> {
  const { place, host } = hostTask;
  const handOff = await remoteHandOff(place, templar, undefined);
  if (handOff?.kind !== 'connection' || place.run.isSandboxed || !place.run.project.ansible.isAvailable) return;
  const context = {
    ...taskContext(place, templar),
    host: host.name,
    checkMode: false,
    diffMode: false,
    verbosity: 0,
    request() {},
  };
  const call = { handOff, hostTask, environment: {}, trusted: new Set<Key>() };
  const { failed, msg } = await runInAnsible('runbook_reset_connection', new Map(), call, context);
  if (failed) hostTask.warn(`the connection was not reset: ${msg}`);
}
