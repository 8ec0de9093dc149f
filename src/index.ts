// The library. What is exported here keeps working in every later release.
export { RunbookError } from './data/errors.ts';
export type { Lookup, ModuleContext, ModuleResult } from './engine/module.ts';
export type { ModuleDefinition } from './engine/plugins/javascript.ts';
export { type Connection, type ConnectOptions, connect } from './library/connect.ts';
export { type OperatorOptions, type RunningOperator, startOperator } from './library/operator.ts';
export { type PlayOptions, type PlayResult, play } from './library/play.ts';
export type { PlayEvent } from './report/event-types.ts';
export type { Filter, Test } from './template/api.ts';
