// The entry point. It answers `--version` and `--help` without loading anything else; the rest is in commands.ts.
import { readFileSync } from 'node:fs';

const HELP = `Usage: runbook COMMAND [options]

Runs Ansible playbooks for Kubernetes, unchanged, in one process.

  play      Run playbooks
  check     Find what would fail in playbooks and roles, without running them
  generate  Write typed wrappers from CRDs or a cluster's kinds
  operator  Reconcile custom resources with roles, as ansible-operator does
  sandbox   Keep a throwaway control plane between runs

For example:
  runbook play site.yml --sandbox

\`runbook COMMAND --help\` lists the options of a command.
\`runbook --version\` prints the version.
`;

function version(): string {
  const manifest: { version: string } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  return manifest.version;
}

async function main([name, ...argv]: string[]): Promise<number> {
  if (name === '--version' || name === 'version') process.stdout.write(`runbook ${version()}\n`);
  else if (name === 'help' && argv[0] !== undefined) return main([argv[0], '--help']);
  else if (name === '--help' || name === '-h' || name === 'help') process.stdout.write(HELP);
  else if (name === undefined) {
    process.stderr.write(HELP);
    return 2;
  } else return (await import('./commands.ts')).runCommand(name, argv);
  return 0;
}

let hasLostOutput = false;

// Output that cannot be written must not stop a deployment halfway. A reader that has gone, as `head` does, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE' || hasLostOutput) return;
    hasLostOutput = true;
    if (stream === process.stdout) process.stderr.write(`error: cannot write to standard output: ${error.message}\n`);
  });
}

/** Waits until all is written, or has failed. A full disk refuses even an empty write, so only a backlog gets one. */
const drained = (stream: NodeJS.WriteStream): Promise<unknown> =>
  new Promise((done) => (stream.writableLength > 0 ? stream.write('', done) : setImmediate(done)));

// Work that is left hanging, with nothing to wake it, must not pass for success.
process.exitCode = 250;
void main(process.argv.slice(2)).then(async (status) => {
  // An `async` task may still be going; it must not hold the command open.
  await drained(process.stdout);
  await drained(process.stderr);
  process.exit(status === 0 && hasLostOutput ? 1 : status);
});
