// The interface of the template engine: what it needs from its host, what it offers, and how plugins extend it.
import type { Environment, FileSystem } from '../data/files.ts';
import type { MaybePromise } from '../data/maybe.ts';
import type { SourceNode } from '../data/node.ts';
import type { Origin, Source } from '../data/origin.ts';
import type { List, Value } from '../data/value.ts';
import type { Pacer } from '../system/pacer.ts';
import type { Output } from './runtime/frame.ts';

/** A rendered value that was made from the playbook's own text alone, such as an item of a literal loop. */
export class Trusted {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }
}

export const plainOf = (value: Trusted | Value): Value => (value instanceof Trusted ? value.value : value);

/** What a variable's name stands for. A node is rendered when it is read; a bare value is never rendered. */
export type Binding = SourceNode | Trusted | Value;

export interface Variables {
  get(name: string): Binding | undefined;
  keys(): Iterable<string>;
}

export type Reads = Map<string, Value>;

export type Keywords = ReadonlyMap<string, Value>;

/** What a filter or test gets besides its input. */
export interface Call {
  readonly args: List;
  readonly keywords: Keywords;
  readonly templar: Templar;
  /** Runs another filter or test by name, as `map` and `select` do, with the rules for undefined inputs. */
  applyFilter(name: string, input: Value, args: List, keywords: Keywords): MaybePromise<Value>;
  applyTest(name: string, input: Value, args: List, keywords: Keywords): MaybePromise<boolean>;
  /** Turns a `LazyDict` into a dict, at every depth. It is for plugins, whose types are released with it. */
  settle(value: Value): MaybePromise<Value>;
}

export interface Extension<Result> {
  run(input: Value, call: Call): MaybePromise<Result>;
  /** Otherwise an `Undefined` input or argument is the result, and `run` is not called. Members may be `Undefined`. */
  readonly acceptsUndefined?: boolean;
  /** Otherwise every `LazyDict` in the input and the arguments is turned into a dict first. */
  readonly acceptsLazy?: boolean;
}

export type Filter = Extension<Value>;
export type Test = Extension<boolean>;

/** Whether a text among a lookup's terms is the playbook's own, and so may be evaluated as an expression. */
export type IsAuthored = (text: string) => boolean;

export interface TemplateHost {
  readonly variables: Variables;
  /** `jinja2_native`. When it is off, results are text, as they were up to Ansible 2.18. */
  readonly native: boolean;
  /**
   * With `jinja2_native` off, what `to_json` and `string` gave stays text when a later task reads it back.
   * The templates remember it here, so this is one set for a whole run.
   */
  readonly keptAsText?: Set<string> | undefined;
  /** True of a variable that holds a module's result, whose text no filter made. */
  isRegistered?(name: string): boolean;
  /** Relative paths start here. */
  readonly directory: string;
  /** Where `include` and `import` read. The default is the disk. */
  readonly fileSystem?: FileSystem | undefined;
  readonly environment: Environment;
  readonly signal?: AbortSignal | undefined;
  /** Without it, a template keeps the thread for as long as it computes. */
  readonly pacer?: Pacer | undefined;
  /** Plugins. They are asked before the built-in tables. */
  findFilter(name: string): Filter | undefined;
  findTest(name: string): Test | undefined;
  /** Whether the user's Ansible may be asked for what runbook lacks. */
  hasAnsible?(): boolean;
  /** Asked after the built-in tables. Whether Ansible really has it shows only when it is run. */
  findInAnsible?(kind: 'filter' | 'test', name: string): Filter | undefined;
  existsInAnsible?(kind: 'filter' | 'test', name: string): MaybePromise<boolean>;
  /** Runs a lookup. `wantlist` and `errors` are handled by the template engine, and are not in `keywords`. */
  lookup(name: string, terms: List, keywords: Keywords, templar: Templar, isAuthored?: IsAuthored): MaybePromise<List>;
  decrypt(ciphertext: string, origin: Origin): string;
  /** True of text that `decrypt` has given. */
  cameFromVault?(text: string): boolean;
  /** Told what each template gives, since that of a vault's is secret. */
  onRendered?(template: { readonly text: string; readonly origin: Origin }, value: Value): void;
  /** For `runbook check`, which has some templates write to a `Sketch`. */
  outputFor?(template: { readonly origin: Origin; readonly form: string }): Output | undefined;
  /** Tells the run of a value that must not be shown. */
  addSecret(secret: string): void;
  warn(message: string, origin?: Origin): void;
}

/** Whatever a template can repeat passes here: an item of a loop, a call, a filter. */
export const checkpoint = ({ pacer, signal }: TemplateHost): MaybePromise<void> => pacer?.checkpoint(signal);

export interface Syntax {
  readonly variableStart: string;
  readonly variableEnd: string;
  readonly blockStart: string;
  readonly blockEnd: string;
  readonly commentStart: string;
  readonly commentEnd: string;
  readonly trimBlocks: boolean;
  readonly lstripBlocks: boolean;
  readonly newline: string;
}

export interface FileOptions {
  readonly syntax?: Partial<Syntax>;
  /** Folders in which `include`, `import` and `extends` look. */
  readonly searchPath: readonly string[];
  /** With `jinja2_native` off, whether text that spells a list or a mapping becomes one. */
  readonly convertData?: boolean;
}

/** Renders against one set of variables. No result holds an `Undefined` or a `LazyDict`: it throws instead. */
export interface Templar {
  readonly host: TemplateHost;
  /** Renders every string at every depth, and drops members that are `omit`. The whole may be `OMIT`. */
  render(node: SourceNode): MaybePromise<Value>;
  /** The same, as `Trusted` if no data went into any of its strings. */
  renderTracked(node: SourceNode): MaybePromise<Trusted | Value>;
  /** One `when`-style condition. `reads` gets each variable or member that it reads, such as `pods.resources[0]`. */
  isTrue(condition: SourceNode, reads?: Reads): MaybePromise<boolean>;
  /** An expression without braces, as in `debug: var=`. Braces inside follow the rule for conditions. */
  evaluate(expression: SourceNode): MaybePromise<Value>;
  /** A `.j2` file. Null if it renders nothing. */
  renderFile(file: Source, options: FileOptions): MaybePromise<Value>;
  /** The same, always as text. */
  renderFileText(file: Source, options: FileOptions): MaybePromise<string>;
  /** A variable, fully rendered; undefined if there is none of that name. */
  variable(name: string): MaybePromise<Value | undefined>;
  /** A variable with its members left lazy, as the member of a `LazyDict` such as `hostvars`. */
  lazyVariable(name: string): MaybePromise<Value | undefined>;
  /** A templar that sees these variables on top of the others. */
  with(variables: Variables): Templar;
  /** A templar that stops computing at this signal. */
  until(signal: AbortSignal): Templar;
}
