import { jsonReporter } from './json.ts';
import { plainReporter } from './plain.ts';
import type { Format, Reporter, ReporterOptions } from './reporter.ts';

export type { Format, Reporter, ReporterOptions };

export async function createReporter(format: Format, options: ReporterOptions): Promise<Reporter> {
  return format === 'json' ? jsonReporter(options) : plainReporter(options);
}
