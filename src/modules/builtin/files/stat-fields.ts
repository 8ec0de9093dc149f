import type { Stats } from 'node:fs';
import type { LooseObject } from '../../../data/plain.ts';
import { float } from '../../../data/value.ts';
import type { SystemAccounts } from './accounts.ts';
import { modeText } from './mode.ts';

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

/** What `stat` and `find` both say of a file. */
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
