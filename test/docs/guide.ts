// Follows a guide of the manual as its reader would: saves the files that it shows, and types its commands into one shell.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { lexer } from 'marked';
import { COMMAND, ROOT, runbook, SANDBOX_ENVIRONMENT } from '../support/command.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

const END = '=== end of command, status';

/**
 * A block whose first line is a comment with a path is a file. In a `console` block, `$ ` starts a command, and the lines
 * up to the next one are all that it prints, with `...` for any number of lines. A command must succeed, unless the next is `echo $?`.
 */
export function stepsOf(page: string) {
  return lexer(readFileSync(join(ROOT, page), 'utf8')).flatMap(({ type, lang, text }) => {
    if (type !== 'code') return [];
    if (lang === 'console') {
      const commands = [...text.matchAll(/^\$ ((?:.*\\\n)*.*)\n?((?:(?!\$ ).+\n?|\n)*)/gm)];
      return commands.map(([, command, output]) => ({ command, output }));
    }
    const [, path] = /^# (\S+)\n/.exec(text) ?? [];
    if (!path) throw new Error(`${page} has a block that is neither a file nor a session:\n${text}`);
    return [
      { command: `mkdir -p "$(dirname ${path})"; cat >${path} <<'END_OF_FILE'\n${text}\nEND_OF_FILE`, output: '' },
    ];
  });
}

/** The folder holds a clone called `runbook`. Its cache is its own, so `sandbox down` cannot stop the developer's sandbox. */
function newMachine() {
  const home = scratchFolder();
  symlinkSync(ROOT, join(home, 'runbook'));
  const [bin, cache, fetched] = [
    join(home, 'bin'),
    join(home, '.cache'),
    join(SANDBOX_ENVIRONMENT.XDG_CACHE_HOME, 'runbook'),
  ];
  mkdirSync(join(cache, 'runbook'), { recursive: true });
  for (const name of existsSync(fetched) ? readdirSync(fetched) : []) {
    if (name.startsWith('kubernetes-')) symlinkSync(join(fetched, name), join(cache, 'runbook', name));
  }
  // The pages show what a terminal gets, which is the tree.
  mkdirSync(bin);
  const command = `"${process.execPath}" "${COMMAND}"`;
  const script = `#!/bin/sh\nif [ "$1" = play ]; then shift; exec ${command} play -o tree "$@"; fi\nexec ${command} "$@"\n`;
  writeFileSync(join(bin, 'runbook'), script, { mode: 0o755 });
  const PATH = bin + delimiter + process.env.PATH;
  return {
    home,
    env: { ...testEnvironment(home), ...SANDBOX_ENVIRONMENT, XDG_CACHE_HOME: cache, KUBECONFIG: undefined, PATH },
  };
}

/** Gives each step with what it printed, and its exit status. */
export async function follow(steps) {
  const { home, env } = newMachine();
  const script = steps.map(({ command }) => `${command}\nstatus=$?; echo "${END} $status"; (exit $status)`);
  const preamble = `exec 2>&1; trap 'kill $(jobs -p) 2>/dev/null' EXIT`;
  const shell = spawn('bash', ['-c', [preamble, ...script].join('\n')], {
    cwd: home,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let printed = '';
  shell.stdout.setEncoding('utf8').on('data', (text) => (printed += text));
  await once(shell, 'close');
  await runbook(['sandbox', 'down'], { cwd: home, env });
  const ends = [...printed.matchAll(new RegExp(`(.*?)${END} (\\d+)\n`, 'gs'))];
  return steps.map((step, index) => ({ ...step, printed: ends[index]?.[1], status: Number(ends[index]?.[2]) }));
}

/** Durations, ports and the width of columns differ from run to run. A quick task shows no duration. */
const steady = (text: string) =>
  text
    .replace(/(?: ·| ) \d+(?:\.\d)?s$/gm, '')
    .replace(/127\.0\.0\.1:\d+/g, '127.0.0.1:PORT')
    .replace(/ +$/gm, '')
    .trim();

/** What the command printed, in the page's own words if they describe it. */
export function asShown({ output, printed = '(the shell ended first)' }) {
  const lines = steady(output).split('\n');
  const pattern = lines.map((line) => (line.trim() === '...' ? '(?:.*\n)*' : `${line.replace(/[^\w\s]/g, '\\$&')}\n`));
  return new RegExp(`^${pattern.join('')}$`).test(`${steady(printed)}\n`) ? output : printed;
}
