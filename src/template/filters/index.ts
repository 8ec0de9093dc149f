import type { Filter } from '../contracts.ts';

export const FILTERS: ReadonlyMap<string, Filter> = new Map();
