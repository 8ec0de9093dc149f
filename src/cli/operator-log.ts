// The operator's log on standard output, in the formats of zap, which ansible-operator uses.
import { stringifyJson } from '../data/json.ts';
import type { Logger, LogLevel } from '../operator/log.ts';
import { Batch } from '../report/batch.ts';
import { oneLine, printable } from '../report/text.ts';
import { oneOf } from './flags.ts';
import type { OperatorFlags } from './operator-flags.ts';

const LEVELS = ['debug', 'info', 'warn', 'error', 'panic'] as const;

const CLOCKS = {
  rfc3339: () => new Date().toISOString().replace(/\.\d+/, ''),
  rfc3339nano: () => new Date().toISOString(),
  iso8601: () => new Date().toISOString(),
  epoch: () => Date.now() / 1000,
  millis: () => Date.now(),
  nano: () => BigInt(Date.now()) * 1_000_000n,
};

/** A number stands for a depth of debugging. */
function threshold(flag: string, written: string): (level: LogLevel) => boolean {
  const least = LEVELS.indexOf(/^[1-9]\d*$/.test(written) ? 'debug' : oneOf(flag, written.toLowerCase(), LEVELS));
  return (level) => LEVELS.indexOf(level) >= least;
}

export function createLogger(flags: OperatorFlags): { logger: Logger; output: Batch } {
  const isDevelopment = flags['zap-devel'];
  const isShown = threshold('--zap-log-level', flags['zap-log-level'] ?? (isDevelopment ? 'debug' : 'info'));
  const hasStack = threshold('--zap-stacktrace-level', flags['zap-stacktrace-level'] ?? 'error');
  const encoder = flags['zap-encoder'] ?? (isDevelopment ? 'console' : 'json');
  const isJson = oneOf('--zap-encoder', encoder, ['json', 'console']) === 'json';
  const clocks = Object.keys(CLOCKS) as (keyof typeof CLOCKS)[];
  const now = CLOCKS[oneOf('--zap-time-encoding', flags['zap-time-encoding'] ?? 'rfc3339', clocks)];
  const output = new Batch(process.stdout);
  const logger: Logger = ({ level, msg, ...fields }) => {
    if (!isShown(level)) return;
    if (!hasStack(level)) fields.stacktrace = undefined;
    if (isJson) output.line(printable(stringifyJson({ level, ts: now(), msg, ...fields })));
    else output.line([now(), level.toUpperCase(), oneLine(msg), printable(stringifyJson(fields))].join('\t'));
  };
  return { logger, output };
}
