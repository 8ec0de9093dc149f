// Values that exist only while a template is evaluated: undefined values, `omit`, lazy dicts and functions.
import { type ErrorDetails, RunbookError } from '../data/errors.ts';
import type { MaybePromise } from '../data/maybe.ts';
import type { Origin } from '../data/origin.ts';
import { type Key, type List, PyObject, type Value } from '../data/value.ts';
import type { Keywords } from './api.ts';

/** The use of an `Undefined`. */
export class UndefinedError extends RunbookError {
  /** The name of the variable or member that does not exist. */
  readonly missing: string | undefined;

  constructor(reason: string, missing: string | undefined, details: ErrorDetails) {
    super('undefined', reason, details);
    this.missing = missing;
  }
}

/** A value that does not exist. It passes through member access and filters, and fails when it is used. */
export class Undefined extends PyObject {
  readonly typeName = 'UndefinedMarker';
  /** For example `'port' is undefined`. */
  readonly reason: string;
  /** Most undefined values never fail, so their place and hint are worked out on demand. */
  locate: (() => Origin) | undefined;
  readonly #name: string | undefined;
  readonly #suggest: (() => string | undefined) | undefined;

  constructor(reason: string, name?: string, suggest?: () => string | undefined) {
    super();
    this.reason = reason;
    this.#name = name;
    this.#suggest = suggest;
  }

  fail(): never {
    throw new UndefinedError(this.reason, this.#name, { origin: this.locate?.(), hint: this.#suggest?.() });
  }

  override toString(): string {
    return this.fail();
  }

  override isTruthy(): boolean {
    return this.fail();
  }

  override compareTo(): number {
    return this.fail();
  }
}

/** An error that is thrown when its value is used, so that a bad member or argument that is never used does no harm. */
export class DeferredError extends Undefined {
  readonly error: RunbookError;

  constructor(error: RunbookError) {
    super(error.message);
    this.error = error;
  }

  override fail(): never {
    throw this.error;
  }
}

class Omit extends PyObject {
  readonly typeName = '_OmitType';

  override toString(): string {
    return '<<Omit>>';
  }

  override toJSON(): never {
    throw new RunbookError('template', '`omit` has no form in JSON');
  }
}

/** The value of `omit`: the key or item that holds it is left out. */
export const OMIT: PyObject = new Omit();

/** A dict whose members are worked out when they are read, such as `hostvars`. */
export abstract class LazyDict extends PyObject {
  readonly typeName = 'dict';

  abstract keys(): readonly Key[];

  has(key: Key): boolean {
    return this.keys().includes(key);
  }

  /** Undefined if there is no such key. */
  abstract get(key: Key): MaybePromise<Value | undefined>;

  /** For a dict whose members have a templar of their own: the same dict, but they stop computing at this signal. */
  until?(signal: AbortSignal): LazyDict;

  override toString(): string {
    return `{${this.keys().join(', ')}}`;
  }

  override isTruthy(): boolean {
    return this.keys().length > 0;
  }
}

/** What an inline `if` without `else` gives when it is false. It is undefined, but prints as nothing and is false. */
export class EmptyUndefined extends Undefined {
  constructor() {
    super('the inline if-expression evaluated to false and no else section was defined');
  }

  override toString(): string {
    return '';
  }

  override isTruthy(): boolean {
    return false;
  }
}

/** Whether using the value in any way is an error. */
export const isStrictUndefined = (value: unknown): value is Undefined =>
  value instanceof Undefined && !(value instanceof EmptyUndefined);

/** Throws if the value is undefined, as the `StrictUndefined` of Jinja does. */
export const requireDefined = (value: Value): Value => (isStrictUndefined(value) ? value.fail() : value);

// Objects that templates can hold but variables cannot: functions, methods, namespaces and the like.

type Invoke = (args: List, keywords: Keywords) => MaybePromise<Value>;

/** Its attributes are exactly those in its table, so nothing of JavaScript shows through. */
export class TemplateObject extends PyObject {
  readonly typeName: string;
  readonly attributes: Map<string, Value>;

  constructor(typeName: string, attributes: Iterable<readonly [string, Value]> = []) {
    super();
    this.typeName = typeName;
    this.attributes = new Map(attributes);
  }

  attribute(name: string): Value | undefined {
    return this.attributes.get(name);
  }

  override toString(): string {
    return `<${this.typeName}>`;
  }

  override toJSON(): never {
    return this.refuseAsData();
  }

  refuseAsData(): never {
    throw new RunbookError('template', `${this} is not a value that a template can give`);
  }
}

export class Callable extends TemplateObject {
  readonly name: string;
  readonly invoke: Invoke;
  /** Otherwise an undefined argument is the result of the call. */
  readonly acceptsUndefined: boolean = false;

  constructor(typeName: 'function' | 'method' | 'Macro' | 'LoopContext', name: string, invoke: Invoke) {
    super(typeName);
    this.name = name;
    this.invoke = invoke;
  }

  override toString(): string {
    return `<${this.typeName} ${this.name}>`;
  }

  override refuseAsData(): never {
    const otherwise = this.typeName === 'method' ? `; to read a key of that name, write \`['${this.name}']\`` : '';
    const hint = `to call it, add \`()\`${otherwise}`;
    throw new RunbookError('template', `${this} is not a value that a template can give`, { hint });
  }
}
