// Real pipes for a child. Node gives it sockets, and on Linux `/dev/stdin` and `/dev/stderr` cannot be opened on those.
import { execFile } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../data/files.ts';
import { temporaryRoot } from './files.ts';

interface Pipes {
  /** The descriptors of the child's standard input, output and error. */
  readonly childEnds: number[];
  readonly stdout: Socket;
  readonly stderr: Socket;
  /** Call it once the child has started. Until then our own copies keep its output from ending. */
  closeChildEnds(): void;
  close(): void;
}

/** Undefined where they cannot be made, as with no `mkfifo` or no writable temporary folder. */
export async function openPipes(input: Buffer | undefined, env: Environment): Promise<Pipes | undefined> {
  const childEnds: number[] = [];
  const readers: Socket[] = [];
  const openReader = (path: string): Socket => {
    const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    readers.push(reader);
    childEnds.push(openSync(path, constants.O_WRONLY));
    return reader;
  };
  const closeChildEnds = () => {
    for (const descriptor of childEnds.splice(0)) closeSync(descriptor);
  };
  const close = () => {
    closeChildEnds();
    for (const reader of readers) reader.destroy();
  };
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(temporaryRoot(env), 'runbook-'));
    const [stdin, stdout, stderr] = [join(folder, '0'), join(folder, '1'), join(folder, '2')];
    await promisify(execFile)('mkfifo', [stdout, stderr], { env: {} });
    // Input is a file, because reopening a named pipe blocks once its writer is done.
    if (input) writeFileSync(stdin, input);
    childEnds.push(openSync(input ? stdin : '/dev/null', 'r'));
    return { childEnds, stdout: openReader(stdout), stderr: openReader(stderr), closeChildEnds, close };
  } catch {
    close();
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
