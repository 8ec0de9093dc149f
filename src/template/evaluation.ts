// One evaluation of one template: its variables, the files that it loads, and its place among those that wait on it.
import { join } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { isFile, readSource } from '../data/files.ts';
import { LIMITS } from '../data/limits.ts';
import { attempt, chain, type MaybePromise } from '../data/maybe.ts';
import { isNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import type { Value } from '../data/value.ts';
import { classicValue, loneScalar, mayBeCollection } from './classic.ts';
import { compile, type Reading, type Template } from './compile.ts';
import { type Templar, type TemplateHost, Trusted } from './contracts.ts';
import { draftOf } from './drafts.ts';
import { resolveNode } from './nodes.ts';
import { deferring, finish } from './provisional.ts';
import { runTemplate } from './runtime/composition.ts';
import { findExtension } from './runtime/extensions.ts';
import { type Context, Frame, originWithin, Unit } from './runtime/frame.ts';
import { Output } from './runtime/output.ts';
import { DEFAULT_DIALECT, readHeader } from './syntax/dialect.ts';
import { SyntaxFault } from './syntax/fault.ts';
import { isExpression } from './syntax/parse.ts';

/** What all the evaluations behind one result share. */
export class Session {
  /** Whether anything but authors' text has been read. */
  readData = false;
  /** How often a variable has been found to need itself. Each time is put off, and may never matter. */
  cycles = 0;
}

export interface Job extends Reading {
  readonly text: string;
  readonly origin: Origin;
  readonly template: Template | SyntaxFault;
  /** Where `include` looks; by default, in the host's directory. */
  readonly searchPath?: readonly string[];
  /** Whether the result is always text, or keeps its type; by default, the host says which way it is worked out. */
  readonly result?: 'text' | 'typed' | undefined;
}

export const jobOf = (text: string, origin: Origin, reading: Reading): Job => ({
  ...reading,
  text,
  origin,
  template: compile(text, reading),
});

/** Where an evaluation starts from. */
export interface Setting {
  readonly host: TemplateHost;
  readonly session: Session;
  /** The evaluation that asked for this one. */
  readonly caller: Evaluation | undefined;
  templarFor(evaluation: Evaluation): Templar;
}

const trailingNewlines = (text: string): number => {
  let start = text.length;
  while (text[start - 1] === '\n') start -= 1;
  return text.length - start;
};

/** Many members that each need their whole would otherwise be tried in every possible order. */
const MAX_CYCLES = 20_000;

export class Evaluation implements Context {
  readonly host: TemplateHost;
  readonly setting: Setting;
  readonly #job: Job;
  readonly #variables = new Map<string, Value>();
  /** With text-valued results, the text that is not to be converted. */
  readonly #keptAsText: Set<string> | undefined;
  #depth: number;
  #running = true;
  #templar: Templar | undefined;

  constructor(setting: Setting, job: Job) {
    this.host = setting.host;
    this.setting = setting;
    this.#job = job;
    if (!this.host.native) this.#keptAsText = setting.caller ? setting.caller.#keptAsText : new Set();
    this.#depth = setting.caller ? setting.caller.#depth : 0;
  }

  get templar(): Templar {
    this.#templar ??= this.setting.templarFor(this);
    return this.#templar;
  }

  /** The result. Unless it is `finished`, it may hold markers. */
  run(finished: boolean): MaybePromise<Value> {
    const unit = this.#unitOf(this.#job);
    const render = () => {
      this.#refuseCycle();
      return this.descend(() => this.#render(unit));
    };
    const result = unit.locating(() => chain(render(), (value) => (finished ? finish(value) : value)));
    return chain(result, (value) => {
      this.#running = false;
      return value;
    });
  }

  #render(unit: Unit): MaybePromise<Value> {
    const output = new Output();
    const result = chain(runTemplate(new Frame(unit), output), () => this.#resultOf(output));
    return chain(result, (value) => (typeof value === 'string' ? this.#withTrailingNewlines(value) : value));
  }

  #resultOf(output: Output): MaybePromise<Value> {
    const { text, form, result } = this.#job;
    if (result === 'text') return output.text();
    if (result === 'typed' || isExpression(form) || this.host.native) return output.value();
    const lone = loneScalar(text, this.host.variables);
    return lone === undefined ? this.join(output) : lone;
  }

  /** Jinja drops a template's last newline, and `trim_blocks` may drop more. Ansible puts them back. */
  #withTrailingNewlines(result: string): string {
    const { text, dialect = DEFAULT_DIALECT } = this.#job;
    const lost = trailingNewlines(text) && trailingNewlines(text) - trailingNewlines(result);
    return lost > 0 ? result + dialect.newline.repeat(lost) : result;
  }

  #refuseCycle(): void {
    for (let outer = this.setting.caller; outer; outer = outer.setting.caller) {
      if (outer.#job === this.#job && outer.#running && outer.host.variables === this.host.variables) {
        const hint =
          'a variable cannot be defined in terms of itself, even to override it; give one of them another name';
        const code = this.setting.session.cycles++ < MAX_CYCLES ? 'template' : 'limit';
        throw new RunbookError(code, 'Recursive loop detected in template', { hint });
      }
    }
  }

  #unitOf({ template, text, origin }: Job): Unit {
    if (template instanceof SyntaxFault) {
      const place = originWithin(origin, text, template.offset);
      throw new RunbookError(template.code, template.message, { origin: place, hint: template.hint });
    }
    const unit = new Unit(this, template, text, origin);
    for (const { kind, name, offset } of template.needs) {
      unit.at = offset;
      void unit.locating(() => findExtension(this.host, kind, name));
    }
    return unit;
  }

  variable(name: string, drafting: boolean): MaybePromise<Value | undefined> {
    const known = this.#variables.get(name);
    if (known !== undefined) return known;
    return chain(readVariable({ ...this.setting, caller: this }, name), (value) =>
      value === undefined ? undefined : this.#variables.set(name, drafting ? draftOf(value) : value).get(name),
    );
  }

  renderEmbedded(text: string, origin: Origin): MaybePromise<Value> {
    const result = !this.host.native && this.#job.form === 'condition' ? 'text' : undefined;
    const job: Job = { ...jobOf(text, origin, { form: 'inline' }), result };
    return deferring(() => new Evaluation({ ...this.setting, caller: this }, job).run(false));
  }

  load(names: readonly string[]): Unit | undefined {
    const { text, dialect: base = DEFAULT_DIALECT, searchPath = [this.host.directory] } = this.#job;
    const allowed = names.filter((name) => !name.split('/').includes('..'));
    const path = allowed.flatMap((name) => searchPath.map((folder) => join(folder, name))).find(isFile);
    if (path === undefined) return undefined;
    this.noteData();
    const source = readSource(path);
    const { dialect } = readHeader(text, base);
    return this.#unitOf(jobOf(source.text, new Origin(source), { form: 'loaded', dialect }));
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
    return chain(attempt(step, leave), (result) => {
      this.#depth -= 1;
      return result;
    });
  }

  noteData(): void {
    this.setting.session.readData = true;
  }

  keepAsText(text: string): void {
    this.#keptAsText?.add(text);
    if (mayBeCollection(text)) this.host.keptAsText?.add(text);
  }

  join(output: Output): MaybePromise<Value> {
    if (this.host.native) return output.value();
    return classicValue(output, (text) => [this.#keptAsText, this.host.keptAsText].some((kept) => kept?.has(text)));
  }
}

/** A variable, whose members may be lazy, and whose errors wait until it is used. */
export function readVariable(setting: Setting, name: string): MaybePromise<Value | undefined> {
  const binding = setting.host.variables.get(name);
  if (isNode(binding)) return resolveNode(setting, binding);
  if (binding instanceof Trusted) return binding.value;
  if (typeof binding === 'string' || (typeof binding === 'object' && binding !== null)) setting.session.readData = true;
  return binding;
}
