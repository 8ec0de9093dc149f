import { realpath } from 'node:fs/promises';
import { basename, dirname, posix } from 'node:path';
import { Header, Pack, ReadEntry } from 'tar';
import { RunbookError } from '../../../data/errors.ts';
import { isDirectory } from '../../../data/files.ts';
import { asOperand, type Container, ownName } from './container.ts';

interface Destination {
  readonly container: Container;
  readonly path: string;
  readonly keepsOwners: boolean;
}

/** The archive holds the whole path, so that tar makes the folders on the way. */
function unpack({ container, path, keepsOwners }: Destination, archive: Pack): Promise<void> {
  const options = keepsOwners ? [] : ['--no-same-permissions', '--no-same-owner'];
  return container.run(['tar', ...options, '-xmf', '-', ...(path.startsWith('/') ? ['-C', '/'] : [])], {
    stdin: archive,
  });
}

const entryName = (path: string): string => posix.normalize(path).replace(/^\/|\/$/g, '') || '.';

export async function writeContent(content: string, destination: Destination): Promise<void> {
  if (await destination.container.isFolder(asOperand(destination.path))) {
    throw new RunbookError('argument', 'When content is specified, remote path should not be an existing directory');
  }
  const bytes = Buffer.from(content);
  const file = { type: 'File', size: bytes.length, mode: 0o600, uid: 0, gid: 0, mtime: new Date() } as const;
  const entry = new ReadEntry(new Header({ ...file, path: entryName(destination.path) }));
  const archive = new Pack({ strict: true }).add(entry).end();
  entry.end(bytes);
  await unpack(destination, archive);
}

/** `written` is the source as the task gave it: its last part names the copy inside an existing folder. */
export async function copyToPod(source: string, written: string, destination: Destination): Promise<void> {
  const goesInside = await destination.container.isFolder(asOperand(destination.path));
  const name = entryName(posix.join(destination.path, goesInside ? ownName(written) : ''));
  const real = await realpath(source);
  const rename = (entry: { path: string }) => Object.assign(entry, { path: name });
  const archive = isDirectory(real)
    ? new Pack({ strict: true, cwd: real, prefix: name }).add('.')
    : new Pack({ strict: true, cwd: dirname(real), onWriteEntry: rename }).add(basename(real));
  // A file that cannot be read may be met before the stream is open and has a reader.
  const unreadable = new Promise<never>((_, reject) => archive.on('error', reject));
  await Promise.race([unpack(destination, archive.end()), unreadable]);
}
