// The state of a template while it runs: its scopes and its output.
import { RunbookError } from '../../data/errors.ts';
import { TextBuilder } from '../../data/limits.ts';
import { attempt, chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import type { Templar, TemplateHost } from '../api.ts';
import { finalize, snapshot } from '../containers.ts';
import { EmptyUndefined, OMIT, requireDefined } from '../markers.ts';
import { checkTextLength, joinText } from '../text.ts';

/** What a template asks of the evaluation that it is part of. */
export interface Context {
  readonly host: TemplateHost;
  /** The templar that filters and lookups get. */
  readonly templar: Templar;
  variable(name: string, mutates: boolean): MaybePromise<Value | undefined>;
  /** Renders an author's string literal as a template. */
  renderEmbedded(text: string, origin: Origin): MaybePromise<Value>;
  /** The first of the files that exists. */
  load(names: readonly string[]): TemplateInstance | undefined;
  /** Runs a macro, a block or another template, within the limit on recursion. */
  descend<T>(step: () => MaybePromise<T>): MaybePromise<T>;
  readonly hasReadData: boolean;
  /** Notes that something other than the playbook's own text went into the result. */
  noteData(): void;
  /** Notes what a condition found at a path, for the report of its failure. */
  noteRead(path: string, value: Value): void;
  /** Notes that, with `jinja2_native` off, this text is not to be read as a list or a mapping. */
  keepAsText(text: string): void;
  /** The value of an output, by the rules of `jinja2_native`. */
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

/** One run of one template. Equal texts share a program, so the file and line are kept here. */
export class TemplateInstance {
  readonly context: Context;
  readonly program: Program;
  readonly text: string;
  readonly #origin: Origin;
  /** The offset of the current operation, which is where an error is reported. */
  at = 0;
  /** The template that this one extends, once it has said so. */
  parent: TemplateInstance | undefined;
  /** This template and those that extend it or that it extends, the most derived first. */
  inheritance: TemplateInstance[] = [this];

  constructor(context: Context, program: Program, text: string, origin: Origin) {
    this.context = context;
    this.program = program;
    this.text = text;
    this.#origin = origin;
  }

  originAt(offset: number): Origin {
    return originWithin(this.#origin, this.text, offset);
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
  readonly instance: TemplateInstance;
  readonly #parent: Frame | undefined;
  /** The outermost scope of the template, which is what its blocks see. */
  readonly top: Frame;
  /** False in a template that was imported without context. */
  readonly seesVariables: boolean;
  locals = new Map<string, Value>();

  constructor(instance: TemplateInstance, parent?: Frame, seesVariables = parent?.seesVariables ?? true) {
    this.instance = instance;
    this.#parent = parent;
    this.top = parent?.instance.inheritance === instance.inheritance ? parent.top : this;
    this.seesVariables = seesVariables;
  }

  child(): Frame {
    return new Frame(this.instance, this);
  }

  /** The same scope, for the template that this one extends. */
  continuedIn(instance: TemplateInstance): Frame {
    const frame = new Frame(instance, this);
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

/** What a template has produced so far. The pieces keep their types, since one piece alone is the result. */
export class Output {
  readonly #pieces: Value[] = [];
  /** What has been added to the last piece, if that is text. */
  #added: TextBuilder | undefined;
  /** Set once the template extends another, after which only its blocks count. */
  discards = false;
  #length = 0;
  #isMixed = false;

  get pieces(): Value[] {
    if (this.#added) this.#pieces.push(`${this.#pieces.pop()}${this.#added}`);
    this.#added = undefined;
    return this.#pieces;
  }

  /** The value of an expression, if that is all that was written. */
  get lone(): Value | undefined {
    return this.#isMixed ? undefined : this.pieces[0];
  }

  /** The template's own text. Only a sketch notes its place. */
  writeText(text: string, _frame: Frame, _at: number): void {
    this.#isMixed = true;
    this.#write(text);
  }

  print(evaluate: Evaluate, frame: Frame, at: number): MaybePromise<void> {
    return chain(evaluate(frame), (value) => {
      frame.instance.at = at;
      this.#write(value);
    });
  }

  /** Runs an included template, which has an output of its own since it may extend another. */
  include(run: (own: Output) => MaybePromise<unknown>): MaybePromise<void> {
    const own = new Output();
    return chain(run(own), () => {
      for (const piece of own.pieces) this.#write(piece);
    });
  }

  #write(value: Value): void {
    if (value === null || this.discards) return;
    this.#length += (typeof value === 'string' && value.length) || 1;
    checkTextLength(this.#length);
    this.#isMixed ||= this.#pieces.length > 0;
    const piece = value instanceof EmptyUndefined ? '' : requireDefined(value);
    if (typeof piece === 'object' || typeof this.#pieces.at(-1) !== 'string') this.pieces.push(snapshot(piece));
    else {
      this.#added ??= new TextBuilder();
      this.#added.add(str(piece));
    }
  }

  text(): MaybePromise<string> {
    let length = 0;
    const print = (value: Value): string => {
      const text = value === OMIT ? '' : str(value);
      length += text.length;
      checkTextLength(length);
      return text;
    };
    return chain(
      mapInOrder(this.pieces, (piece) => chain(finalize(piece, 'print'), print)),
      joinText,
    );
  }

  /** Nothing is null, one piece is itself, and more are text. */
  value(): MaybePromise<Value> {
    return this.pieces.length > 1 ? this.text() : (this.pieces[0] ?? null);
  }
}

/** Runs a body for its value, as a macro or a block `set` does. */
export function capture(body: Execute, frame: Frame): MaybePromise<Value> {
  const { instance } = frame;
  const output = new Output();
  return instance.locating(() => chain(body(frame, output), () => instance.context.join(output)));
}
