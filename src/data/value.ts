/**
 * The one value type of playbooks, with Python's distinctions kept: key order, `1.0`, big integers.
 * Values are shared by reference and never changed.
 */
export type Value = null | boolean | number | bigint | string | List | Dict | PyObject;
export type List = readonly Value[];
export type Dict = ReadonlyMap<Key, Value>;
export type Key = null | boolean | number | bigint | string;

/** A Python value that JavaScript has no counterpart for, such as a date. */
export abstract class PyObject {
  /** What `type(value).__name__` gives. */
  abstract readonly typeName: string;

  /** What `str(value)` gives. */
  abstract toString(): string;

  repr(): string {
    return this.toString();
  }

  /** The form that JSON gets. */
  toJSON(): string | number {
    return this.toString();
  }

  isTruthy(): boolean {
    return true;
  }

  /** Negative, zero or positive; undefined if the two have no order. */
  compareTo(other: Value): number | undefined {
    return other === this ? 0 : undefined;
  }
}

/** A float with no fraction. A bare whole `number` is an int, and any other `number` is a float. */
export class WholeFloat extends PyObject {
  readonly typeName = 'float';
  readonly value: number;

  constructor(value: number) {
    super();
    this.value = value;
  }

  override toString(): string {
    return floatText(this.value);
  }

  override toJSON(): number {
    return this.value;
  }

  override isTruthy(): boolean {
    return this.value !== 0;
  }
}

export const float = (value: number): number | WholeFloat => (Number.isInteger(value) ? new WholeFloat(value) : value);

/** An int is a `bigint` only when a `number` would round it. */
export const int = (value: bigint): number | bigint => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

export const isList = (value: unknown): value is List => Array.isArray(value);
export const isDict = (value: unknown): value is Dict => value instanceof Map;
export const isInt = (value: unknown): value is number | bigint => Number.isInteger(value) || typeof value === 'bigint';
export const isFloat = (value: unknown): value is number | WholeFloat =>
  value instanceof WholeFloat || (typeof value === 'number' && !Number.isInteger(value));

/** The magnitude of an int, a float or a bool; undefined for anything else. */
export function numberOf(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return Number(value);
  return value instanceof WholeFloat ? value.value : undefined;
}

/** A float as Python prints it. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
