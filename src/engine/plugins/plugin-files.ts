import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { messageOf, RunbookError } from '../../data/errors.ts';
import { isDirectory, isFile, readBytes } from '../../data/files.ts';

export interface PluginFile {
  readonly path: string;
  /** Without its extension. */
  readonly name: string;
  readonly language: 'JavaScript' | 'Python' | undefined;
}

const DOCUMENTS = ['.md', '.rst', '.txt', '.yml', '.yaml', '.json', '.pyc'];

function languageOf(path: string, extension: string): PluginFile['language'] {
  if (extension === '.py') return 'Python';
  // A script with `#!` is a program for Ansible to start, and importing it would run it.
  return /^\.[cm]?js$/.test(extension) && readBytes(path).toString('latin1', 0, 2) !== '#!' ? 'JavaScript' : undefined;
}

function entriesOf(folder: string): string[] {
  try {
    return isDirectory(folder) ? readdirSync(folder).sort() : [];
  } catch (cause) {
    throw new RunbookError('not-found', `cannot read the plugins in ${folder}: ${messageOf(cause)}`, { cause });
  }
}

/** Names that start with `_` or `.` are left to helpers and editors. */
export function pluginFilesIn(folder: string): PluginFile[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry);
    const { name, ext } = parse(entry);
    const isPlugin = !/^[._]/.test(entry) && !DOCUMENTS.includes(ext) && isFile(path);
    return isPlugin ? [{ path, name, language: languageOf(path, ext) }] : [];
  });
}
