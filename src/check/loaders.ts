// Puts a role or a task file into a play, which is what preflight examines.
import { basename, dirname, join, relative } from 'node:path';
import { nodeOf } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { type LooseObject, toValue } from '../data/plain.ts';
import type { PlaybookLoader } from '../engine/execute.ts';
import { NOTHING_INHERITED } from '../playbook/keywords.ts';
import type { LoadContext } from '../playbook/load-context.ts';
import { parsePlay } from '../playbook/plays.ts';
import { asMapping } from '../playbook/shapes.ts';
import type { Playbook } from '../playbook/tree.ts';
import { roleOf, tasksFolderOf } from './targets.ts';

function playbookOf(path: string, task: LooseObject, context: LoadContext): Playbook {
  const node = nodeOf(toValue({ hosts: 'localhost', tasks: [task] }), new Origin({ name: path, text: '' }), 'unsafe');
  return { path, plays: [parsePlay(asMapping(node, 'a play'), NOTHING_INHERITED, context)] };
}

export function roleLoader(role: string, tasksFrom = 'main'): PlaybookLoader {
  const parent = dirname(role);
  const directory = basename(parent) === 'roles' ? dirname(parent) : role;
  return (context) => {
    const config = { ...context.config, rolesPath: [parent, ...context.config.rolesPath] };
    const task = { import_role: { name: basename(role), tasks_from: tasksFrom } };
    return playbookOf(role, task, { ...context, config, directory });
  };
}

/** Within its role, if it has one. */
export function taskFileLoader(file: string): PlaybookLoader {
  const role = roleOf(file);
  if (role) return roleLoader(role, relative(join(role, 'tasks'), file));
  const directory = dirname(tasksFolderOf(file) ?? file);
  return (context) => playbookOf(file, { import_tasks: { file } }, { ...context, directory });
}
