import { readSource } from '../data/files.ts';
import type { RunOptions } from '../engine/run.ts';
import { CONNECTION_FLAGS } from './connection-flags.ts';
import { describeFlags, type Flags, parseFlags, positiveInteger } from './flags.ts';
import { CLUSTER_FLAGS, PROJECT_FLAGS } from './project-flags.ts';

const FLAGS = {
  ...CLUSTER_FLAGS,
  check: { type: 'boolean', short: 'C', help: 'Change nothing; say what would change' },
  diff: { type: 'boolean', short: 'D', help: 'Show what changes' },
  strict: { type: 'boolean', help: 'Fail a task whose manifest has an unknown field' },
  ...PROJECT_FLAGS,
  limit: { type: 'string', short: 'l', value: 'PATTERN', help: 'Only these hosts' },
  tags: { type: 'string', short: 't', multiple: true, value: 'TAGS', help: 'Only tasks with one of these tags' },
  'skip-tags': { type: 'string', multiple: true, value: 'TAGS', help: 'Skip tasks with one of these tags' },
  'start-at-task': { type: 'string', value: 'NAME', help: 'Start at the task of this name' },
  forks: { type: 'string', short: 'f', value: 'N', help: 'How many hosts run at once (default: 5)' },
  parallel: { type: 'string', value: 'N', help: "How many of a Kubernetes task's writes may overlap (default: 1)" },
  connection: {
    type: 'string',
    short: 'c',
    value: 'NAME',
    help: 'The connection of hosts that name none, such as local',
  },
  ...CONNECTION_FLAGS,
  'force-handlers': { type: 'boolean', help: 'Run notified handlers even after a failure' },
  // runbook keeps no facts between runs, so every run starts as this flag asks.
  'flush-cache': { type: 'boolean' },
  'syntax-check': { type: 'boolean', help: 'Check the playbooks, and run nothing' },
  'list-tasks': { type: 'boolean', help: 'List the tasks, and run nothing' },
  'list-tags': { type: 'boolean', help: 'List the tags, and run nothing' },
  'list-hosts': { type: 'boolean', help: 'List the hosts, and run nothing' },
  output: {
    type: 'string',
    short: 'o',
    value: 'FORMAT',
    help: 'tree (the default on a terminal), plain (the default elsewhere), json or github',
  },
  report: { type: 'string', multiple: true, value: 'FILE', help: 'Also write a summary (.md) or JUnit (.xml)' },
  'fail-on-change': { type: 'boolean', help: 'Exit with 3 if anything changed, or would change' },
  verbose: { type: 'boolean', short: 'v', multiple: true, help: 'Show results; repeat it for more' },
  'show-secrets': { type: 'boolean', help: 'Do not mask secrets in the output' },
  'rbac-out': { type: 'string', value: 'FILE', help: 'Write the RBAC roles that the run needs' },
  help: { type: 'boolean', short: 'h', help: 'Show this' },
} as const satisfies Flags;

const REFUSED = new Map([
  ['--step', 'use --start-at-task, or --check to preview'],
  ['--dry-run', 'use --check'],
  ['--version', 'use `runbook --version`'],
]);

export const PLAY_HELP = `Usage: runbook play [options] PLAYBOOK...

Checks the playbooks, then runs them.

${describeFlags(FLAGS)}
Exit status:
  0    Every host succeeded
  1    Something that the run needs is missing, such as a file or a role
  2    A task failed, or the command line is wrong
  3    Something changed, with --fail-on-change
  4    A playbook has errors, or a host is unreachable
  130  The run was cancelled
`;

export const parsePlayFlags = (argv: string[]) => parseFlags('play', argv, FLAGS, REFUSED);
export type PlayFlags = ReturnType<typeof parsePlayFlags>['values'];

const commaList = (values: readonly string[] | undefined): string[] | undefined =>
  values?.flatMap((value) => value.split(',')).map((value) => value.trim());

/** `@file` stands for the hosts that it lists. */
const limitOf = (pattern: string | undefined): string | undefined =>
  pattern?.replace(/(?<=^|,)@([^,]+)/g, (_, path: string) => readSource(path).text.trim().split(/\s+/).join(','));

export function runOptionsOf(flags: PlayFlags): RunOptions {
  return {
    checkMode: flags.check,
    diffMode: flags.diff,
    verbosity: flags.verbose?.length,
    tags: commaList(flags.tags) ?? (flags['list-tags'] ? ['all', 'never'] : undefined),
    skipTags: commaList(flags['skip-tags']),
    limit: limitOf(flags.limit),
    forks: flags.forks === undefined ? undefined : positiveInteger('--forks', flags.forks),
    parallel: flags.parallel === undefined ? undefined : positiveInteger('--parallel', flags.parallel),
    connection: flags.connection,
    startAtTask: flags['start-at-task'],
    forceHandlers: flags['force-handlers'],
    showSecrets: flags['show-secrets'],
  };
}
