import type { Module } from '../../../engine/module.ts';
import { k8sCp } from './k8s-cp.ts';
import { k8sExec } from './k8s-exec.ts';
import { k8sLog } from './k8s-log.ts';

export const podModules: readonly Module[] = [k8sCp, k8sExec, k8sLog];
