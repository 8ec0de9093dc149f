// The process behind a sandbox. It owns the folder and the servers, and removes them when its owner goes.
import { watchFile } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, RunbookError } from '../data/errors.ts';
import { findBinaries } from './binaries.ts';
import { ControlPlane } from './control-plane.ts';
import { FILES } from './files.ts';
import type { SupervisorReply, SupervisorRequest } from './launch.ts';
import { Workspace } from './workspace.ts';

const workspace = new Workspace();
let plane: ControlPlane | undefined;
let ending = false;

const reply = (message: SupervisorReply) => new Promise((sent) => process.send?.(message, undefined, undefined, sent));
const progress = (message: string) => void reply({ type: 'progress', message });

async function end(error?: unknown): Promise<void> {
  if (ending) return;
  ending = true;
  const hint = error instanceof RunbookError ? error.hint : undefined;
  if (error) await reply({ type: 'failed', message: messageOf(error), hint });
  // Killing the whole group also ends whatever the programs themselves started.
  await workspace.clear().finally(() => process.kill(-process.pid, 'SIGKILL'));
}

const endWithOwner = () => end();

async function handle(request: SupervisorRequest): Promise<void> {
  if (request.type === 'start') {
    const binaries = await findBinaries({ env: request.env, workspace, progress });
    progress('Starting the sandbox');
    plane = new ControlPlane({ binaries, workspace, folder: workspace.folder(request.folder), onCrash: end });
    await plane.start();
  }
  if (!plane) return;
  if (request.type === 'restart') await plane.restartApiServer();
  if (request.type === 'outlive') {
    process.off('disconnect', endWithOwner);
    // This is how `runbook sandbox down` asks, so it needs no process id.
    watchFile(join(dirname(plane.kubeconfig), FILES.admin), { interval: 200 }, ({ nlink }) => nlink === 0 && end());
  }
  await reply({ type: 'ready', kubeconfig: plane.kubeconfig, server: plane.server });
}

let queue = Promise.resolve();
process.on('message', (request: SupervisorRequest) => {
  queue = queue.then(() => handle(request)).catch(end);
});
process.on('disconnect', endWithOwner);
// The owner may have gone while this module was loading.
if (!process.connected) void end();
process.on('uncaughtException', end);
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => end());
