// Reads tar and zip files through one interface.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { crc32, createGunzip } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { messageOf, RunbookError } from '../../../data/errors.ts';
import { ModuleFailure, type TaskContext } from '../../../engine/module.ts';
import { isSystemError } from '../../../system/errors.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import { findProgram, runCommand } from '../../local.ts';
import { head, readWhole } from '../files/content.ts';

export interface Member {
  readonly name: string;
  readonly kind: 'file' | 'directory' | 'link' | 'hard' | 'special';
  readonly size: number;
  readonly mtime: Date;
  readonly mode: number | undefined;
  /** What a link points to. */
  readonly target: string;
  readonly owner?: Pick<ReadEntry, 'uid' | 'gid' | 'uname' | 'gname'>;
  /** Can be read once, while the member is being visited. */
  readonly body: AsyncIterable<Buffer>;
}

type Visitor = (member: Member) => Promise<void>;

export interface Archive {
  /** Ansible's name for the format. */
  readonly handler: 'ZipArchive' | 'TgzArchive' | 'TarArchive';
  forEach(visit: Visitor): Promise<void>;
}

/** The first bytes, in hexadecimal, of the formats that a program must unpack. */
const COMPRESSORS = { bzip2: '425a68', xz: 'fd377a585a00', zstd: '28b52ffd' };

/** `scratch` is a folder for an unpacked copy, where one is needed. */
export async function openArchive(path: string, name: string, scratch: string, context: TaskContext): Promise<Archive> {
  const start = (await head({ path }, 6)).toString('hex');
  const compressor = Object.entries(COMPRESSORS).find(([, magic]) => start.startsWith(magic))?.[0];
  const source = compressor ? await decompress(compressor, path, join(scratch, 'unpacked'), context) : path;
  const handler = /^504b(0304|0506)/.test(start)
    ? 'ZipArchive'
    : start.startsWith('1f8b')
      ? 'TgzArchive'
      : 'TarArchive';
  const read = (visit: Visitor) =>
    handler === 'ZipArchive' ? readZip(source, visit) : readTar(source, handler === 'TgzArchive', visit);
  return {
    handler,
    forEach: (visit) =>
      read(visit).catch((error) => {
        context.signal.throwIfAborted();
        if (error instanceof RunbookError || isSystemError(error)) throw error;
        throw new ModuleFailure(`${name} is damaged, or is not a tar or zip archive: ${messageOf(error)}`);
      }),
  };
}

async function decompress(compressor: string, from: string, to: string, context: TaskContext): Promise<string> {
  const program = findProgram(compressor, context);
  if (!program)
    throw new RunbookError('not-found', `this archive needs the program ${compressor}, which is not on PATH`);
  const argv = ['/bin/sh', '-c', 'exec "$0" -dc <"$1" >"$2"', program, from, to];
  const { rc, stderr } = await runCommand(argv, context, { env: context.environment });
  if (rc !== 0) throw new ModuleFailure(`${compressor} could not unpack the archive: ${stderr.trim()}`);
  return to;
}

const TAR_KINDS: Readonly<Record<string, Member['kind']>> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  Directory: 'directory',
  SymbolicLink: 'link',
  Link: 'hard',
};

async function readTar(path: string, isZipped: boolean, visit: Visitor): Promise<void> {
  const parser = new (await import('tar')).Parser({ strict: true });
  const file = createReadStream(path);
  let visits = Promise.resolve();
  let current: ReadEntry | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const onEntry = (entry: ReadEntry) => {
        const { path: name, size, mode, mtime = new Date(0), linkpath: target = '' } = entry;
        const member = {
          name,
          kind: TAR_KINDS[entry.type] ?? 'special',
          size,
          mode,
          mtime,
          target,
          owner: entry,
          body: entry,
        };
        visits = visits.then(async () => {
          current = entry;
          await visit(member);
          entry.resume();
        });
        visits.catch(reject);
      };
      parser.on('entry', onEntry).on('ignoredEntry', onEntry).on('error', reject).on('end', resolve);
      const input: Readable = isZipped ? pipeline(file, createGunzip(), () => {}) : file;
      input.on('error', reject).on('end', () => parser.end());
      input.on('data', (chunk: Buffer) => parser.write(chunk) || input.pause());
      parser.on('drain', () => input.resume());
    });
    await visits;
  } finally {
    file.destroy();
    // A member that was cut short would keep its reader waiting.
    current?.destroy();
    await visits.catch(() => {});
  }
}

const MADE_ON_UNIX = 3;

async function readZip(path: string, visit: Visitor): Promise<void> {
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.openPromise(path, { decodeStrings: false, autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const name = bytesToText(entry.fileNameRaw).replaceAll('\\', '/');
      const mode = (entry.versionMadeBy >> 8 === MADE_ON_UNIX && entry.externalFileAttributes >>> 16) || undefined;
      const kind = name.endsWith('/') ? 'directory' : (mode ?? 0) >> 12 === 0o12 ? 'link' : 'file';
      const body = verified(name, entry.crc32, () => zip.openReadStreamPromise(entry));
      const target = kind === 'link' ? bytesToText(await readWhole(body, name)) : '';
      // Like unzip, this drops the setuid, setgid and sticky bits.
      await visit({
        name,
        kind,
        size: entry.uncompressedSize,
        mtime: entry.getLastModDate(),
        mode: mode && mode & 0o777,
        target,
        body,
      });
    }
  } finally {
    zip.close();
  }
}

async function* verified(
  name: string,
  expected: number,
  open: () => Promise<AsyncIterable<Buffer>>,
): AsyncGenerator<Buffer> {
  let sum = 0;
  for await (const chunk of await open()) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== expected) throw new Error(`${name} does not match its checksum`);
}
