// `log_path`: the plain output, appended to a file with the prefix that Ansible gives each message.

import { appendFileSync } from 'node:fs';
import type { Environment } from '../data/files.ts';
import type { Listener } from '../engine/events.ts';
import type { Config } from '../playbook/config.ts';
import { reasonOf } from '../system/errors.ts';
import { PlainReporter } from './plain.ts';

function timestamp(): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, -1).replace('T', ' ').replace('.', ',');
}

/** Gives a listener for each run. A file that cannot be written is a warning, as in Ansible, and stops no run. */
export function logOf(config: Config, cwd: string, env: Environment): ((verbosity: number) => Listener) | undefined {
  const { logPath: path, displayOkHosts, displaySkippedHosts, warnings } = config;
  if (path === undefined) return undefined;
  const user = env.LOGNAME || env.USER || `uid=${process.getuid?.()}`;
  let hasFailed = false;
  function append(text: string): void {
    try {
      appendFileSync(path ?? '', text);
    } catch (error) {
      if (!hasFailed) warnings.push({ code: 'not-found', message: `cannot write the log ${path}: ${reasonOf(error)}` });
      hasFailed = true;
    }
  }
  append('');
  return (verbosity) => {
    let level = 'INFO';
    const write = (text: string) =>
      append(`${timestamp()} p=${process.pid} u=${user} n=ansible ${level}| ${text.trim()}\n`);
    const settings = { color: false, cwd, verbosity, displayOkHosts, displaySkippedHosts };
    const plain = new PlainReporter({ ...settings, stdout: { write }, stderr: { write } });
    return (event) => {
      level = event.type === 'warning' || event.type === 'error' ? event.type.toUpperCase() : 'INFO';
      plain.onEvent(event);
      plain.flush();
    };
  };
}
