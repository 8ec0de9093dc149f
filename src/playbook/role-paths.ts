// Where roles, collections and a role's own files are.

import { readdirSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { didYouMean, RunbookError } from '../data/errors.ts';
import { DISK, type FileSystem, isDirectory } from '../data/files.ts';
import type { Origin } from '../data/origin.ts';
import type { Config } from './config.ts';
import type { LoadContext } from './load-context.ts';
import type { RoleLocation } from './tree.ts';

type Search = Pick<LoadContext, 'config' | 'directory'> &
  Partial<Pick<LoadContext, 'importers' | 'pipCollectionPaths'>>;

const collectionFolders = ({ config, directory, importers = [] }: Search): string[] => [
  ...[...importers, directory].map((folder) => join(folder, 'collections')),
  ...config.collectionsPath,
];

const withPipCollections = (context: Search): Search => ({
  ...context,
  config: { ...context.config, collectionsPath: [...(context.pipCollectionPaths?.() ?? [])] },
});

export function findCollection(name: string, search: Search): string | undefined {
  return (
    search.config.checkouts.get(name) ??
    collectionFolders(search)
      .map((root) => (basename(root) === 'ansible_collections' ? root : join(root, 'ansible_collections')))
      .map((root) => join(root, ...name.split('.')))
      .find((path) => isDirectory(path))
  );
}

/** Also among those of pip, which takes a start of Python. */
export const findInstalledCollection = (name: string, search: Search): string | undefined =>
  findCollection(name, search) ?? findCollection(name, withPipCollections(search));

/** The collection that a folder is in, if any. Its playbooks name its roles and plugins without a prefix. */
export function collectionAround(folder: string, { checkouts }: Config): string[] {
  const [, namespace, name] = /\/ansible_collections\/(\w+)\/(\w+)(?:\/|$)/.exec(folder) ?? [];
  if (name) return [`${namespace}.${name}`];
  return [...checkouts].flatMap(([name, root]) => (`${folder}/`.startsWith(`${root}/playbooks/`) ? name : []));
}

/** Splits `acme.platform.base` into its collection and the rest. */
export function splitQualified(name: string): { collection: string; member: string } | undefined {
  const [, collection, member] = /^(\w+\.\w+)\.([\w.]+)$/.exec(name) ?? [];
  return collection && member ? { collection, member } : undefined;
}

function findInCollection(collection: string, name: string, search: Search): RoleLocation | undefined {
  const root = findCollection(collection, search);
  const path = root && join(root, 'roles', ...name.split('.'));
  return root && path && isDirectory(path) ? { name, path, collection: { name: collection, path: root } } : undefined;
}

export function findRole(name: string, origin: Origin, context: LoadContext): RoleLocation {
  const qualified = splitQualified(name);
  const collections = qualified ? [qualified.collection] : context.collections;
  const inCollections = (search: Search) =>
    collections.map((collection) => findInCollection(collection, qualified?.member ?? name, search)).find(Boolean);
  const location = inCollections(context);
  if (location) return location;
  const { directory, config, role, cwd } = context;
  const roleFolders = [join(directory, 'roles'), ...config.rolesPath, ...(role ? [dirname(role.path)] : [])];
  const path = [...roleFolders, directory, cwd]
    .map((folder) => resolve(folder, name))
    .find((at) => context.files.fileSystem.isDirectory(at));
  if (path) return { name, path, collection: undefined };
  const installed = collections.length > 0 && inCollections(withPipCollections(context));
  if (installed) return installed;

  const present = roleFolders.filter((folder) => isDirectory(folder)).flatMap((folder) => readdirSync(folder));
  const searched = qualified
    ? `install the collection ${qualified.collection} in ${collectionFolders(context).join(' or ')}`
    : `looked in ${[...new Set([...roleFolders, directory])].join(', ')}`;
  const hint = didYouMean(name, present) ?? searched;
  throw new RunbookError('not-found', `the role \`${name}\` was not found`, { origin, hint });
}

const EXTENSIONS = ['.yml', '.yaml', '.json', ''];

/** The file `name` of a role's folder, with any of the extensions; or the files in a folder of that name. */
export function roleFiles(folder: string, name: string, { allowFolder = false, fileSystem = DISK } = {}): string[] {
  if (!fileSystem.isDirectory(folder)) return [];
  const stem = resolve(folder, name);
  const file = EXTENSIONS.map((extension) => stem + extension).find((path) => fileSystem.isFile(path));
  if (file) return [file];
  return allowFolder && fileSystem.isDirectory(stem) ? filesBelow(stem, fileSystem) : [];
}

function filesBelow(folder: string, fileSystem: FileSystem): string[] {
  const names = fileSystem.listDirectory(folder).filter((name) => !name.startsWith('.') && !name.endsWith('~'));
  return names.flatMap((name) => {
    const path = join(folder, name);
    if (fileSystem.isDirectory(path)) return filesBelow(path, fileSystem);
    return EXTENSIONS.includes(extname(name)) ? [path] : [];
  });
}

/** `ansible.legacy.NAME` means whatever the bare name does. */
export const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '');
