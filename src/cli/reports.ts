// The files that `--report` and `--rbac-out` name.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { toValue } from '../data/plain.ts';
import { dumpYaml } from '../data/yaml/write.ts';
import type { Listener } from '../engine/events.ts';
import type { RunStatus } from '../engine/execute.ts';
import type { KubeObject } from '../kube/types.ts';
import type { FileReport, ReportOptions } from '../report/files/file-report.ts';
import { JunitReport } from '../report/files/junit.ts';
import { MarkdownReport } from '../report/files/markdown.ts';
import { reasonOf } from '../system/errors.ts';

const FORMATS = new Map<string, new (options: ReportOptions) => FileReport>([
  ['.md', MarkdownReport],
  ['.xml', JunitReport],
]);

export function writeOutputFile(path: string, text: string, flag: 'w' | 'a' = 'w'): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag });
  } catch (cause) {
    throw new RunbookError('not-found', `cannot write ${path}: ${reasonOf(cause)}`, { cause });
  }
}

export function manifestsText(manifests: readonly KubeObject[]): string {
  const options = { flowStyle: false, sortKeys: false, explicitStart: true };
  return manifests.map((manifest) => dumpYaml(toValue(manifest), options)).join('');
}

export class Reports {
  readonly #byPath = new Map<string, FileReport>();

  /** Empties the files, so that a bad path stops the run before it starts, and no old report passes for this run's. */
  constructor(paths: readonly string[], options: ReportOptions) {
    for (const path of paths) {
      const Report = FORMATS.get(extname(path).toLowerCase());
      if (!Report) throw new RunbookError('usage', `--report must end in .md or .xml, and \`${path}\` does not`);
      this.#byPath.set(path, new Report(options));
    }
    for (const path of paths) writeOutputFile(path, '');
  }

  readonly onEvent: Listener = (event) => {
    for (const report of this.#byPath.values()) report.onEvent(event);
  };

  write(status: RunStatus): void {
    for (const [path, report] of this.#byPath) writeOutputFile(path, report.text(status));
  }
}
