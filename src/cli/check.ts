// `runbook check`
import { check } from '../check/check.ts';
import { RunbookError } from '../data/errors.ts';
import { EXIT_CODES } from '../engine/execute.ts';
import { loadConfig } from '../playbook/config.ts';
import { CHECK_FORMATS, formatCheck } from './check-output.ts';
import { describeFlags, type Flags, oneOf, parseFlags } from './flags.ts';
import { CLUSTER_FLAGS, checkClusterFlags, extraVarsOf, openProjectFor, PROJECT_FLAGS } from './project-flags.ts';
import { withServer } from './server.ts';
import { cancelOnSignal, wantsColor } from './terminal.ts';

const FLAGS = {
  cluster: { type: 'boolean', help: "Also check manifests against the cluster's schemas; it only reads" },
  ...CLUSTER_FLAGS,
  sandbox: { type: 'boolean', help: 'The same against a throwaway control plane' },
  ...PROJECT_FLAGS,
  connection: { type: 'string', short: 'c', value: 'local', help: 'Take every host for this machine' },
  output: { type: 'string', short: 'o', value: 'FORMAT', help: 'text, json, or github for annotations' },
  'show-secrets': { type: 'boolean', help: 'Do not mask secrets in the output' },
  help: { type: 'boolean', short: 'h', help: 'Show this' },
} as const satisfies Flags;

const HELP = `Usage: runbook check [options] PATH...

Finds what would fail, and runs no task. PATH is a playbook, a role's folder, a task file,
a watches.yaml, or a folder to search for them.

${describeFlags(FLAGS)}
Exit status: 0 no errors, 4 errors, 1 it could not check, 2 wrong usage.
`;

export async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals: paths } = parseFlags('check', argv, FLAGS);
  if (flags.help) {
    process.stdout.write(HELP);
    return 0;
  }
  if (paths.length === 0)
    throw new RunbookError('usage', 'name what to check', { hint: '`runbook check .` checks this folder' });
  checkClusterFlags(flags);
  const format = oneOf('--output', flags.output ?? 'text', CHECK_FORMATS);
  const asksServer = flags.cluster || flags.sandbox || flags.kubeconfig !== undefined || flags.context !== undefined;
  const config = loadConfig({ cwd: process.cwd(), env: process.env });
  const project = await openProjectFor(flags, config);
  const signal = cancelOnSignal();
  try {
    const extraVars = extraVarsOf(flags, project);
    const options = { extraVars, signal, connection: flags.connection, showSecrets: flags['show-secrets'] };
    const report = await withServer(flags, signal, (connect) =>
      check(project, paths, { ...options, connect: asksServer ? connect : undefined }),
    );
    process.stdout.write(formatCheck(report, format, { cwd: project.cwd, color: wantsColor(process.stdout, config) }));
    return report.diagnostics.some(({ severity }) => severity === 'error') ? EXIT_CODES.invalid : EXIT_CODES.ok;
  } catch (error) {
    if (signal.aborted) return EXIT_CODES.cancelled;
    throw error;
  } finally {
    await project.close();
  }
}
