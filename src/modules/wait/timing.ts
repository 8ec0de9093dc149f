import type { Args } from '../generated/wait_for.ts';

export const DEFAULT_TIMEOUT = 300;

/** As in Ansible, `delay` is part of the timeout. */
export const secondsLeft = ({ delay, timeout = DEFAULT_TIMEOUT }: Args): number => Math.max(0, timeout - delay);

/** A `sleep` of 0 must not spin. */
export const longestPause = ({ sleep }: Args): number => Math.max(sleep, 0.05);
