// `runbook/resources`. Every name here is a promise: docs/resources.md describes each.
import './callers.ts';

export { RunbookError } from '../data/errors.ts';
export { ApiError } from '../kube/api-error.ts';
export type { KubeClient, KubeObject } from '../kube/types.ts';
export type { KindDefinition, Readiness } from './declaring/kind.ts';
export { type Parameter, param, type ValuesOf } from './declaring/parameters.ts';
export { useSandbox } from './environment.ts';
export { InvalidResourceError, ResourceFailedError, TeardownError, WaitTimeoutError } from './errors.ts';
export * from './kinds/index.ts';
export { ResourceEditor } from './lifecycle/editor.ts';
export { ResourceGroup } from './lifecycle/group.ts';
export {
  type DeployOptions,
  defineKind,
  type KindClass,
  type KindOptions,
  Resource,
  type Strict,
  type StrictPatch,
} from './resource.ts';
export type { WaitOptions } from './waiting/wait.ts';
