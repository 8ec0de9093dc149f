// An SSH server on loopback that admits the current user with a fresh key. The tests and `npm run record` share this.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const SSHD = '/usr/sbin/sshd';

export const canStartSshd = existsSync(SSHD) && process.getuid() === 0;

/** A port that we have opened and closed again. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

/** `env` says how to reach it. */
export async function startSshd() {
  const folder = mkdtempSync(join(tmpdir(), 'runbook-sshd-'));
  const [host, key, knownHosts] = ['host', 'key', 'known_hosts'].map((name) => join(folder, name));
  mkdirSync('/run/sshd', { recursive: true });
  for (const file of [host, key]) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  const port = await freePort();
  writeFileSync(knownHosts, `[127.0.0.1]:${port} ${readFileSync(`${host}.pub`)}`);
  const settings = [
    `ListenAddress=127.0.0.1:${port}`,
    `AuthorizedKeysFile=${key}.pub`,
    'PidFile=none',
    'StrictModes=no',
    'PasswordAuthentication=no',
    'Subsystem=sftp internal-sftp',
  ];
  const args = ['-D', '-e', '-f', '/dev/null', '-h', host, ...settings.flatMap((setting) => ['-o', setting])];
  const server = spawn(SSHD, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const [line] = await once(createInterface(server.stderr), 'line');
  if (!line.includes('listening')) throw new Error(`sshd did not start: ${line}`);
  return {
    env: { SSHD_PORT: port, SSHD_KEY: key, SSHD_KNOWN_HOSTS: knownHosts, SSHD_CLOSED_PORT: await freePort() },
    stop() {
      server.kill();
      // Sessions that outlive the server hold the pipe open.
      server.stderr.destroy();
      rmSync(folder, { recursive: true });
    },
  };
}
