// Output for GitHub Actions: the plain format, with an annotation at the place of each problem.

import type { Problem, Severity } from '../data/errors.ts';
import { FailureCollector } from './failures.ts';
import { PlainReporter } from './plain.ts';
import type { Output, Reporter, ReporterOptions } from './reporter.ts';
import { printable, relativePath } from './text.ts';

/** A workflow command ends at a line's end, and a property at `:` or `,`. */
export function annotation(
  { message, hint, origin }: Problem,
  severity: Severity,
  cwd: string,
  title?: string,
): string {
  const file = origin && relativePath(origin.file, cwd);
  const properties = Object.entries({ file, line: origin?.line, col: origin?.column, title })
    .flatMap(([name, value]) => (value ? `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}` : []))
    .join(',');
  const text = [message, ...(hint ? [`hint: ${hint}`] : [])].join('\n').replace(/[%\r\n]/g, encodeURIComponent);
  return printable(`::${severity}${properties && ` ${properties}`}::${text}`);
}

/** The runner obeys `::` at the start of a line, and `##[` anywhere. In other text, these are spelled out as controls are. */
export const withoutCommands = (text: string): string =>
  text.replace(/^([^\S\n]*):(?=:)/gm, '$1\\u003a').replaceAll('##[', '#\\u0023[');

export function githubReporter(options: ReporterOptions): Reporter {
  const { stdout, stderr, cwd } = options;
  const harmless = (output: Output): Output => ({ write: (text) => output.write(withoutCommands(text)) });
  const plain = new PlainReporter({ ...options, stdout: harmless(stdout), stderr: harmless(stderr) });
  const collector = new FailureCollector();
  function annotate(problem: Problem, severity: Severity, title?: string): void {
    plain.flush();
    stdout.write(`${annotation(problem, severity, cwd, title)}\n`);
  }
  return {
    onEvent(event) {
      plain.onEvent(event);
      if (event.type === 'warning' || event.type === 'error') annotate(event.problem, event.type);
      const ended = collector.add(event);
      if (!ended || ended.event.ignored) return;
      const { task, host, rescued } = ended.event;
      for (const failure of ended.failures) annotate(failure, rescued ? 'warning' : 'error', `${task.name} (${host})`);
    },
    suspend: (work) => plain.suspend(work),
    close: () => plain.close(),
  };
}
