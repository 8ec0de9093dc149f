import type { Test } from '../contracts.ts';

export const TESTS: ReadonlyMap<string, Test> = new Map();
