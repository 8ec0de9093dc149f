// Values that exist only while a template is evaluated.
import { RunbookError } from '../data/errors.ts';
import type { MaybePromise } from '../data/maybe.ts';
import type { Origin } from '../data/origin.ts';
import { type Key, PyObject, type Value } from '../data/value.ts';

/** A value that does not exist. It passes through member access and filters, and fails when it is used. */
export class Undefined extends PyObject {
  readonly typeName = 'UndefinedMarker';
  /** For example `'port' is undefined`. */
  readonly reason: string;
  /** Most undefined values never fail, so their place and hint are worked out on demand. */
  locate: (() => Origin) | undefined;
  readonly #suggest: (() => string | undefined) | undefined;

  constructor(reason: string, suggest?: () => string | undefined) {
    super();
    this.reason = reason;
    this.#suggest = suggest;
  }

  fail(): never {
    throw new RunbookError('undefined', this.reason, { origin: this.locate?.(), hint: this.#suggest?.() });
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

  /** Undefined if there is no such key. */
  abstract get(key: Key): MaybePromise<Value | undefined>;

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
