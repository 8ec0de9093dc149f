// Values that exist only while a template is evaluated.
import { RunbookError } from '../data/errors.ts';
import type { MaybePromise } from '../data/maybe.ts';
import { type Key, PyObject, type Value } from '../data/value.ts';

/** Stands where a value could not be had. It travels through lookups of members and filters, and fails when used. */
export class Undefined extends PyObject {
  readonly typeName = 'UndefinedMarker';
  /** For example `'port' is undefined`. */
  readonly reason: string;

  constructor(reason: string) {
    super();
    this.reason = reason;
  }

  fail(): never {
    throw new RunbookError('undefined', this.reason);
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

class Omit extends PyObject {
  readonly typeName = '_OmitType';

  override toString(): string {
    return '<<Omit>>';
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
