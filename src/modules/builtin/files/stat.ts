import { lstatSync, readlinkSync, type Stats, statSync } from 'node:fs';
import type { LooseObject } from '../../../data/plain.ts';
import { float } from '../../../data/value.ts';
import { defineModule, type TaskContext } from '../../../engine/module.ts';
import { isAllowed, realPath } from '../../../system/files.ts';
import { schema } from '../../generated/stat.ts';
import { findProgram, locate, runCommand } from '../../local.ts';
import { type SystemAccounts, systemAccounts } from './attributes.ts';
import { digest } from './content.ts';
import { modeText } from './mode.ts';

const FLAG_NAMES: Readonly<Record<string, string>> = {
  A: 'noatime',
  a: 'append',
  c: 'compressed',
  C: 'nocow',
  d: 'nodump',
  D: 'dirsync',
  e: 'extents',
  E: 'encrypted',
  h: 'blocksize',
  i: 'immutable',
  I: 'indexed',
  j: 'journalled',
  N: 'inline',
  s: 'zero',
  S: 'synchronous',
  t: 'notail',
  T: 'blockroot',
  u: 'undelete',
  X: 'compressedraw',
  Z: 'compresseddirty',
};

export const stat = defineModule({
  names: ['ansible.builtin.stat'],
  schema,
  supportsCheckMode: true,
  async run(args, context) {
    const path = locate(args.path, context);
    const stats = args.follow ? statSync(path, { throwIfNoEntry: false }) : lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return { changed: false, stat: { exists: false } };
    const readable = isAllowed(path, 'read');
    const [checksum, mime, flags] = await Promise.all([
      args.get_checksum && stats.isFile() && readable ? digest({ path }, args.checksum_algorithm) : undefined,
      args.get_mime ? mimeOf(path, context) : undefined,
      args.get_attributes ? flagsOf(path, context) : undefined,
    ]);
    const found = {
      exists: true,
      path: args.path,
      ...statFields(stats, systemAccounts()),
      blocks: stats.blocks,
      block_size: stats.blksize,
      device_type: stats.rdev,
      readable,
      writeable: isAllowed(path, 'write'),
      executable: isAllowed(path, 'execute'),
      ...(stats.isSymbolicLink() && { lnk_source: realPath(path), lnk_target: readlinkSync(path) }),
      checksum,
    };
    return { changed: false, stat: { ...found, ...mime, ...flags } };
  },
});

/** What a program prints; nothing if it is missing or fails. */
async function outputOrNothing(name: string, args: readonly string[], context: TaskContext): Promise<string> {
  const program = findProgram(name, context);
  const answer = program ? await runCommand([program, ...args], context, { env: context.environment }) : undefined;
  return answer?.rc === 0 ? answer.stdout : '';
}

async function mimeOf(path: string, context: TaskContext): Promise<LooseObject> {
  const answer = await outputOrNothing('file', ['--brief', '--mime-type', '--mime-encoding', path], context);
  const [, mimetype = 'unknown', charset = 'unknown'] = /^(\S+); charset=(\S+)/.exec(answer) ?? [];
  return { mimetype, charset };
}

async function flagsOf(path: string, context: TaskContext): Promise<LooseObject> {
  const [, version = null, column = ''] =
    /^\s*(\d+)\s+(\S+)/.exec(await outputOrNothing('lsattr', ['-vd', path], context)) ?? [];
  const flags = column.replaceAll('-', '');
  return { version, attributes: [...flags].flatMap((flag) => FLAG_NAMES[flag] ?? []), attr_flags: flags };
}

const PERMISSIONS = {
  wusr: 0o200,
  rusr: 0o400,
  xusr: 0o100,
  wgrp: 0o20,
  rgrp: 0o40,
  xgrp: 0o10,
  woth: 0o2,
  roth: 0o4,
  xoth: 0o1,
  isuid: 0o4000,
  isgid: 0o2000,
};

/** The keys that the results of `stat` and `find` share. */
export const statFields = (stats: Stats, { users, groups }: SystemAccounts): LooseObject => ({
  mode: modeText(stats.mode),
  isdir: stats.isDirectory(),
  ischr: stats.isCharacterDevice(),
  isblk: stats.isBlockDevice(),
  isreg: stats.isFile(),
  isfifo: stats.isFIFO(),
  islnk: stats.isSymbolicLink(),
  issock: stats.isSocket(),
  uid: stats.uid,
  gid: stats.gid,
  size: stats.size,
  inode: stats.ino,
  dev: stats.dev,
  nlink: stats.nlink,
  atime: float(stats.atimeMs / 1000),
  mtime: float(stats.mtimeMs / 1000),
  ctime: float(stats.ctimeMs / 1000),
  gr_name: groups.nameOf(stats.gid) ?? '',
  pw_name: users.nameOf(stats.uid) ?? '',
  ...Object.fromEntries(Object.entries(PERMISSIONS).map(([name, bit]) => [name, (stats.mode & bit) !== 0])),
});
