// The types of the public events. Later releases may add types and fields, and change or remove none.
import type { ErrorCode } from '../data/errors.ts';
import type { Json, JsonObject } from '../data/plain.ts';
import type { HostRecap, Status } from '../engine/events.ts';

type EventOrigin = { file: string; line: number; column: number };
export type EventProblem = { code: ErrorCode; message: string; origin?: EventOrigin; hint?: string };
export type EventTask = { id: number; name: string; action: string };

export type EventChange = {
  action: 'created' | 'changed' | 'deleted';
  cluster: string;
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  checkMode?: true;
  rehearsal?: true;
  diff?: Json;
};

export type EventOutcome = {
  task: EventTask;
  host: string;
  delegate?: string;
  status: Status;
  unreachable?: true;
  handedOver?: string;
  result: JsonObject;
  diff?: Json;
  changes?: EventChange[];
  problem?: EventProblem;
  reads?: Record<string, string>;
};

export type PlayEvent =
  | { type: 'play'; name: string }
  | { type: 'no-hosts'; reason: 'none-matched' | 'none-left' }
  | { type: 'task'; task: EventTask; handler: boolean; origin: EventOrigin }
  | { type: 'progress'; task: EventTask; host: string; message: string }
  | { type: 'retry'; task: EventTask; host: string; retriesLeft: number }
  | ({ type: 'item'; label: Json; index: number; total: number } & EventOutcome)
  | ({ type: 'result'; ignored: boolean } & EventOutcome)
  | { type: 'included'; target: string; hosts: string[] }
  | { type: 'warning' | 'error'; problem: EventProblem }
  | { type: 'recap'; hosts: Record<string, Record<keyof HostRecap, number>> };
