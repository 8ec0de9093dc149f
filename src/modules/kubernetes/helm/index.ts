import type { Lookup, Module } from '../../../engine/module.ts';
import { inLedger } from '../ledger.ts';
import { helm } from './helm.ts';
import { helmInfo } from './helm-info.ts';
import { helmRepository } from './helm-repository.ts';
import { helmTemplate } from './helm-template.ts';
import { kustomize } from './kustomize.ts';

export const helmModules: readonly Module[] = [inLedger(helm), helmInfo, helmRepository, helmTemplate];
export const helmLookups: readonly Lookup[] = [kustomize];
