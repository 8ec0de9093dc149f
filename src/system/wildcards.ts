// Python's `fnmatch` and `glob`, in which only `*`, `?` and `[...]` are special.
import { isAbsolute } from 'node:path';
import { unlessBug } from '../data/errors.ts';
import { DISK, type FileSystem } from '../data/files.ts';
import { beneath, lstatOf } from './files.ts';

const TOKEN = /\*+|\?|\[(!|(?!!))(.[^\]]*)\]|\W/gsu;

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
const literal = (character: string): string => `\\u{${codeOf(character).toString(16)}}`;

/** A range that runs backwards matches nothing. */
const setMembers = (members: string): string =>
  members.replace(/(.)-(.)|./gsu, (whole, low?: string, high?: string) => {
    if (low === undefined || high === undefined) return literal(whole);
    return codeOf(low) <= codeOf(high) ? `${literal(low)}-${literal(high)}` : '';
  });

export function wildcard(pattern: string): RegExp {
  const source = pattern.replace(TOKEN, (token, negated?: string, members?: string) => {
    if (members !== undefined) return `[${negated ? '^' : ''}${setMembers(members)}]`;
    if (token === '?') return '.';
    return token.startsWith('*') ? '.*' : literal(token);
  });
  // What stands between two stars is taken at its first place, and never given back, so no pattern is slow.
  let group = 0;
  const atomic = source.replace(/\.\*(.+?)(?=\.\*)/gs, (_, part: string) => `(?=(.*?${part}))(?:\\${++group})`);
  return new RegExp(`^${atomic}$`, 'su');
}

/** The paths that match, in order. `folder` is where a relative pattern starts, and is no pattern itself. */
export function glob(pattern: string, folder: string, fileSystem = DISK): string[] {
  const step = (found: string[], part: string) => found.flatMap((path) => matchesIn(path, part, fileSystem));
  return pattern.split('/').reduce(step, [isAbsolute(pattern) ? '/' : folder]);
}

function matchesIn(folder: string, part: string, fileSystem: FileSystem): string[] {
  if (!/[*?[]/.test(part)) return [beneath(folder, part)].filter((path) => fileSystem.exists(path) || lstatOf(path));
  const regex = wildcard(part);
  return namesIn(folder, fileSystem)
    .filter((name) => regex.test(name) && (part.startsWith('.') || !name.startsWith('.')))
    .map((name) => beneath(folder, name));
}

/** None if it is no folder, or may not be read. */
function namesIn(folder: string, fileSystem: FileSystem): string[] {
  try {
    return fileSystem.listDirectory(folder);
  } catch (error) {
    return unlessBug(error) ?? [];
  }
}
