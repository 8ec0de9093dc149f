// Node gives a child sockets for its streams, and on Linux `/dev/stdin` and `/dev/stderr` cannot be opened on those.
import { execFile } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../data/files.ts';
import { temporaryRoot } from '../files/temporary.ts';

interface Pipes {
  /** The child's ends. The caller closes its copies once the child has started. */
  readonly descriptors: readonly number[];
  readonly stdout: Socket;
  readonly stderr: Socket;
}

/** Streams such as a shell would give. Undefined where they cannot be made, as with no writable temporary folder. */
export async function openPipes(input: Buffer | undefined, env: Environment): Promise<Pipes | undefined> {
  const descriptors: number[] = [];
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(temporaryRoot(env), 'runbook-'));
    const [stdin, stdout, stderr] = [join(folder, '0'), join(folder, '1'), join(folder, '2')];
    await promisify(execFile)('mkfifo', [stdout, stderr], { env: {} });
    // Input is a file, because reopening a named pipe blocks once its writer is done.
    if (input) writeFileSync(stdin, input);
    descriptors.push(openSync(input ? stdin : '/dev/null', 'r'));
    const reader = (path: string): Socket => {
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      descriptors.push(openSync(path, constants.O_WRONLY));
      return new Socket({ fd, writable: false });
    };
    return { descriptors, stdout: reader(stdout), stderr: reader(stderr) };
  } catch {
    for (const descriptor of descriptors) closeSync(descriptor);
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
