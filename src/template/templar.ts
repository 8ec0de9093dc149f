import { chain, type MaybePromise } from '../data/maybe.ts';
import { ScalarNode, type SourceNode } from '../data/node.ts';
import { Origin, type Source } from '../data/origin.ts';
import { isTruthy } from '../data/python.ts';
import type { Value } from '../data/value.ts';
import { type FileOptions, type Reads, type Templar, type TemplateHost, Trusted, type Variables } from './api.ts';
import { type Condition, evaluateCondition, readCondition, untrusted } from './conditions.ts';
import { finalize } from './containers.ts';
import { Evaluation, type Invocation, type RenderRequest, readVariable, requestOf, Session } from './evaluation.ts';
import { renderNode } from './nodes.ts';
import { dialectOf, hasMarkup } from './syntax/dialect.ts';

/** Whether an author's string would be rendered. */
export const isTemplate = (text: string): boolean => hasMarkup(text);

export const createTemplar = (host: TemplateHost): Templar => new HostTemplar(host, undefined);

const conditions = new WeakMap<ScalarNode, Condition>();

const templarFor = (caller: Evaluation): Templar => new HostTemplar(caller.host, caller);

class HostTemplar implements Templar {
  readonly host: TemplateHost;
  /** Set in the templar that a filter or a lookup gets, so that recursion through it is seen. */
  readonly #caller: Evaluation | undefined;

  constructor(host: TemplateHost, caller: Evaluation | undefined) {
    this.host = host;
    this.#caller = caller;
  }

  #invocation(session = this.#caller?.invocation.session ?? new Session()): Invocation {
    return { host: this.host, session, caller: this.#caller, templarFor };
  }

  render(node: SourceNode): MaybePromise<Value> {
    return renderNode(this.#invocation(), node);
  }

  renderTracked(node: SourceNode): MaybePromise<Trusted | Value> {
    const session = new Session();
    return chain(renderNode(this.#invocation(session), node), (value) =>
      session.readData ? value : new Trusted(value),
    );
  }

  isTrue(condition: SourceNode, reads?: Reads): MaybePromise<boolean> {
    const isBlank = (value: Value) => value === null || (typeof value === 'string' && value.trim() === '');
    // An empty condition holds, as it did before 2.19.
    if (condition instanceof ScalarNode && isBlank(condition.value)) return true;
    return chain(this.evaluate(condition, reads), isTruthy);
  }

  evaluate(node: SourceNode, reads?: Reads): MaybePromise<Value> {
    if (!(node instanceof ScalarNode) || typeof node.value !== 'string') return this.render(node);
    if (node.tag) throw untrusted(node.origin);
    let condition = conditions.get(node);
    if (!condition) {
      condition = readCondition(node.value, node.origin);
      conditions.set(node, condition);
    }
    return evaluateCondition(reads ? { ...this.#invocation(), reads } : this.#invocation(), condition);
  }

  renderFile(file: Source, options: FileOptions): MaybePromise<Value> {
    if (this.host.native || options.convertData !== false) return this.#renderFile(file, options, undefined);
    return chain(this.renderFileText(file, options), (text) => {
      this.#caller?.keepAsText(text);
      return text;
    });
  }

  renderFileText(file: Source, options: FileOptions): MaybePromise<string> {
    return chain(this.#renderFile(file, options, 'text'), String);
  }

  #renderFile(file: Source, { syntax, searchPath }: FileOptions, result: RenderRequest['result']): MaybePromise<Value> {
    const dialect = dialectOf(syntax);
    if (!hasMarkup(file.text, dialect)) return file.text;
    const request = requestOf(file.text, new Origin(file), { form: 'file', dialect });
    return new Evaluation(this.#invocation(), { ...request, searchPath, result }).run(true);
  }

  variable(name: string): MaybePromise<Value | undefined> {
    return chain(this.lazyVariable(name), (value) => (value === undefined ? undefined : finalize(value)));
  }

  lazyVariable(name: string): MaybePromise<Value | undefined> {
    return readVariable(this.#invocation(), name);
  }

  with(variables: Variables): Templar {
    const { host } = this;
    const layered: Variables = {
      get(name) {
        const binding = variables.get(name);
        return binding === undefined ? host.variables.get(name) : binding;
      },
      keys: () => new Set([...host.variables.keys(), ...variables.keys()]),
    };
    return new HostTemplar({ ...host, variables: layered }, this.#caller);
  }

  until(signal: AbortSignal): Templar {
    return signal === this.host.signal ? this : new HostTemplar({ ...this.host, signal }, this.#caller);
  }
}
