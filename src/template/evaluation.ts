// One evaluation of one template: its variables, the files that it loads, and the checks on recursion.

import { join } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { DISK, decodeSource } from '../data/files.ts';
import { LIMITS } from '../data/limits.ts';
import { parseLiteral } from '../data/literal.ts';
import { attempt, chain, type MaybePromise } from '../data/maybe.ts';
import { isNode, ScalarNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import type { Value } from '../data/value.ts';
import { isDict, isList, numberOf } from '../data/value.ts';
import { checkpoint, plainOf, type Reads, type Templar, type TemplateHost, Trusted, type Variables } from './api.ts';
import { compile, isExpression, type ParseOptions, type Template } from './compile.ts';
import { deferErrors, finalize, mutableCopy } from './containers.ts';
import { LazyDict, OMIT } from './markers.ts';
import { resolveNode } from './nodes.ts';
import { runTemplate } from './runtime/composition.ts';
import { findExtension } from './runtime/extensions.ts';
import { type Context, Frame, Output, originWithin, TemplateInstance } from './runtime/frame.ts';
import { DEFAULT_DIALECT, hasQuotedFlag, readHeader } from './syntax/dialect.ts';
import { TemplateSyntaxError } from './syntax/tokens.ts';

/** What all the evaluations behind one result share. */
export class Session {
  /** Whether anything but the playbook's own text has been read. If so, the result is never treated as code. */
  readData = false;
  /** How often a variable has referred to itself. The error is deferred, since the value may never be used. */
  cycles = 0;
}

/** A compiled template, with where it was written and how its result is wanted. */
export interface RenderRequest extends ParseOptions {
  readonly text: string;
  readonly origin: Origin;
  readonly template: Template | TemplateSyntaxError;
  /** Where `include` looks; by default, in the host's directory. */
  readonly searchPath?: readonly string[];
  /** Whether the result is always text, or keeps its type; by default, `jinja2_native` decides. */
  readonly result?: 'text' | 'typed' | undefined;
}

export const requestOf = (text: string, origin: Origin, options: ParseOptions): RenderRequest => ({
  text,
  origin,
  template: compile(text, options),
  ...options,
});

/** Who asks for an evaluation, and on which host. */
export interface Invocation {
  readonly host: TemplateHost;
  readonly session: Session;
  /** The evaluation that asked for this one. */
  readonly caller: Evaluation | undefined;
  readonly reads?: Reads;
  templarFor(evaluation: Evaluation): Templar;
}

const trailingNewlines = (text: string): number => {
  let start = text.length;
  while (text[start - 1] === '\n') start -= 1;
  return text.length - start;
};

/** Without a limit, a dict whose members all refer to the dict itself would take exponential time to fail. */
const MAX_CYCLES = 20_000;

export class Evaluation implements Context {
  readonly host: TemplateHost;
  readonly invocation: Invocation;
  readonly #request: RenderRequest;
  readonly #variables = new Map<string, Value>();
  /** With `jinja2_native` off, the text that is not to be converted. */
  readonly #keptAsText: Set<string> | undefined;
  /** With `jinja2_native` off, the values that earlier tasks left behind and this result has read. */
  readonly #stored: Value[] | undefined;
  #depth: number;
  #running = true;
  #templar: Templar | undefined;

  constructor(invocation: Invocation, request: RenderRequest) {
    this.host = invocation.host;
    this.invocation = invocation;
    this.#request = request;
    if (!this.host.native) {
      this.#keptAsText = invocation.caller ? invocation.caller.#keptAsText : new Set();
      this.#stored = invocation.caller ? invocation.caller.#stored : [];
    }
    this.#depth = invocation.caller ? invocation.caller.#depth : 0;
  }

  get templar(): Templar {
    this.#templar ??= this.invocation.templarFor(this);
    return this.#templar;
  }

  /** The result. Unless `finalized`, it may hold markers. */
  run(finalized: boolean): MaybePromise<Value> {
    const instance = this.#instantiate(this.#request);
    const render = () => {
      this.#refuseCycle();
      return this.descend(() => this.#render(instance));
    };
    const result = instance.locating(() => chain(render(), (value) => (finalized ? finalize(value) : value)));
    return chain(result, (value) => {
      this.#running = false;
      this.host.onRendered?.(this.#request, value);
      return value;
    });
  }

  #render(instance: TemplateInstance): MaybePromise<Value> {
    const output = this.host.outputFor?.(this.#request) ?? new Output();
    const result = chain(runTemplate(new Frame(instance), output), () => this.#resultOf(output));
    return chain(result, (value) => (typeof value === 'string' ? this.#withTrailingNewlines(value) : value));
  }

  #resultOf(output: Output): MaybePromise<Value> {
    const { text, form, result } = this.#request;
    if (result === 'text') return output.text();
    if (result === 'typed' || isExpression(form) || this.host.native) return output.value();
    const lone = loneScalar(text, this.host.variables);
    return lone === undefined ? this.join(output) : lone;
  }

  /** Jinja drops a template's last newline, and `trim_blocks` may drop more. Ansible puts them back. */
  #withTrailingNewlines(result: string): string {
    const { text, dialect = DEFAULT_DIALECT } = this.#request;
    const lost = trailingNewlines(text) && trailingNewlines(text) - trailingNewlines(result);
    return lost > 0 ? result + dialect.newline.repeat(lost) : result;
  }

  #refuseCycle(): void {
    for (let outer = this.invocation.caller; outer; outer = outer.invocation.caller) {
      if (outer.#request === this.#request && outer.#running && outer.host.variables === this.host.variables) {
        const hint =
          'a variable cannot be defined in terms of itself, even to override it; give one of them another name';
        const code = this.invocation.session.cycles++ < MAX_CYCLES ? 'template' : 'limit';
        throw new RunbookError(code, 'Recursive loop detected in template', { hint });
      }
    }
  }

  #instantiate({ template, text, origin, form }: RenderRequest): TemplateInstance {
    // Older roles have quoted flags in their template files, so those always work.
    if (form === 'inline' && this.host.native && hasQuotedFlag(text))
      throw new RunbookError('template-syntax', 'a flag in a `#jinja2:` line must be True or False', { origin });
    if (template instanceof TemplateSyntaxError) {
      const place = originWithin(origin, text, template.offset);
      throw new RunbookError(template.code, template.message, { origin: place, hint: template.hint });
    }
    const instance = new TemplateInstance(this, template, text, origin);
    for (const { kind, name, offset } of template.needs) {
      instance.at = offset;
      void instance.locating(() => findExtension(this.host, kind, name));
    }
    return instance;
  }

  variable(name: string, mutates: boolean): MaybePromise<Value | undefined> {
    const known = this.#variables.get(name);
    if (known !== undefined) return known;
    return chain(readVariable({ ...this.invocation, caller: this }, name), (value) =>
      value === undefined ? undefined : this.#variables.set(name, mutates ? mutableCopy(value) : value).get(name),
    );
  }

  renderEmbedded(text: string, origin: Origin): MaybePromise<Value> {
    const result = !this.host.native && this.#request.form === 'condition' ? 'text' : undefined;
    const request: RenderRequest = { ...requestOf(text, origin, { form: 'inline' }), result };
    return deferErrors(() => new Evaluation({ ...this.invocation, caller: this }, request).run(false));
  }

  load(names: readonly string[]): TemplateInstance | undefined {
    const { text, dialect: base = DEFAULT_DIALECT, searchPath = [this.host.directory] } = this.#request;
    const { fileSystem = DISK } = this.host;
    const allowed = names.filter((name) => !name.split('/').includes('..'));
    const path = allowed
      .flatMap((name) => searchPath.map((folder) => join(folder, name)))
      .find((each) => fileSystem.isFile(each));
    if (path === undefined) return undefined;
    this.noteData();
    const source = decodeSource(path, fileSystem.readBytes(path));
    const { dialect } = readHeader(text, base);
    return this.#instantiate(requestOf(source.text, new Origin(source), { form: 'loaded', dialect }));
  }

  descend<T>(step: () => MaybePromise<T>): MaybePromise<T> {
    if (this.#depth >= LIMITS.templateDepth) {
      const problem = `templates, macros and variables call one another more than ${LIMITS.templateDepth} deep`;
      throw new RunbookError('limit', `Recursive loop detected in template: ${problem}`);
    }
    this.#depth += 1;
    const leave = (error: unknown): never => {
      this.#depth -= 1;
      throw error;
    };
    const paced = () => chain(checkpoint(this.host), step);
    return chain(attempt(paced, leave), (result) => {
      this.#depth -= 1;
      return result;
    });
  }

  get hasReadData(): boolean {
    return this.invocation.session.readData;
  }

  noteRead(path: string, value: Value): void {
    this.invocation.reads?.set(path, value);
  }

  noteData(): void {
    this.invocation.session.readData = true;
  }

  keepAsText(text: string): void {
    this.#keptAsText?.add(text);
    if (mayBeCollection(text)) this.host.keptAsText?.add(text);
  }

  join(output: Output): MaybePromise<Value> {
    if (this.host.native) return output.value();
    return nonNativeValue(output, (text) => this.#staysText(text));
  }

  noteStored(name: string, value: Value): void {
    if (this.#stored && !this.host.isRegistered?.(name)) this.#stored.push(value);
  }

  /** Text has no mark of its own, so what an earlier task's filter made is known by its content and by how it came here. */
  #staysText(text: string): boolean {
    if (this.#keptAsText?.has(text)) return true;
    return this.host.keptAsText?.has(text) === true && mayHold(this.#stored ?? [], text);
  }
}

/** A variable, whose members may be lazy, and whose errors wait until it is used. */
export function readVariable(invocation: Invocation, name: string): MaybePromise<Value | undefined> {
  const binding = invocation.host.variables.get(name);
  if (isNode(binding)) return resolveNode(invocation, binding);
  if (binding !== undefined) invocation.caller?.noteStored(name, plainOf(binding));
  if (binding instanceof Trusted) return binding.value;
  if (typeof binding === 'string' || (typeof binding === 'object' && binding !== null))
    invocation.session.readData = true;
  const { signal } = invocation.host;
  return binding instanceof LazyDict && binding.until && signal ? binding.until(signal) : binding;
}

// Results as Ansible gave them up to 2.18 with `jinja2_native` off.

/** A number, a boolean or null keeps its type only if the template is its variable's name and nothing else. */
function loneScalar(text: string, variables: Variables): Value | undefined {
  const [, name] = /^\{\{\s*(\w+)\s*\}\}\n?$/.exec(text) ?? [];
  const binding = name === undefined ? undefined : variables.get(name);
  const value = binding instanceof ScalarNode || binding instanceof Trusted ? binding.value : binding;
  if (value === undefined || isNode(value)) return undefined;
  return value === null || numberOf(value) !== undefined ? value : undefined;
}

function mayHold(value: Value, text: string): boolean {
  if (isList(value) || isDict(value)) return [...value.values()].some((member) => mayHold(member, text));
  return value === text || value instanceof LazyDict;
}

/** Whether the text could be read as a list or a mapping. */
const mayBeCollection = (text: string): boolean => text.startsWith('[') || text.startsWith('{');

/** The output as text, unless that spells a list, a mapping, `True` or `False`. */
function nonNativeValue(output: Output, staysText: (text: string) => boolean): MaybePromise<Value> {
  const { lone } = output;
  // Printing a collection and reading it back would give the same collection.
  if (isList(lone) || isDict(lone) || lone instanceof LazyDict || lone === OMIT) return lone;
  if (typeof lone === 'string' && staysText(lone)) return lone;
  return chain(output.text(), (text) => {
    if (text === 'True' || text === 'False') return text === 'True';
    return (mayBeCollection(text) && parseLiteral(text, { json: true })) || text;
  });
}
