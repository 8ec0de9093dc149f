// Finds the syntax errors of a template, and the plugins that it uses, without rendering it.
import { Origin } from '../data/origin.ts';
import type { Syntax } from './api.ts';
import { type ExtensionKind, findBuiltin } from './builtins.ts';
import { compile, type Template } from './compile.ts';
import { readCondition } from './conditions.ts';
import { dialectOf } from './syntax/dialect.ts';
import type { Name, Use } from './syntax/stream.ts';
import { TemplateSyntaxError } from './syntax/tokens.ts';

export { builtinNames } from './builtins.ts';
export { GLOBAL_NAMES } from './runtime/globals.ts';

export interface Inspection {
  readonly error?: { readonly message: string; readonly offset: number; readonly hint?: string | undefined };
  readonly uses: readonly Use[];
  readonly names: readonly Name[];
  /** Those that the template sets by itself, or can do without. */
  readonly optionalNames: ReadonlySet<string>;
}

const NOTHING: Inspection = { uses: [], names: [], optionalNames: new Set() };

/** Knows qualified names too, such as `ansible.builtin.default`. */
export const hasBuiltin = (kind: ExtensionKind, name: string): boolean => findBuiltin(kind, name) !== undefined;

/** `shift` is the offset at which the compiled text starts. */
function report(template: Template | TemplateSyntaxError, shift = 0): Inspection {
  if (!(template instanceof TemplateSyntaxError)) {
    const uses = template.uses.map((use) => ({ ...use, offset: use.offset + shift }));
    const names = shift === 0 ? template.names : template.names.map(({ name, at }) => ({ name, at: at + shift }));
    return { uses, names, optionalNames: template.optionalNames };
  }
  const { message, offset, hint } = template;
  return { ...NOTHING, error: { message, offset: offset + shift, hint } };
}

/** A string of a playbook or, if a syntax is given (`{}` will do), the text of a template file. */
export const inspectTemplate = (text: string, syntax?: Partial<Syntax>): Inspection =>
  report(compile(text, { form: syntax ? 'file' : 'inline', dialect: dialectOf(syntax) }));

export function inspectCondition(text: string): Inspection {
  if (text.trim() === '') return NOTHING;
  const { request } = readCondition(text, new Origin({ name: '<condition>', text }));
  return report(request.template, text.length - text.trimStart().length);
}
