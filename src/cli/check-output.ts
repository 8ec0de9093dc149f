// What `runbook check` found, for people, for programs and for GitHub Actions.
import { isAbsolute, relative } from 'node:path';
import type { CheckReport } from '../check/check.ts';
import type { Diagnostic } from '../check/diagnostics.ts';
import type { Severity } from '../data/errors.ts';
import { formatProblem } from '../report/problem.ts';
import { oneLine, painter, printable } from '../report/text.ts';

export const CHECK_FORMATS = ['text', 'json', 'github'] as const;

interface Look {
  readonly cwd: string;
  readonly color: boolean;
}

export function formatCheck(report: CheckReport, format: (typeof CHECK_FORMATS)[number], look: Look): string {
  if (format === 'json') return `${printable(JSON.stringify(asJson(report, look), null, 2))}\n`;
  const findings = report.diagnostics.map((each) =>
    format === 'github' ? annotation(each, look) : `${formatProblem(each.problem, each.severity, look)}\n`,
  );
  return `${[...findings, ...summary(report, look)].join('\n')}\n`;
}

const countOf = ({ diagnostics }: CheckReport, wanted: Severity): number =>
  diagnostics.filter(({ severity }) => severity === wanted).length;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function summary(report: CheckReport, { color }: Look): string[] {
  const { missing, examined } = report;
  const [errors, warnings] = [countOf(report, 'error'), countOf(report, 'warning')];
  const paint = painter(color);
  const parts = { playbook: examined.playbooks, role: examined.roles, task: examined.tasks };
  const seen = Object.entries(parts).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  const manifests =
    examined.manifests === undefined
      ? "Add --cluster or --sandbox to check manifests against a server's schemas."
      : `Checked ${counted(examined.manifests, 'manifest')} against the server's schemas.`;
  const verdict =
    errors === 0
      ? paint('green', 'nothing found stands in the way of a run.')
      : paint('red', 'a run goes wrong if it reaches one of the errors.');
  const width = Math.max(...missing.map(({ kind }) => kind.length));
  const lacks = missing.map(
    ({ kind, name, uses }) => `  ${kind.padEnd(width)}  ${oneLine(name)} (${counted(uses, 'use')})`,
  );
  return [
    ...(lacks.length > 0 ? ['Missing from runbook:', ...lacks, ''] : []),
    `Examined ${seen.join(', ') || 'no tasks'}. ${manifests}`,
    `${counted(errors, 'error')}, ${counted(warnings, 'warning')}: ${verdict}`,
  ];
}

function placeOf({ problem: { origin } }: Diagnostic, cwd: string) {
  if (!origin) return undefined;
  const { file, line, column } = origin;
  return { file: isAbsolute(file) ? relative(cwd, file) || '.' : file, line, column };
}

function asJson(report: CheckReport, { cwd }: Look) {
  const problems = report.diagnostics.map((diagnostic) => {
    const { code, message, hint } = diagnostic.problem;
    return { severity: diagnostic.severity, code, message, hint, ...placeOf(diagnostic, cwd) };
  });
  const [errors, warnings] = [countOf(report, 'error'), countOf(report, 'warning')];
  return { ok: errors === 0, errors, warnings, examined: report.examined, missing: report.missing, problems };
}

/** A workflow command ends at a line's end, and a property at `:` or `,`. */
function annotation(diagnostic: Diagnostic, { cwd }: Look): string {
  const { message, hint } = diagnostic.problem;
  const place = placeOf(diagnostic, cwd);
  const file = place?.file.replace(/[%\r\n:,]/g, encodeURIComponent);
  const text = [message, ...(hint ? [`hint: ${hint}`] : [])].join('\n').replace(/[%\r\n]/g, encodeURIComponent);
  return printable(
    `::${diagnostic.severity}${place ? ` file=${file},line=${place.line},col=${place.column}` : ''}::${text}`,
  );
}
