// `--syntax-check`, `--list-hosts`, `--list-tasks` and `--list-tags`, in ansible-playbook's layout.
import { str } from '../data/python.ts';
import { nameOf, preparePlay } from '../engine/play/play.ts';
import { isSelected, patternOf, selectHosts, withRoleName, writtenName } from '../engine/play/selection.ts';
import { runnablesIn } from '../engine/play/walk.ts';
import type { Run } from '../engine/run.ts';
import { templarAt } from '../engine/variables/place.ts';
import type { Play, Playbook } from '../playbook/tree.ts';
import { oneLine } from '../report/text.ts';
import type { PlayFlags } from './play-flags.ts';

const listsPlays = (flags: PlayFlags): boolean =>
  Boolean(flags['list-hosts'] || flags['list-tasks'] || flags['list-tags']);
export const onlyLists = (flags: PlayFlags): boolean => listsPlays(flags) || Boolean(flags['syntax-check']);

const tagList = (tags: Iterable<string>): string => `[${[...new Set(tags)].sort().map(oneLine).join(', ')}]`;

export async function listing(run: Run, playbooks: readonly Playbook[], names: readonly string[], flags: PlayFlags) {
  const lines: string[] = [];
  for (const [at, { plays }] of playbooks.entries()) {
    lines.push('', `playbook: ${names[at]}`);
    if (!listsPlays(flags)) continue;
    for (const [index, play] of plays.entries()) lines.push('', ...(await linesOf(run, play, index + 1, flags)));
  }
  return `${lines.join('\n')}\n`;
}

async function linesOf(run: Run, definition: Play, number: number, flags: PlayFlags): Promise<string[]> {
  const play = await preparePlay(run, definition);
  const templar = templarAt(play.place());
  const pattern = await patternOf(play, templar);
  const lines = [
    `  play #${number} (${pattern}): ${oneLine(await nameOf(play, templar))}\tTAGS: ${tagList(play.scope.tags)}`,
  ];
  if (flags['list-hosts']) {
    const hosts = await selectHosts(play, templar);
    lines.push(
      `    pattern: ${str([pattern])}`,
      `    hosts (${hosts.length}):`,
      ...hosts.map(({ name }) => `      ${name}`),
    );
  }
  const tasks = runnablesIn(definition.sections.flat(), play.scope)
    .map(({ step, scope }) => ({
      name: step.name ? withRoleName(writtenName(step), scope) : writtenName(step),
      tags: scope.tags,
    }))
    .filter(({ tags }) => isSelected(tags, run));
  if (flags['list-tasks']) {
    lines.push('    tasks:', ...tasks.map(({ name, tags }) => `      ${oneLine(name)}\tTAGS: ${tagList(tags)}`));
  }
  if (flags['list-tags']) lines.push(`      TASK TAGS: ${tagList(tasks.flatMap(({ tags }) => tags))}`);
  return lines;
}
