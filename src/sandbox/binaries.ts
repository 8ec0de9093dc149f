// Where the servers come from: the user's own folder, the cache, conda-forge, or the official downloads.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rename } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { isExecutable, which } from '../system/process.ts';
import { cacheFolder } from './files.ts';
import { endedEarly, type Workspace } from './workspace.ts';

const BINARIES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export type Binary = (typeof BINARIES)[number];

const KUBERNETES = '1.34';
const ETCD = '3.4.16';
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const OWN_BINARIES = `set RUNBOOK_SANDBOX_BIN to a folder with ${BINARIES.join(', ')}`;

interface Context {
  readonly env: Environment;
  readonly workspace: Workspace;
  readonly progress: (message: string) => void;
}

/** The folder that holds every binary. The first call on a machine fetches them. */
export async function findBinaries(context: Context): Promise<string> {
  const { env, workspace } = context;
  if (process.platform === 'win32') {
    throw new RunbookError('sandbox', 'the sandbox does not run on Windows', { hint: 'run runbook in WSL' });
  }
  if (env.RUNBOOK_SANDBOX_BIN) {
    return complete(resolve(env.RUNBOOK_SANDBOX_BIN), 'correct RUNBOOK_SANDBOX_BIN, or unset it to have them fetched');
  }
  const cached = join(cacheFolder(env), `kubernetes-${KUBERNETES}-${process.platform}-${process.arch}`);
  if (!existsSync(cached)) {
    const staging = workspace.folder(`${cached}.partial-${randomUUID()}`);
    const fetched = join(staging, 'bin');
    await mkdir(fetched);
    await fetchBinaries(fetched, staging, context);
    // The cache appears whole or not at all. If another sandbox got there first, its copy is as good.
    await rename(fetched, cached).catch((error) => {
      if (!existsSync(cached)) throw error;
    });
    workspace.remove(staging);
  }
  return complete(cached, 'delete that folder to have them fetched again');
}

/** conda-forge lacks the packages for some machines, so the downloads come next. */
async function fetchBinaries(into: string, staging: string, context: Context): Promise<void> {
  const { env, progress } = context;
  const installer = INSTALLERS.map((name) => which(name, { PATH: env.PATH ?? '' }, process.cwd())).find(Boolean);
  const failure = installer && (await install(installer, into, staging, context));
  if (installer && !failure) return;
  if (failure) progress(`${basename(installer)} could not install the servers.`);
  try {
    const { download, officialRelease } = await import('./download.ts');
    await download(officialRelease(process), into, progress, env);
  } catch (cause) {
    if (!failure || !(cause instanceof RunbookError)) throw cause;
    const hint = `the direct download failed too (${cause.message}): try again, or ${OWN_BINARIES}`;
    throw new RunbookError('sandbox', failure, { hint, cause });
  }
}

/** Gives the reason if it fails. */
async function install(
  installer: string,
  into: string,
  staging: string,
  { env, workspace, progress }: Context,
): Promise<string | undefined> {
  const name = basename(installer);
  progress(`Installing Kubernetes ${KUBERNETES} from conda-forge with ${name}. This happens once.`);
  const prefix = join(staging, 'packages');
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const program = workspace.run(installer, [...args, `kubernetes-server=${KUBERNETES}`, `etcd=${ETCD}`], {
    cwd: staging,
    env: { ...env, CONDA_REGISTER_ENVS: 'false' },
  });
  const started = performance.now();
  const ticker = setInterval(
    () => progress(`Still installing (${Math.round((performance.now() - started) / 1000)}s)`),
    10_000,
  );
  const status = await program.ended;
  clearInterval(ticker);
  // A signal means that the start was cancelled.
  if (typeof status === 'string' && status.startsWith('SIG')) throw endedEarly(name, program, status);
  if (status !== 0) return endedEarly(name, program, status).message;
  const missing = BINARIES.filter((binary) => !isExecutable(join(prefix, 'bin', binary)));
  if (missing.length > 0) return `${name} installed no ${missing.join(', ')}`;
  await Promise.all(BINARIES.map((binary) => copyFile(join(prefix, 'bin', binary), join(into, binary))));
  return undefined;
}

function complete(folder: string, hint: string): string {
  const missing = BINARIES.filter((binary) => !isExecutable(join(folder, binary)));
  if (missing.length > 0)
    throw new RunbookError('sandbox', `${folder} has no executable ${missing.join(', ')}`, { hint });
  return folder;
}
