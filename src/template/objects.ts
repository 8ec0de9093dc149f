// Objects that templates can hold but variables cannot: functions, methods, namespaces and the like.
import type { MaybePromise } from '../data/maybe.ts';
import { type List, PyObject, type Value } from '../data/value.ts';
import type { Keywords } from './contracts.ts';
import { refuse } from './python/errors.ts';

type Invoke = (args: List, keywords: Keywords) => MaybePromise<Value>;

/** Its attributes are exactly those in its table, so nothing of JavaScript shows through. */
export class TemplateObject extends PyObject {
  readonly typeName: string;
  readonly attributes: Map<string, Value>;

  constructor(typeName: string, attributes: Iterable<readonly [string, Value]> = []) {
    super();
    this.typeName = typeName;
    this.attributes = new Map(attributes);
  }

  attribute(name: string): Value | undefined {
    return this.attributes.get(name);
  }

  override toString(): string {
    return `<${this.typeName}>`;
  }

  override toJSON(): never {
    return this.refuseAsData();
  }

  refuseAsData(): never {
    return refuse(`${this} is not a value that a template can give`);
  }
}

export class Callable extends TemplateObject {
  readonly name: string;
  readonly invoke: Invoke;
  /** Otherwise an undefined argument is the result of the call. */
  readonly acceptsUndefined: boolean = false;

  constructor(typeName: 'function' | 'method' | 'Macro' | 'LoopContext', name: string, invoke: Invoke) {
    super(typeName);
    this.name = name;
    this.invoke = invoke;
  }

  override toString(): string {
    return `<${this.typeName} ${this.name}>`;
  }

  override refuseAsData(): never {
    const otherwise = this.typeName === 'method' ? `; to read a key of that name, write \`['${this.name}']\`` : '';
    return refuse(`${this} is not a value that a template can give`, `to call it, add \`()\`${otherwise}`);
  }
}
