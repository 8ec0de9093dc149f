import type { Module } from '../../../engine/module.ts';
import { assert } from './assert.ts';
import { asyncStatus } from './async-status.ts';
import { debug } from './debug.ts';
import { gatherFacts, setFact, setup } from './facts.ts';
import { fail } from './fail.ts';
import { addHost, groupBy } from './hosts.ts';
import { includeVars } from './include-vars.ts';
import { validateArgumentSpec } from './validate-argument-spec.ts';

export const controlModules: readonly Module[] = [
  addHost,
  assert,
  asyncStatus,
  debug,
  fail,
  gatherFacts,
  groupBy,
  includeVars,
  setFact,
  setup,
  validateArgumentSpec,
];
