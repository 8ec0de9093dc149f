// The state of a template while it runs.
import { RunbookError } from '../../data/errors.ts';
import { attempt, type MaybePromise } from '../../data/maybe.ts';
import { Origin } from '../../data/origin.ts';
import type { Value } from '../../data/value.ts';
import type { Templar, TemplateHost } from '../contracts.ts';
import type { Output } from './output.ts';

/** What a template asks of the evaluation that it is part of. */
export interface Context {
  readonly host: TemplateHost;
  /** The templar that filters and lookups get. */
  readonly templar: Templar;
  variable(name: string, drafting: boolean): MaybePromise<Value | undefined>;
  /** Renders an author's string literal as a template. */
  renderEmbedded(text: string, origin: Origin): MaybePromise<Value>;
  /** The first of the files that exists. */
  load(names: readonly string[]): Unit | undefined;
  /** Runs a macro, a block or another template, within the limit on recursion. */
  descend<T>(step: () => MaybePromise<T>): MaybePromise<T>;
  /** Says that something other than an author's text went into the result. */
  noteData(): void;
  /** Says that, with text-valued results, this text is not to be read as a list or a mapping. */
  keepAsText(text: string): void;
  /** What the pieces of an output add up to. */
  join(output: Output): MaybePromise<Value>;
}

export type Evaluate = (frame: Frame) => MaybePromise<Value>;
export type Execute = (frame: Frame, output: Output) => MaybePromise<unknown>;

export interface Block {
  readonly execute: Execute;
  readonly required: boolean;
}

export interface Program {
  readonly execute: Execute;
  readonly blocks: ReadonlyMap<string, Block>;
}

/** The place of an offset in a text, which is a whole file or was read from one at `origin`. */
export const originWithin = (origin: Origin, text: string, offset: number): Origin =>
  origin.source.text === text ? new Origin(origin.source, offset) : origin.within(text, offset);

/** One run of one text. Programs are shared between equal texts, so this is what knows where the text is. */
export class Unit {
  readonly context: Context;
  readonly program: Program;
  readonly #text: string;
  readonly #origin: Origin;
  /** The offset of the operation in hand, which is where an error is reported. */
  at = 0;
  /** The template that this one extends, once it has said so. */
  parent: Unit | undefined;
  /** This template and those that extend it or that it extends, the most derived first. */
  lineage: Unit[] = [this];

  constructor(context: Context, program: Program, text: string, origin: Origin) {
    this.context = context;
    this.program = program;
    this.#text = text;
    this.#origin = origin;
  }

  originAt(offset: number): Origin {
    return originWithin(this.#origin, this.#text, offset);
  }

  /** Gives its place to an error that has none. */
  locate(error: unknown): unknown {
    // The stack or a string has outgrown what the JavaScript engine allows.
    const exhausted = error instanceof RangeError;
    const located = exhausted
      ? new RunbookError('limit', `the template is too large or too deep: ${error.message}`, { cause: error })
      : error;
    if (located instanceof RunbookError) located.origin ??= this.originAt(this.at);
    return located;
  }

  locating<T>(step: () => MaybePromise<T>): MaybePromise<T> {
    return attempt(step, (error) => {
      throw this.locate(error);
    });
  }
}

/** A scope of local names. */
export class Frame {
  readonly unit: Unit;
  readonly #parent: Frame | undefined;
  /** The outermost scope of the template, which is what its blocks see. */
  readonly top: Frame;
  /** False in a template that was imported without context. */
  readonly seesVariables: boolean;
  locals = new Map<string, Value>();

  constructor(unit: Unit, parent?: Frame, seesVariables = parent?.seesVariables ?? true) {
    this.unit = unit;
    this.#parent = parent;
    this.top = parent?.unit.lineage === unit.lineage ? parent.top : this;
    this.seesVariables = seesVariables;
  }

  child(): Frame {
    return new Frame(this.unit, this);
  }

  /** The same scope, for the template that this one extends. */
  continuedIn(unit: Unit): Frame {
    const frame = new Frame(unit, this);
    frame.locals = this.locals;
    return frame;
  }

  local(name: string): Value | undefined {
    const value = this.locals.get(name);
    return value === undefined ? this.#parent?.local(name) : value;
  }

  localNames(): string[] {
    return [...this.locals.keys(), ...(this.#parent?.localNames() ?? [])];
  }
}
