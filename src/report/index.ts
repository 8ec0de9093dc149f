import type { Problem } from '../data/errors.ts';
import { githubReporter } from './github.ts';
import { jsonReporter } from './json.ts';
import { PlainReporter } from './plain.ts';
import type { Format, Reporter, ReporterOptions } from './reporter.ts';
import { isDebug, isDisplayed } from './result.ts';

export type { Format, Reporter, ReporterOptions };

/** People who print a token in order to copy it are told once how to see it. */
function withSecretsHint(reporter: Reporter, options: ReporterOptions): Reporter {
  const problem: Problem = { code: 'usage', message: 'a secret was masked', hint: 'to see it, pass `--show-secrets`' };
  let hasHinted = false;
  return {
    onEvent(event) {
      reporter.onEvent(event);
      if (hasHinted || (event.type !== 'item' && event.type !== 'result')) return;
      hasHinted = event.hidesSecret === true && isDebug(event.task) && isDisplayed(event, options);
      if (hasHinted) reporter.onEvent({ type: 'warning', problem });
    },
    suspend: (work) => reporter.suspend(work),
    close: () => reporter.close(),
  };
}

export async function createReporter(format: Format, options: ReporterOptions): Promise<Reporter> {
  if (format === 'tree') {
    const { TreeReporter } = await import('./tree/reporter.ts');
    return withSecretsHint(new TreeReporter(options), options);
  }
  if (format === 'github') return withSecretsHint(githubReporter(options), options);
  return format === 'json' ? jsonReporter(options) : withSecretsHint(new PlainReporter(options), options);
}
