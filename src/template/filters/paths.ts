// Python's `os.path`, which keeps what Node's `path` tidies away.
import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { DISK, expandPath } from '../../data/files.ts';
import type { List } from '../../data/value.ts';
import { beneath } from '../../system/files.ts';
import { glob } from '../../system/wildcards.ts';
import type { TemplateHost } from '../api.ts';
import { asList, asText, param, type Reader } from '../python/arguments.ts';
import { tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { define, type FilterTable } from './define.ts';

/** As on Linux. Taking a path apart costs far more than its length. */
const LONGEST_PATH = 4096;

const bounded = (path: string): string =>
  path.length > LONGEST_PATH ? refuse(`the path is longer than ${LONGEST_PATH} characters`) : path;

const asPath: Reader<string> = (value, subject) => bounded(asText(value, subject));

const asPaths: Reader<string[]> = (value, subject) => {
  const paths = typeof value === 'string' ? [value] : asList(value, subject).map((path) => asText(path, 'each path'));
  return paths.length > 0 ? paths : refuse('there are no paths');
};

const withoutFinalSlashes = (path: string): string => path.replace(/(?<=[^/])\/+$/, '');

const join = (left: string, right: string): string =>
  right.startsWith('/') ? right : left === '' || left.endsWith('/') ? left + right : `${left}/${right}`;

function splitExtension(path: string): List {
  const extension = /[^./]\.*?(\.[^./]*)$/.exec(path)?.[1] ?? '';
  return tuple([path.slice(0, path.length - extension.length), extension]);
}

function commonPath(paths: readonly string[]): string {
  const absolute = paths.filter((path) => path.startsWith('/')).length;
  if (absolute > 0 && absolute < paths.length) refuse('absolute and relative paths cannot be mixed');
  const [first = [], ...others] = paths.map((path) =>
    bounded(path)
      .split('/')
      .filter((step) => step !== '' && step !== '.'),
  );
  const fork = first.findIndex((step, at) => others.some((other) => other[at] !== step));
  return (absolute > 0 ? '/' : '') + first.slice(0, fork < 0 ? undefined : fork).join('/');
}

/** Follows links as far as the path exists. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === '/' ? path : posix.resolve(realPath(posix.dirname(path)), posix.basename(path));
  }
}

/** A relative pattern gives relative paths. */
function matchingFiles(pattern: string, { directory, fileSystem = DISK }: TemplateHost): List {
  const start = beneath(directory, '');
  return glob(pattern, directory, fileSystem)
    .filter((path) => fileSystem.isFile(path))
    .map((path) => (pattern.startsWith('/') ? path : path.slice(start.length)));
}

function splitWindowsPath(path: string): { drive: string; folder: string; name: string } {
  const [, drive = '', folder = '', name = ''] =
    /^(.:|[\\/]{2}[^\\/]*(?:[\\/][^\\/]*)?)?(.*[\\/])?(.*)$/s.exec(path) ?? [];
  return { drive, folder, name };
}

export const PATH_FILTERS: FilterTable = {
  basename: define(asText, {}, (path) => path.slice(path.lastIndexOf('/') + 1)),
  dirname: define(asText, {}, (path) => withoutFinalSlashes(path.slice(0, path.lastIndexOf('/') + 1))),
  splitext: define(asText, {}, splitExtension),
  path_join: define(asPaths, {}, (paths) => paths.reduce((left, right) => bounded(join(left, right)))),
  commonpath: define(asPaths, {}, commonPath),
  normpath: define(
    asPath,
    {},
    (path) => (/^\/\/(?!\/)/.test(path) ? '/' : '') + withoutFinalSlashes(posix.normalize(path)),
  ),
  realpath: define(asPath, {}, (path, _, { templar }) => realPath(join(templar.host.directory, path))),
  relpath: define(asPath, { start: param.text('.') }, (path, { start }, { templar: { host } }) => {
    if (path === '') refuse('the path is empty');
    return posix.relative(posix.resolve(host.directory, start), posix.resolve(host.directory, path)) || '.';
  }),
  expanduser: define(asText, {}, (path, _, { templar }) =>
    path.replace(/^~[^/$]*(\/|$)/, (home) => expandPath(home, templar.host.environment)),
  ),
  expandvars: define(asText, {}, (text, _, { templar }) =>
    text.replace(/\$.*/s, (rest) => expandPath(rest, templar.host.environment)),
  ),
  fileglob: define(asPath, {}, (pattern, _, { templar }) => matchingFiles(pattern, templar.host)),
  win_basename: define(asText, {}, (path) => splitWindowsPath(path).name),
  win_dirname: define(asText, {}, (path) => {
    const { drive, folder } = splitWindowsPath(path);
    return drive + folder.replace(/(?<=[^\\/])[\\/]+$/, '');
  }),
  win_splitdrive: define(asText, {}, (path) => {
    const { drive, folder, name } = splitWindowsPath(path);
    return tuple([drive, folder + name]);
  }),
};
