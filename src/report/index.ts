import { jsonReporter } from './json.ts';
import { PlainReporter } from './plain.ts';
import type { Format, Reporter, ReporterOptions } from './reporter.ts';

export type { Format, Reporter, ReporterOptions };

export async function createReporter(format: Format, options: ReporterOptions): Promise<Reporter> {
  if (format === 'tree') {
    const { TreeReporter } = await import('./tree/reporter.ts');
    return new TreeReporter(options);
  }
  return format === 'json' ? jsonReporter(options) : new PlainReporter(options);
}
