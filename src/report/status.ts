import type { HostRecap, Status } from '../engine/events.ts';
import type { Style } from './text.ts';

export const STATUS_STYLES: Readonly<Record<Status, Style>> = {
  ok: 'green',
  changed: 'yellow',
  skipped: 'cyan',
  failed: 'red',
};

export const RECAP_COUNTS: readonly (readonly [keyof HostRecap, Style])[] = [
  ['ok', 'green'],
  ['changed', 'yellow'],
  ['unreachable', 'red'],
  ['failed', 'red'],
  ['skipped', 'cyan'],
  ['rescued', 'green'],
  ['ignored', 'magenta'],
];

export const statusOfHost = ({ failed, unreachable, changed }: Readonly<HostRecap>): Status =>
  failed + unreachable > 0 ? 'failed' : changed > 0 ? 'changed' : 'ok';
