// Tests of paths, on the machine that runs the play.
import { lstatSync, type Stats, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { readBytes } from '../../data/files.ts';
import { VAULT_MARK } from '../../system/cipher.ts';
import type { Call, Test } from '../contracts.ts';
import { asIs, define, type TestTable } from '../filters/define.ts';
import { asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';

/** Not normalised, so that `..` after a link means what it does to the system. */
const locate = (path: string, { templar }: Call): string =>
  path === '' || isAbsolute(path) ? path : `${templar.host.directory}/${path}`;

function inspect(path: string, stat: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return stat(path);
  } catch {
    return undefined;
  }
}

const ofPath = (holds: (path: string) => boolean | undefined): Test =>
  define(asText, {}, (path, _, call) => holds(locate(path, call)) ?? false);

const abs = define(asText, {}, isAbsolute);
const directory = ofPath((path) => inspect(path)?.isDirectory());
const file = ofPath((path) => inspect(path)?.isFile());
const link = ofPath((path) => inspect(path, lstatSync)?.isSymbolicLink());

const mount = ofPath((path) => {
  const [own, parent] = [inspect(path, lstatSync), inspect(`${path}/..`)];
  return own?.isDirectory() && parent && (own.dev !== parent.dev || own.ino === parent.ino);
});

const sameFile = define(asText, { other: param.text() }, (path, { other }, call) => {
  const existing = (name: string) => inspect(locate(name, call)) ?? refuse(`there is no file '${name}'`);
  const [left, right] = [existing(path), existing(other)];
  return left.dev === right.dev && left.ino === right.ino;
});

export const FILE_TESTS: TestTable = {
  abs,
  is_abs: abs,
  directory,
  is_dir: directory,
  file,
  is_file: file,
  link,
  is_link: link,
  mount,
  is_mount: mount,
  same_file: sameFile,
  is_same_file: sameFile,
  exists: ofPath((path) => inspect(path) !== undefined),
  link_exists: ofPath((path) => inspect(path, lstatSync) !== undefined),
  vault_encrypted: define(
    asIs,
    {},
    (value, _, { templar }) => typeof value === 'string' && (templar.host.cameFromVault?.(value) ?? false),
  ),
  vaulted_file: ofPath((path) => readBytes(path).toString('latin1', 0, VAULT_MARK.length) === VAULT_MARK),
};
