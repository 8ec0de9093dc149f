// The shape of a parsed template. `at` is an offset into its text.
import type { Value } from '../../data/value.ts';

export type BinaryOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';
export type Comparator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Arguments {
  positional: Expression[];
  named: [string, Expression][];
  /** `*items` */
  spread?: Expression;
  /** `**mapping` */
  spreadNamed?: Expression;
}

/** A filter or a test with its arguments, short of its input. */
export interface Application {
  kind: 'filter' | 'test';
  name: string;
  args: Arguments;
  at: number;
}

type Located<Shape> = Shape & { at: number };

export type Expression = Located<
  | { type: 'constant'; value: Value }
  /** A string literal whose own braces are rendered, as in `lookup('file', '{{ name }}')`. */
  | { type: 'embedded'; text: string }
  | { type: 'name'; name: string }
  | { type: 'list' | 'tuple' | 'concat'; items: Expression[] }
  | { type: 'dict'; entries: [Expression, Expression][] }
  | { type: 'attribute'; target: Expression; name: string }
  | { type: 'item'; target: Expression; key: Expression }
  | { type: 'slice'; target: Expression; bounds: Expression[] }
  | { type: 'call'; target: Expression; args: Arguments }
  | { type: 'apply'; input: Expression; application: Application }
  | { type: 'not'; operand: Expression }
  | { type: 'sign'; negative: boolean; operand: Expression }
  | { type: 'binary'; operator: BinaryOperator; left: Expression; right: Expression }
  | { type: 'and' | 'or'; left: Expression; right: Expression }
  | { type: 'compare'; first: Expression; links: Located<{ operator: Comparator; operand: Expression }>[] }
  | { type: 'choice'; test: Expression; whenTrue: Expression; whenFalse: Expression | undefined }
>;

export type Target = Located<
  | { type: 'name'; name: string }
  | { type: 'member'; namespace: string; name: string }
  | { type: 'unpack'; targets: Target[] }
>;

export interface MacroDefinition {
  name: string;
  parameters: { name: string; fallback: Expression | undefined }[];
  body: Statement[];
  /** The names that its body reads. A macro takes `varargs`, `kwargs` and `caller` only if it reads them. */
  reads: ReadonlySet<string>;
}

export type Statement = Located<
  | { type: 'text'; text: string }
  | { type: 'output'; value: Expression }
  | { type: 'if'; test: Expression; body: Statement[]; otherwise: Statement[] }
  | {
      type: 'for';
      target: Target;
      items: Expression;
      filter: Expression | undefined;
      recursive: boolean;
      body: Statement[];
      otherwise: Statement[];
    }
  | { type: 'set'; target: Target; value: Expression }
  /** `{% set x %}`, or `{% filter f %}` if there is no target. */
  | { type: 'capture'; target: Target | undefined; filters: Application[]; body: Statement[] }
  | { type: 'with'; bindings: [Target, Expression][]; body: Statement[] }
  | { type: 'macro'; macro: MacroDefinition }
  | { type: 'call'; target: Expression; args: Arguments; caller: MacroDefinition }
  | { type: 'block'; name: string; scoped: boolean; required: boolean; body: Statement[] }
  | { type: 'extends'; template: Expression }
  | { type: 'include'; template: Expression; ignoreMissing: boolean; withContext: boolean }
  | { type: 'import'; template: Expression; alias: string; withContext: boolean }
  | { type: 'from'; template: Expression; names: [name: string, alias: string][]; withContext: boolean }
>;

/** The member of a union that has the given `type`. */
export type Of<Union, Type> = Union extends { type: infer Own } ? (Type extends Own ? Union : never) : never;
