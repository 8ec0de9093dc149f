// From text to a program, once for each text.
import { findBuiltin } from './builtins.ts';
import { isEdit } from './methods/index.ts';
import type { Compiler } from './runtime/expressions.ts';
import type { Program } from './runtime/frame.ts';
import { compileBody } from './runtime/statements.ts';
import { DEFAULT_DIALECT, type Dialect } from './syntax/dialect.ts';
import { SyntaxFault } from './syntax/fault.ts';
import { type Form, isExpression, parse } from './syntax/parse.ts';
import type { Use } from './syntax/survey.ts';

export interface Template extends Program {
  readonly uses: readonly Use[];
  /** The filters and tests that it cannot do without, and that only a plugin can supply. */
  readonly needs: readonly (Use & { kind: 'filter' | 'test' })[];
  /** Whether all that it can give is its own text, whatever the variables are. */
  readonly printsOnlyText: boolean;
}

export interface Reading {
  readonly form: Form;
  readonly dialect?: Dialect;
}

/** The cache holds at most this much source text. Each entry counts for a little more than its length. */
const CACHE_CHARACTERS = 2_000_000;
const ENTRY_OVERHEAD = 200;

const cache = new Map<string, Template | SyntaxFault>();
let cachedCharacters = 0;

export function compile(text: string, reading: Reading): Template | SyntaxFault {
  const { form, dialect = DEFAULT_DIALECT } = reading;
  const key = `${form} ${dialect === DEFAULT_DIALECT ? '' : JSON.stringify(dialect)}\n${text}`;
  const known = cache.get(key);
  if (known) return known;
  const compiled = compileAnew(text, reading);
  cache.set(key, compiled);
  cachedCharacters += key.length + ENTRY_OVERHEAD;
  for (const oldest of cache.keys()) {
    if (cachedCharacters <= CACHE_CHARACTERS) break;
    cache.delete(oldest);
    cachedCharacters -= oldest.length + ENTRY_OVERHEAD;
  }
  return compiled;
}

const needsPlugin = (use: Use): use is Template['needs'][number] =>
  use.certain && use.kind !== 'lookup' && !findBuiltin(use.kind, use.name);

function compileAnew(text: string, { form, dialect }: Reading): Template | SyntaxFault {
  try {
    const { body, survey } = parse(text, form, dialect);
    // Templates that load one another share their values, so a change in any of them must show in all.
    const drafting = form === 'loaded' || survey.loadsTemplates || [...survey.attributes].some(isEdit);
    const compiler: Compiler = { drafting, blocks: new Map() };
    const { uses } = survey;
    const printsOnlyText = !survey.printsValues && !isExpression(form);
    return {
      execute: compileBody(body, compiler),
      blocks: compiler.blocks,
      uses,
      needs: uses.filter(needsPlugin),
      printsOnlyText,
    };
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    // A chain of thousands of operators overflows the stack.
    if (error instanceof RangeError) return new SyntaxFault('an expression is too long', 0);
    throw error;
  }
}
