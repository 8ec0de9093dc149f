// The JSON Schema dialect of `schemas/`, after shared option sets have been merged in.
import type { ErrorObject } from 'ajv';
import type { Json } from '../data/plain.ts';

export type OptionType = 'string' | 'boolean' | 'integer' | 'number' | 'array' | 'object';

/**
 * The declared type decides how an argument is coerced, and what the module receives:
 * an `object` with `properties` is a plain object, one without is a `Dict`, and no type at all is any `Value`.
 * With a list of types, an argument that already has one of them stays as it is, and any other becomes the first.
 */
export interface OptionSchema {
  readonly description?: string;
  readonly type?: OptionType | readonly OptionType[];
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly items?: OptionSchema;
  readonly properties?: Readonly<Record<string, OptionSchema>>;
  readonly required?: readonly string[];
  /** With `properties`: other keys are refused, unless this is set. Those then arrive as values. */
  readonly additionalProperties?: boolean | OptionSchema;
  readonly 'x-aliases'?: readonly string[];
  /** Groups of options of which at most one may be given. */
  readonly 'x-exclusive'?: readonly (readonly string[])[];
  /** Groups of options of which at least one must be given. */
  readonly 'x-one-required'?: readonly (readonly string[])[];
  /** Ansible's options that we refuse by name, each with the reason. */
  readonly 'x-unsupported'?: Readonly<Record<string, string>>;
  /** `~` and `$NAME` are expanded. */
  readonly 'x-path'?: boolean;
  /** A credential: it is masked in all output. */
  readonly 'x-secret'?: boolean;
  /** Values within it are masked if they lie under one of these keys or, with `true`, under any that names a credential. */
  readonly 'x-secret-keys'?: true | readonly string[];
  /** Null reaches the module, where any other option that is null counts as not given. */
  readonly 'x-nullable'?: boolean;
  /** Null and empty text reach the module as empty text, or as a list of that, so that it can refuse them. */
  readonly 'x-keeps-blank'?: boolean;
  /** The module gets the `SourceNode` as written, and evaluates it itself. */
  readonly 'x-unrendered'?: boolean;
}

interface Validator {
  (data: unknown): boolean;
  errors?: readonly ErrorObject[] | null;
}

/** A schema and its ajv validator. `Args` is what arguments look like once they have passed it. */
export interface CompiledSchema<Args = unknown> {
  readonly definition: OptionSchema;
  readonly validate: Validator;
  /** Never set: it only carries the type. */
  readonly args?: Args;
}
