// One play: its hosts, batch by batch, through its sections and handlers.

import { str } from '../../data/python.ts';
import { given } from '../../playbook/shapes.ts';
import type { Play, Step } from '../../playbook/tree.ts';
import { unlessAborted } from '../../system/cancellation.ts';
import type { Binding, Templar } from '../../template/api.ts';
import { Trusted } from '../../template/api.ts';
import type { Host, Run } from '../run.ts';
import { flagOf, textOf, titleOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import { registerRoles } from './loading.ts';
import { batchesOf, hasName, namesEmptyGroups, patternOf, selectHosts } from './selection.ts';
import { PlayState, readVarsFiles } from './state.ts';
import { flushHandlers, runSteps } from './steps.ts';
import { runnablesIn } from './walk.ts';

/** A play with its plugins, variables and handlers in place, and no hosts yet. */
export async function preparePlay(
  run: Run,
  definition: Play,
  answers?: ReadonlyMap<string, Binding>,
): Promise<PlayState> {
  const play = new PlayState(run, definition, answers);
  await unlessAborted(run.project.catalog.plugins.load(definition.directory), run.signal);
  await readVarsFiles(play, []);
  // Handlers run in this order: those of `roles`, the play's own, and those of imported roles.
  const steps = definition.sections.flat();
  const isListed = (step: Step): boolean => step.kind === 'role' && !step.isIncluded;
  await registerRoles(steps.filter(isListed), play.scope, play);
  await play.handlers.add(definition.handlers, play.scope, play);
  await registerRoles(
    steps.filter((step) => !isListed(step)),
    play.scope,
    play,
  );
  return play;
}

export async function nameOf(play: PlayState, templar: Templar): Promise<string> {
  const { name } = play.definition;
  return name ? titleOf(name, templar, play.run) : patternOf(play, templar);
}

/** False if a whole batch failed, which ends the run. */
export async function runPlay(run: Run, definition: Play): Promise<boolean> {
  const answers = await askPrompts(new PlayState(run, definition));
  const first = await preparePlay(run, definition, answers);
  const templar = templarAt(first.place());
  first.hosts = await selectHosts(first, templar);
  const name = await nameOf(first, templar);
  const batches = await batchesOf(first, templar);
  if (batches.length === 0) {
    run.emit({ type: 'play', name, hostCount: first.hosts.length });
    run.emit({ type: 'no-hosts', reason: 'none-matched' });
    if (!(await namesEmptyGroups(first, templar))) run.omissions.addSteps('no-hosts', definition.sections.flat());
  }
  for (const [index, batch] of batches.entries()) {
    const play = index === 0 ? first : await preparePlay(run, definition, answers);
    play.name = name;
    play.hosts = first.hosts;
    play.batch = batch.filter((host) => !host.failed);
    run.emit({ type: 'play', name, hostCount: first.hosts.length });
    await runBatch(play, templar);
    if (play.batch.length > 0 && play.batch.every((host) => host.failed)) return false;
    if (play.isOver || run.ended) break;
  }
  return true;
}

async function runBatch(play: PlayState, templar: Templar): Promise<void> {
  const { run, definition, scope, batch } = play;
  const { config } = run.project;
  if (isPassedOver(play)) return;
  const forcesHandlers =
    (await flagOf(definition.forceHandlers, templar)) ?? run.options.forceHandlers ?? config.forceHandlers;

  play.gathersFacts = true;
  await runSteps([definition.factsTask], await hostsWithoutFacts(play, templar), scope, play);
  play.gathersFacts = false;
  for (const section of definition.sections) {
    const hosts = batch.filter((host) => !host.failed);
    await runSteps(section, hosts, scope, play);
    await flushHandlers(hosts, { ...scope, cleaningUp: forcesHandlers }, play);
  }
}

/** Whether `--start-at-task` names a task of a later play. */
function isPassedOver({ run: { startAt }, definition, scope }: PlayState): boolean {
  if (startAt === undefined) return false;
  return !runnablesIn(definition.sections.flat(), scope).some((visit) => hasName(visit.step, visit.scope, startAt));
}

async function hostsWithoutFacts({ run, definition, batch }: PlayState, templar: Templar): Promise<readonly Host[]> {
  const { gathering } = run.project.config;
  const isWanted = (await flagOf(definition.gatherFacts, templar)) ?? gathering !== 'explicit';
  return batch.filter((host) => isWanted && !(gathering === 'smart' && host.facts.has('module_setup')));
}

/** Asks for each of `vars_prompt` that is not an extra variable. With no terminal, the default is the answer. */
async function askPrompts(play: PlayState): Promise<Map<string, Binding>> {
  const { run } = play;
  const templar = templarAt(play.place());
  const answers = new Map<string, Binding>();
  for (const prompt of play.definition.prompts) {
    const name = (await textOf(given(prompt, 'name'), templar)) ?? '';
    if (run.options.extraVars?.get(name) !== undefined) continue;
    const defaultNode = given(prompt, 'default');
    const byDefault = defaultNode ? await templar.render(defaultNode) : null;
    const isPrivate = (await flagOf(given(prompt, 'private'), templar)) ?? true;
    const confirms = await flagOf(given(prompt, 'confirm'), templar);
    const question = `${(await textOf(given(prompt, 'prompt'), templar)) ?? name}${defaultNode ? ` [${str(byDefault)}]` : ''}: `;
    const ask = async (text: string) => run.options.prompt?.(text, !isPrivate, run.signal);

    let answer = await ask(question);
    while (confirms && answer !== (await ask(`confirm ${question}`))) answer = await ask(`They differ. ${question}`);
    if (answer === undefined) {
      run.warn({ code: 'usage', message: `there is no terminal to ask for \`${name}\``, origin: prompt.origin });
    } else if (isPrivate) run.secrets.add(answer);
    answers.set(name, answer || (defaultNode || answer === undefined ? new Trusted(byDefault) : answer));
  }
  return answers;
}
