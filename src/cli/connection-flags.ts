// ansible-playbook's flags for other hosts and other users. Tasks that need them run in Ansible, which gets them.
import { resolve } from 'node:path';
import type { Environment } from '../data/files.ts';
import { readSource } from '../data/files.ts';
import type { RunnerOptions } from '../runner/runner.ts';
import { isProgram, outputOf } from '../system/process.ts';
import type { Flags, Values } from './flags.ts';
import { positiveInteger } from './flags.ts';
import { ask } from './terminal.ts';

const PASSED_ON = {
  user: { type: 'string', short: 'u', value: 'NAME', help: 'Connect as this user' },
  'private-key': { type: 'string', value: 'FILE', help: 'Connect with this key' },
  'key-file': { type: 'string' },
  timeout: { type: 'string', short: 'T', value: 'SECONDS', help: 'How long to wait for a connection (default: 10)' },
  'ssh-common-args': { type: 'string', value: 'ARGS', help: 'More arguments for ssh, scp and sftp' },
  'ssh-extra-args': { type: 'string', value: 'ARGS', help: 'More arguments for ssh only' },
  'scp-extra-args': { type: 'string', value: 'ARGS', help: 'More arguments for scp only' },
  'sftp-extra-args': { type: 'string', value: 'ARGS', help: 'More arguments for sftp only' },
  'become-user': { type: 'string', value: 'NAME', help: 'The user to become (default: root)' },
  'become-method': { type: 'string', value: 'NAME', help: 'How to become that user (default: sudo)' },
} as const satisfies Flags;

export const CONNECTION_FLAGS = {
  ...PASSED_ON,
  become: { type: 'boolean', short: 'b', help: 'Run tasks as another user' },
  'ask-become-pass': { type: 'boolean', short: 'K', help: 'Ask for the password of `become`' },
  'become-password-file': { type: 'string', value: 'FILE', help: 'A file or script with that password' },
  'become-pass-file': { type: 'string' },
  'ask-pass': { type: 'boolean', short: 'k', help: 'Ask for the password of the connection' },
  'connection-password-file': { type: 'string', value: 'FILE', help: 'A file or script with that password' },
  'conn-pass-file': { type: 'string' },
} as const satisfies Flags;

/** It may ask for passwords. */
export async function withConnectionFlags<Options extends Pick<RunnerOptions, 'config' | 'ansible'>>(
  options: Options,
  flags: Values<typeof CONNECTION_FLAGS>,
): Promise<Options> {
  const { config } = options;
  if (flags.timeout !== undefined) positiveInteger('--timeout', flags.timeout);
  const names = Object.keys(PASSED_ON) as (keyof typeof PASSED_ON)[];
  const args = names.flatMap((name) => (flags[name] === undefined ? [] : `--${name}=${flags[name]}`));
  const password = async (question: string, asks: boolean | undefined, file: string | undefined) =>
    asks ? ask(question, false) : file && readPassword(file, process.env);
  const connectionFile = flags['connection-password-file'] ?? flags['conn-pass-file'] ?? config.connectionPasswordFile;
  const connectionPassword = await password('SSH password: ', flags['ask-pass'] ?? config.askPass, connectionFile);
  const becomeFile = flags['become-password-file'] ?? flags['become-pass-file'] ?? config.becomePasswordFile;
  const typed = await password('BECOME password: ', flags['ask-become-pass'] ?? config.becomeAskPass, becomeFile);
  return {
    ...options,
    config: {
      ...config,
      remoteUser: flags.user ?? config.remoteUser,
      privateKeyFile: flags['private-key'] ?? flags['key-file'] ?? config.privateKeyFile,
      connectionTimeout: Number(flags.timeout ?? config.connectionTimeout),
      become: flags.become ?? config.become,
      becomeUser: flags['become-user'] ?? config.becomeUser,
    },
    // As in Ansible, an empty answer means the connection's password.
    ansible: {
      ...options.ansible,
      args,
      connectionPassword,
      becomePassword: typed === '' ? connectionPassword : typed,
    },
  };
}

const readPassword = (path: string, env: Environment): string =>
  (isProgram(path) ? outputOf(resolve(path), [], env) : readSource(path)).text.replace(/[\r\n]+$/, '');
