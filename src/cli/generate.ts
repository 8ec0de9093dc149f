// `runbook generate`

import { RunbookError } from '../data/errors.ts';
import { withoutClass, writeWrappers } from '../generate/folder.ts';
import { kindsInPath, kindsOnServer, servedKinds } from '../generate/sources.ts';
import { identityOf } from '../generate/wrapper.ts';
import type { KubeClient } from '../kube/types.ts';
import { oneLine } from '../report/text.ts';
import { chooseCluster } from '../runner/cluster.ts';
import { describeFlags, type Flags, parseFlags, type Values } from './flags.ts';
import { CLUSTER_FLAGS, checkClusterFlags, clusterOptionsOf } from './project-flags.ts';
import { CANCELLED, cancellable } from './terminal.ts';

const FLAGS = {
  kind: {
    type: 'string',
    short: 'k',
    multiple: true,
    value: 'KIND',
    help: 'A kind that the cluster serves, or KIND.GROUP',
  },
  list: { type: 'boolean', help: "List the cluster's kinds that have no wrapper yet, and write nothing" },
  out: { type: 'string', short: 'o', value: 'DIR', help: 'The folder of the wrappers (default: .)' },
  'api-version': {
    type: 'string',
    value: 'VERSION',
    help: 'Use this version, such as v1beta1, in place of the stored or preferred one',
  },
  ...CLUSTER_FLAGS,
  help: { type: 'boolean', short: 'h', help: 'Show this' },
} as const satisfies Flags;

const HELP = `Usage: runbook generate [options] [CRD...]

Writes a typed wrapper for each CustomResourceDefinition in the files or
folders, and for each --kind. Generating again keeps what you have added to a
wrapper's file.

${describeFlags(FLAGS)}`;

export async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals: paths } = parseFlags('generate', argv, FLAGS);
  if (flags.help) {
    process.stdout.write(HELP);
    return 0;
  }
  const namesKinds = paths.length > 0 || flags.kind !== undefined;
  if (namesKinds === Boolean(flags.list)) {
    const message = flags.list ? '--list takes no CRD and no --kind' : 'name a CRD file, a --kind, or --list';
    throw new RunbookError('usage', message, { hint: 'see `runbook generate --help`' });
  }
  checkClusterFlags(flags);
  return cancellable(CANCELLED, async (signal) => {
    const cluster = await chooseCluster(process.cwd(), process.env, clusterOptionsOf(flags, { signal, dryRun: true }));
    const lines = await generate(paths, flags, () => cluster.connections.client()).finally(cluster.close);
    process.stdout.write(lines.map((line) => `${oneLine(line)}\n`).join(''));
    return 0;
  });
}

async function generate(
  paths: string[],
  flags: Values<typeof FLAGS>,
  connect: () => Promise<KubeClient>,
): Promise<string[]> {
  const { kind: names, list, out = '.' } = flags;
  const version = flags['api-version']?.split('/').at(-1);
  if (list)
    return withoutClass(await servedKinds(await connect(), version), out)
      .map(identityOf)
      .sort();
  const kinds = [
    ...paths.flatMap((path) => kindsInPath(path, version)),
    ...(names ? await kindsOnServer(await connect(), names, version) : []),
  ];
  return writeWrappers(kinds, out).map(({ outcome, path, identity }) => `${outcome} ${path} (${identity})`);
}
