import type { Module } from '../../engine/module.ts';
import { osdkMetric } from './osdk-metric.ts';
import { requeueAfter } from './requeue-after.ts';

/** The modules that speak to the operator that runs them. */
export const operatorModules: readonly Module[] = [requeueAfter, osdkMetric];
