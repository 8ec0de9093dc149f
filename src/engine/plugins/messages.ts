// What runbook and a thread of JavaScript plugins say to each other.
import { isMap, isUint8Array } from 'node:util/types';
import type { MessagePort } from 'node:worker_threads';
import { type ErrorCode, isRunbookError, messageOf, RunbookError } from '../../data/errors.ts';
import { PyObject } from '../../data/value.ts';
import { Undefined } from '../../template/markers.ts';
import { decode, encode, type Wire } from '../python/wire.ts';

export interface JavaScriptFile {
  /** A file of extensions has filters or tests. */
  readonly kind: 'extensions' | 'lookup' | 'module';
  readonly path: string;
}

export interface ThreadData {
  /** To import before any call is taken. */
  readonly files: readonly JavaScriptFile[];
  /** Indexed by `TAKEN`, `ANSWERED` and `HELD_MIB`. */
  readonly shared: Int32Array;
  /** Has the answer to a question, once `ANSWERED` is 1. */
  readonly answers: MessagePort;
}

/** The id of the last call that the thread has begun, or -1 once it may begin no more. */
export const TAKEN = 0;
export const ANSWERED = 1;
/** The thread's heap and buffers. */
export const HELD_MIB = 2;

/** How often a thread is looked at while it has calls. */
export const WATCH_MS = 20;

/** The parts of a context that are plain data, and those that a plugin calls. */
export const CONTEXT_FIELDS = ['directory', 'environment', 'searchPath', 'host', 'checkMode', 'diffMode'] as const;
export const CONTEXT_METHODS = ['findFile', 'readFile', 'addSecret', 'warn', 'progress'] as const;
/** What a filter or a test may call. */
export const FILTER_METHODS = ['applyFilter', 'applyTest', 'settle'] as const;

export interface PluginCall {
  readonly file: JavaScriptFile;
  /** Without it, the call gives the names and settings of what the file exports. */
  readonly name?: string;
  readonly args?: readonly unknown[];
}

export interface Question {
  readonly method: (typeof CONTEXT_METHODS | typeof FILTER_METHODS)[number] | 'variable';
  readonly args: unknown[];
}

export type CallResult =
  | { readonly value: unknown }
  | { readonly message: string; readonly code: ErrorCode | undefined; readonly hint: string | undefined };

export type ToThread =
  | ({ readonly type: 'call'; readonly id: number; readonly context: object | undefined } & PluginCall)
  | { readonly type: 'cancel'; readonly id: number }
  /** For a question that had no answer at once. */
  | { readonly type: 'answer'; readonly question: number; readonly result: CallResult };

export type FromThread =
  | { readonly type: 'ready'; readonly linuxId: number | undefined }
  | { readonly type: 'done'; readonly id: number; readonly result: CallResult }
  | ({ readonly type: 'question'; readonly id: number; readonly question: number } & Question);

export const success = (value: unknown): CallResult => ({ value: pack(value) });

export const failure = (error: unknown): CallResult =>
  isRunbookError(error)
    ? { message: error.message, code: error.code, hint: error.hint }
    : { message: messageOf(error), code: undefined, hint: undefined };

export function valueOrThrow(result: CallResult): unknown {
  if ('value' in result) return unpack(result.value);
  throw result.code ? new RunbookError(result.code, result.message, result) : new Error(result.message);
}

/** A message loses the classes of its objects, so each object is wrapped in one that says what it was. */
type Wrapped = { readonly undefined: string } | { readonly wire: Wire } | { readonly entries: unknown };

function mapMembers(thing: unknown, convert: (member: unknown) => unknown, other: (object: object) => unknown) {
  if (typeof thing !== 'object' || thing === null) return thing;
  if (isUint8Array(thing)) return Buffer.from(thing);
  if (Array.isArray(thing)) return thing.map(convert);
  return isMap(thing) ? new Map(Array.from(thing, ([key, member]) => [key, convert(member)])) : other(thing);
}

export const pack = (thing: unknown): unknown =>
  mapMembers(thing, pack, (object): Wrapped => {
    if (object instanceof Undefined) return { undefined: object.reason };
    return object instanceof PyObject ? { wire: encode(object) } : { entries: pack(Object.entries(object)) };
  });

export const unpack = (thing: unknown): unknown =>
  mapMembers(thing, unpack, (object) => {
    const wrapped = object as Wrapped;
    if ('undefined' in wrapped) return new Undefined(wrapped.undefined);
    return 'wire' in wrapped ? decode(wrapped.wire) : Object.fromEntries(unpack(wrapped.entries) as []);
  });
