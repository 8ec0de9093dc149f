import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const ENTRY = new URL('../../dist/sandbox.js', import.meta.url).href;
export const BINARIES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/** Gives each test a folder, with a space in its name. */
export function useFolder() {
  const folder = { path: '', entries: (name = '.') => readdirSync(join(folder.path, name)) };
  beforeEach(() => {
    folder.path = realpathSync(mkdtempSync(join(tmpdir(), 'sandbox test-')));
  });
  afterEach(() => rmSync(folder.path, { recursive: true, force: true }));
  return folder;
}

export const writeScript = (path, body) => writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });

/** Starts Node in a process group of its own, as a shell would. */
export function startNode(args, env) {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env }, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  return { child, output, done: once(child, 'close').then(([status]) => ({ status, ...output })) };
}

/** Runs a script that can call `startSandbox`. An error is printed as JSON. */
export function startOwner(body, env) {
  const script = `const { startSandbox } = await import(${JSON.stringify(ENTRY)});
    try { ${body} } catch ({ name, code, message, hint }) { console.log(JSON.stringify({ name, code, message, hint })); }`;
  return startNode(['--input-type=module', '--eval', script], env);
}

export async function retrying(check) {
  for (let tries = 1200; ; tries -= 1) {
    try {
      return await check();
    } catch (error) {
      if (tries === 0) throw error;
      await sleep(50);
    }
  }
}

export function isRunning(pid) {
  try {
    // A container may have no init process to collect the dead.
    return (
      process.kill(pid, 0) &&
      (process.platform !== 'linux' || !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z '))
    );
  } catch {
    return false;
  }
}
