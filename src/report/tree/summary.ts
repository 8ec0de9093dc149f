import type { HostRecap, ResultEvent } from '../../engine/events.ts';
import { RECAP_COUNTS, statusOfHost } from '../status.ts';
import { oneLine, type Paint, placeOf } from '../text.ts';
import { duration, icon } from './layout.ts';

interface Run {
  readonly elapsed: number;
  /** Each host's last failure that was not ignored. */
  readonly failures: ReadonlyMap<string, ResultEvent>;
  readonly paint: Paint;
  readonly cwd: string;
}

/** A line a host. One that failed is told where, since that may have scrolled away. */
export function summaryLines(hosts: ReadonlyMap<string, Readonly<HostRecap>>, run: Run): string[] {
  const { paint } = run;
  const width = [...hosts.keys()].reduce((widest, host) => Math.max(widest, host.length), 0);
  const rows = [...hosts].flatMap(([host, recap]) => {
    const status = statusOfHost(recap);
    const counts = RECAP_COUNTS.filter(([name]) => recap[name] > 0 || name === 'changed').map(([name, style]) =>
      paint(recap[name] > 0 ? style : 'dim', `${recap[name]} ${name}`),
    );
    const row = `  ${icon(status === 'failed' ? status : 'ok', paint)} ${oneLine(host).padEnd(width)}  ${counts.join(paint('dim', ' · '))}`;
    const task = status === 'failed' ? run.failures.get(host)?.task : undefined;
    return task ? [row, `    ${oneLine(task.name.trim())}  ${paint('dim', placeOf(task.origin, run.cwd))}`] : row;
  });
  return ['', `${paint('bold', 'Recap')}  ${paint('dim', duration(run.elapsed))}`, ...rows];
}
