// What a path is: a playbook, a role, a task file or a watches file, or a folder that holds some.

import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { RunbookError } from '../data/errors.ts';
import { isDirectory, isFile, listDirectory, readSource, similarFileHint } from '../data/files.ts';
import { DictNode, ListNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { readYaml } from '../data/yaml/read.ts';
import { roleFiles } from '../playbook/role-paths.ts';
import { literalText } from './options.ts';

type Kind = 'playbook' | 'watches' | 'role' | 'tasks';

export type Target =
  | { readonly kind: Kind; readonly path: string }
  /** A YAML file that a search has found, and that may be of any kind. */
  | { readonly kind: 'unreadable'; readonly path: string; readonly error: RunbookError };

const YAML = /\.ya?ml$/;
/** Other people's code, Molecule's tests, and folders of data. */
const SKIPPED_FOLDERS =
  /^(\..*|node_modules|vendor|venv|ansible_collections|molecule|files|templates|(group|host)_vars)$/;
const FIRST_CONTENT = /^(?!---|%)[ \t]*[^#\s]/m;
const PLAY_PARTS = ['tasks', 'roles', 'pre_tasks', 'post_tasks', 'gather_facts'];

export function targetsAt(written: string, cwd: string): Target[] {
  const path = resolve(cwd, written);
  if (isFile(path)) {
    const kind = kindOfFile(path, true);
    return [{ kind: typeof kind === 'string' ? kind : 'tasks', path }];
  }
  if (!isDirectory(path))
    throw new RunbookError('not-found', `${written} does not exist`, { hint: similarFileHint(path) });
  const targets = search(path);
  if (targets.length > 0) return targets;
  throw new RunbookError('not-found', `${written} holds no playbook, role or watches.yaml`);
}

function search(folder: string): Target[] {
  const paths = listDirectory(folder).map((name) => join(folder, name));
  const files = paths
    .filter((path) => YAML.test(path) && isFile(path))
    .flatMap((path): Target[] => {
      const kind = kindOfFile(path, false);
      if (kind instanceof RunbookError) return [{ kind: 'unreadable', path, error: kind }];
      return kind ? [{ kind, path }] : [];
    });
  if (isRole(folder)) return [...files, { kind: 'role', path: folder }];
  const inner = paths.filter((path) => !SKIPPED_FOLDERS.test(basename(path)) && isOwnFolder(path));
  return [...files, ...inner.flatMap(search)];
}

/** A link could lead in a circle. One to a role is followed, since the search ends there. */
const isOwnFolder = (path: string): boolean => lstatSync(path).isDirectory() || isRole(path);

function isRole(folder: string): boolean {
  const hasMain = (part: string): boolean => roleFiles(join(folder, part), 'main').length > 0;
  if (basename(dirname(folder)) === 'roles' && isDirectory(join(folder, 'tasks'))) return true;
  return ['tasks', 'meta', 'defaults'].some(hasMain);
}

/** The nearest `tasks` folder that a file is in. */
export function tasksFolderOf(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return basename(folder) === 'tasks' ? folder : tasksFolderOf(folder);
}

export function roleOf(taskFile: string): string | undefined {
  const tasks = tasksFolderOf(taskFile);
  return tasks && isRole(dirname(tasks)) ? dirname(tasks) : undefined;
}

/** The operator image puts the `roles` folder beside watches.yaml on the roles path. */
export function operatorRolesFor({ kind, path }: Target): string[] {
  for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
    if (isFile(join(folder, 'watches.yaml'))) return [join(folder, 'roles')];
  }
  return kind === 'watches' ? [join(dirname(path), 'roles')] : [];
}

const PROJECT_MARKS = ['ansible.cfg', 'galaxy.yml', 'watches.yaml', '.git'];

function projectAround(folder: string): string | undefined {
  if (PROJECT_MARKS.some((name) => existsSync(join(folder, name)))) return folder;
  return folder === dirname(folder) ? undefined : projectAround(dirname(folder));
}

/** The outermost folders of the projects that the targets are in. */
export function projectFoldersOf(targets: readonly Target[]): string[] {
  const own = targets.map(({ kind, path }) => (kind === 'role' ? path : dirname(path)));
  const folders = [...new Set([...new Set(own)].map((folder) => projectAround(folder) ?? folder))];
  return folders.filter((folder) => !folders.some((outer) => folder.startsWith(`${outer}/`)));
}

/** The name and folder of the collection whose source the path is in, by its galaxy.yml. */
export function checkoutAround(path: string): [name: string, folder: string][] {
  const file = join(path, 'galaxy.yml');
  if (!isFile(file)) return path === dirname(path) ? [] : checkoutAround(dirname(path));
  const root = readYaml(readSource(file));
  const parts = ['namespace', 'name'].map((key) => (root instanceof DictNode ? literalText(root.get(key)) : undefined));
  return parts.every((part) => /^\w+$/.test(part ?? '')) ? [[parts.join('.'), path]] : [];
}

export const filesAmongTasksOf = (role: string): string[] =>
  globSync('**/*.{yml,yaml}', { cwd: join(role, 'tasks'), absolute: true }).sort();

/** A file that cannot be read counts, so that its check says why. */
export function holdsTasks(path: string): boolean {
  const entries = keysOfEntries(path);
  return entries instanceof RunbookError || areTasks(entries);
}

/** Some projects keep manifests, and templates of them, among their tasks. */
const areTasks = (entries: readonly string[][]): boolean =>
  entries.length > 0 && !entries.some((keys) => keys.includes('kind') || keys.includes('apiVersion'));

/** A file that the user named is taken for what it resembles. One that was only found must be unmistakable. */
function kindOfFile(path: string, isNamed: boolean): Kind | RunbookError | undefined {
  if (/^watches\.ya?ml$/.test(basename(path))) return 'watches';
  const entries = keysOfEntries(path);
  if (entries instanceof RunbookError) return entries;
  const isPlay = (keys: readonly string[]): boolean =>
    keys.some((key) => key.endsWith('import_playbook')) ||
    (isNamed
      ? ['hosts', ...PLAY_PARTS].some((key) => keys.includes(key))
      : keys.includes('hosts') && PLAY_PARTS.some((key) => keys.includes(key)));
  if (entries.some(isPlay)) return 'playbook';
  const isWatch = (keys: readonly string[]): boolean => keys.includes('kind') && keys.includes('version');
  if ((isNamed || basename(path).startsWith('watches')) && entries.some(isWatch)) return 'watches';
  return basename(dirname(path)) === 'tasks' && areTasks(entries) ? 'tasks' : undefined;
}

/**
 * The keys of each mapping in a file that is a list. Of a file that does not parse, those that its lines suggest.
 * Gives the error if the file cannot be read.
 */
function keysOfEntries(path: string): string[][] | RunbookError {
  let text: string | undefined;
  try {
    ({ text } = readSource(path));
    // Most other YAML starts with a key, and can be large.
    if (!/^[ \t]*[-[]/.test(FIRST_CONTENT.exec(text)?.[0] ?? '')) return [];
    const root = readYaml({ name: path, text });
    const items = root instanceof ListNode ? root.items : [];
    return items.filter((item) => item instanceof DictNode).map(({ entries }) => [...entries.keys()].map(str));
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    if (text === undefined) return error;
    const keys = text.match(/(?<=^[- ] )[\w.]+(?=:)/gm);
    return keys ? [keys] : [];
  }
}
