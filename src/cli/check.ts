// `runbook check`: its flags, and its findings for people, for programs and for GitHub Actions.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Baseline, type Comparison, formatBaseline } from '../check/baseline.ts';
import { type CheckReport, check, configFor } from '../check/check.ts';
import { targetsAt } from '../check/targets.ts';
import type { Usage } from '../check/verdicts.ts';
import { VERDICTS } from '../check/verdicts.ts';
import { type Problem, RunbookError, type Severity } from '../data/errors.ts';
import { EXIT_CODES } from '../engine/execute.ts';
import { loadConfig } from '../playbook/config.ts';
import { annotation, withoutCommands } from '../report/github.ts';
import { formatProblem } from '../report/problem.ts';
import { oneLine, painter, placeOf, printable, relativePath } from '../report/text.ts';
import { withRunner } from '../runner/runner.ts';
import { describeFlags, type Flags, oneOf, parseFlags, type Values } from './flags.ts';
import {
  CLUSTER_FLAGS,
  checkClusterFlags,
  clusterOptionsOf,
  extraVarsOf,
  PROJECT_FLAGS,
  runnerOptionsOf,
} from './project-flags.ts';
import { writeOutputFile } from './reports.ts';
import { cancellable, wantsColor } from './terminal.ts';

const CHECK_FORMATS = ['text', 'json', 'github'] as const;

const FLAGS = {
  cluster: { type: 'boolean', help: "Also check manifests against the cluster's schemas. Nothing is changed" },
  ...CLUSTER_FLAGS,
  sandbox: { type: 'boolean', help: 'Also check manifests, against a throwaway control plane' },
  ...PROJECT_FLAGS,
  connection: {
    type: 'string',
    short: 'c',
    value: 'NAME',
    help: 'With `local`, treat hosts that name no connection as this machine',
  },
  baseline: { type: 'string', value: 'FILE', help: 'Accept the findings in this file; write it if it is missing' },
  'update-baseline': { type: 'boolean', help: 'Replace the baseline with the current findings' },
  output: { type: 'string', short: 'o', value: 'FORMAT', help: 'text (the default), json, or github for annotations' },
  'show-secrets': { type: 'boolean', help: 'Do not mask secrets in the output' },
  help: { type: 'boolean', short: 'h', help: 'Show this' },
} as const satisfies Flags;

const HELP = `Usage: runbook check [options] PATH...

Finds what would fail, and runs no task. PATH is a playbook, a role's folder, a
task file, a watches.yaml, or a folder to search for them.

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
  const cwd = process.cwd();
  const applyBaseline = baselineOf(flags, format === 'github');
  const targets = paths.flatMap((path) => targetsAt(path, cwd));
  const config = configFor(loadConfig({ cwd, env: process.env }), targets);
  const options = await runnerOptionsOf(flags, config);
  return cancellable(EXIT_CODES.cancelled, async (signal) => {
    const cluster = clusterOptionsOf(flags, { signal, dryRun: true });
    const whole = await withRunner({ ...options, cluster }, (runner) =>
      check(runner, targets, {
        extraVars: extraVarsOf(flags, runner.project),
        signal,
        connection: flags.connection,
        showSecrets: flags['show-secrets'],
        checksManifests: flags.cluster || flags.sandbox || (flags.kubeconfig ?? flags.context) !== undefined,
      }),
    );
    const report = applyBaseline(whole);
    process.stdout.write(formatCheck(report, format, { cwd, color: wantsColor(process.stdout, config) }));
    return countOf(report, 'error') > 0 ? EXIT_CODES.invalid : EXIT_CODES.ok;
  });
}

interface Report extends CheckReport {
  readonly baseline?: Omit<Comparison, 'added'> & { readonly file: string; readonly isWritten: boolean };
}

/** Reads the baseline at once, so that a bad one is known before a long check. */
function baselineOf(flags: Values<typeof FLAGS>, isInCi: boolean): (report: CheckReport) => Report {
  const { baseline: file, 'update-baseline': updates } = flags;
  if (file === undefined && updates) throw new RunbookError('usage', '--update-baseline needs --baseline FILE');
  if (file === undefined) return (report) => report;
  if (flags['show-secrets']) throw new RunbookError('usage', 'a baseline is masked, so it excludes --show-secrets');
  const path = resolve(file);
  // In CI, a baseline that was never committed would be written by every run, and accept everything.
  const baseline = updates || (!isInCi && !existsSync(path)) ? undefined : new Baseline(path);
  return (report) => {
    const { diagnostics } = report;
    if (!baseline) writeOutputFile(file, formatBaseline(diagnostics, path));
    const { added, ...counts } = baseline?.compare(diagnostics) ?? { added: [], accepted: diagnostics.length, gone: 0 };
    return { ...report, diagnostics: added, baseline: { file, isWritten: !baseline, ...counts } };
  };
}

interface Display {
  readonly cwd: string;
  readonly color: boolean;
}

function formatCheck(report: Report, format: (typeof CHECK_FORMATS)[number], display: Display): string {
  if (format === 'json') return `${printable(JSON.stringify(asJson(report, display), null, 2))}\n`;
  const findings = report.diagnostics.map((each) =>
    format === 'github'
      ? annotation(each.problem, each.severity, display.cwd)
      : `${formatProblem(each.problem, each.severity, display)}\n`,
  );
  const ending = summary(report, display).map((line) => (format === 'github' ? withoutCommands(line) : line));
  return `${[...findings, ...ending].join('\n')}\n`;
}

const countOf = ({ diagnostics }: CheckReport, wanted: Severity): number =>
  diagnostics.filter(({ severity }) => severity === wanted).length;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Two columns under a heading, or nothing. */
function table(heading: string, rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([first]) => first.length));
  const lines = rows.map(([first, second]) => `  ${first.padEnd(width)}  ${oneLine(second)}`);
  return lines.length > 0 ? [heading, ...lines, ''] : [];
}

const usageRow = ({ kind, name, uses }: Usage) => [kind, `${name} (${counted(uses, 'use')})`] as const;

const rolesOf = ({ roles }: CheckReport, cwd: string) =>
  roles.map(({ path, verdict }) => ({ path: relativePath(path, cwd), verdict }));

function baselineSummary({ baseline }: Report): string[] {
  if (!baseline) return [];
  const { file, isWritten, accepted, gone } = baseline;
  if (isWritten) return [`Wrote ${counted(accepted, 'finding')} to ${oneLine(file)}. Commit it.`];
  const stale = gone > 0 ? ` It also lists ${gone} that did not come up, which --update-baseline drops.` : '';
  return [`${oneLine(file)} accepts ${counted(accepted, 'finding')}.${stale}`];
}

function summary(report: Report, { color, cwd }: Display): string[] {
  const { handedOver, missing, examined, unchecked } = report;
  const [errors, warnings] = [countOf(report, 'error'), countOf(report, 'warning')];
  const paint = painter(color);
  const parts = { playbook: examined.playbooks, role: examined.roles, task: examined.tasks };
  const seen = Object.entries(parts).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  const short = unchecked.length > 0 ? `, and could not check ${unchecked.length}` : '';
  const manifests =
    examined.manifests === undefined
      ? "Add --cluster or --sandbox to check manifests against a server's schemas."
      : `Checked ${counted(examined.manifests, 'manifest')} against the server's schemas${short}.`;
  const verdict =
    errors === 0
      ? paint('green', `nothing ${report.baseline?.accepted ? 'new' : 'found'} stands in the way of a run.`)
      : paint('red', 'a run goes wrong if it reaches one of the errors.');
  const roles = rolesOf(report, cwd).sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  return [
    ...table('Handed to Ansible:', handedOver.map(usageRow)),
    ...table('Missing from runbook:', missing.map(usageRow)),
    ...table(
      'Roles:',
      roles.map(({ verdict, path }) => [verdict, path]),
    ),
    ...table(
      'Manifests not checked:',
      unchecked.map(({ origin, message }) => [origin ? oneLine(placeOf(origin, cwd)) : '', message]),
    ),
    `Examined ${seen.join(', ') || 'no tasks'}. ${manifests}`,
    ...baselineSummary(report),
    `${counted(errors, 'error')}, ${counted(warnings, 'warning')}: ${verdict}`,
  ];
}

function placeFields({ origin }: Problem, cwd: string) {
  if (!origin) return undefined;
  const { file, line, column } = origin;
  return { file: relativePath(file, cwd), line, column };
}

function asJson(report: Report, { cwd }: Display) {
  const problems = report.diagnostics.map((diagnostic) => {
    const { code, message, hint } = diagnostic.problem;
    return { severity: diagnostic.severity, code, message, hint, ...placeFields(diagnostic.problem, cwd) };
  });
  const [errors, warnings] = [countOf(report, 'error'), countOf(report, 'warning')];
  const { examined, handedOver, missing, baseline } = report;
  const unchecked = report.unchecked.map((problem) => ({ reason: problem.message, ...placeFields(problem, cwd) }));
  const roles = rolesOf(report, cwd);
  return { ok: errors === 0, errors, warnings, examined, handedOver, missing, roles, unchecked, baseline, problems };
}
