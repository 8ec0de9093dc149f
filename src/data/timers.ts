/** Node fires a timer at once if it is longer than this, which is some 24 days. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
