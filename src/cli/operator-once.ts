// `runbook operator --once`
import { RunbookError } from '../data/errors.ts';
import type { RunEvent } from '../engine/events.ts';
import { EXIT_CODES } from '../engine/execute.ts';
import { reconcileOnce } from '../operator/once.ts';
import type { Setup } from '../operator/operator.ts';
import type { Transcripts } from '../operator/reconcile/reconcile.ts';
import { reporterFor } from './play.ts';
import type { PlayFlags } from './play-flags.ts';
import { cancelOnSignal } from './terminal.ts';

export async function runOnce(setup: Setup, object: string, namespace: string | undefined, flags: PlayFlags) {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(object) ?? [];
  if (!kind || !name) throw new RunbookError('usage', `--once must be KIND/NAME, not \`${object}\``);
  const { config } = setup.project;
  const reporter = await reporterFor(flags, { ...config, verbosity: setup.runOptions.verbosity ?? config.verbosity });
  let hasShownFailure = false;
  const onEvent = (event: RunEvent): void => {
    hasShownFailure ||= event.type === 'error' || (event.type === 'recap' && [...event.hosts.values()].some(hasFailed));
    reporter.onEvent(event);
  };
  const transcripts: Transcripts = { open: () => ({ onEvent, close: async () => {} }), discard: async () => {} };
  const single = { kind, name, namespace, signal: cancelOnSignal(), onFinding: onEvent };
  try {
    const outcome = await reconcileOnce({ ...setup, transcripts }, single).finally(() => reporter.close());
    const { result, failure = '', nextMs = 0 } = outcome;
    if (result === 'failed' && !hasShownFailure) throw new RunbookError('failed', failure);
    if (result === 'requeued') process.stderr.write(`The role asks to run again in ${nextMs / 1000} s.\n`);
    if (result === 'skipped') process.stderr.write(`${object} is being deleted, and has no finalizer to run.\n`);
    return EXIT_CODES[result === 'failed' || result === 'cancelled' ? result : 'ok'];
  } catch (error) {
    // The reporter has listed the faults that kept the run from starting.
    if (hasShownFailure && error instanceof RunbookError) return EXIT_CODES.invalid;
    throw error;
  }
}

const hasFailed = ({ failed }: { readonly failed: number }): boolean => failed > 0;
