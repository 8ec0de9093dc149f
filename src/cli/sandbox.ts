import { RunbookError } from '../data/errors.ts';
import { dropSandbox, keepSandbox } from '../sandbox/kept.ts';
import { say } from './terminal.ts';

const HELP = `Usage: runbook sandbox up|down

Keeps a throwaway Kubernetes control plane on this machine between runs.

  up    Start it, unless it is running, and print the path of its kubeconfig
  down  Stop it and delete its data

  export KUBECONFIG=$(runbook sandbox up)

Environment:
  RUNBOOK_SANDBOX_BIN  A folder with etcd and the Kubernetes servers. Without
                       it, they are fetched once into ~/.cache/runbook.
  XDG_CACHE_HOME       The folder to use in place of ~/.cache
`;

export async function run(argv: string[]): Promise<number> {
  const { env } = process;
  const action = argv.join(' ');
  if (argv.includes('--help') || argv.includes('-h')) process.stdout.write(HELP);
  else if (action === 'up') process.stdout.write(`${await keepSandbox({ env, onProgress: say })}\n`);
  else if (action === 'down') say((await dropSandbox(env)) ? 'The sandbox is removed' : 'No sandbox is running');
  else {
    const message = `runbook sandbox takes \`up\` or \`down\`${action && `, not \`${action}\``}`;
    throw new RunbookError('usage', message, { hint: 'see `runbook sandbox --help`' });
  }
  return 0;
}
