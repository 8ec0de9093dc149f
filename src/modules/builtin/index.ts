import type { Lookup, Module } from '../../engine/module.ts';

export const builtinModules: readonly Module[] = [];
export const builtinLookups: readonly Lookup[] = [];
