import type { Lookup, Module } from '../../../engine/module.ts';

export const helmModules: readonly Module[] = [];
export const helmLookups: readonly Lookup[] = [];
