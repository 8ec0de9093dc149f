// Calls of `lookup` are special: the string literals among their terms are templates.
import type { Arguments, Expression } from './ast.ts';
import { hasMarkup } from './dialect.ts';
import type { Survey } from './survey.ts';

const LOOKUP_FUNCTIONS = ['lookup', 'query', 'q'];

const textOf = (expression: Expression | undefined): string | undefined =>
  expression?.type === 'constant' && typeof expression.value === 'string' ? expression.value : undefined;

/** If the call is a lookup, records it. Gives the arguments to call it with. */
export function noteLookup(survey: Survey, target: Expression, args: Arguments): Arguments {
  const [first, ...rest] = args.positional;
  if (!first || target.type !== 'name' || !LOOKUP_FUNCTIONS.includes(target.name)) return args;
  const terms = rest.map((term) => embed(term, hasMarkup));
  const [name, term] = [textOf(first), textOf(terms[0])];
  if (name !== undefined) survey.add({ kind: 'lookup', name, offset: first.at, ...(term !== undefined && { term }) });
  return { ...args, positional: [first, ...terms] };
}

/** In a term that is joined from pieces, other braces are likely meant for another program: `'{{' ~ x`, `'{{ .Id }}'`. */
const namesVariable = (text: string): boolean => /\{\{\s*[a-z_].*\}\}/i.test(text);

function embed(term: Expression, isTemplate: (text: string) => boolean): Expression {
  switch (term.type) {
    case 'list':
    case 'tuple':
      return { ...term, items: term.items.map((item) => embed(item, isTemplate)) };
    case 'dict':
      return { ...term, entries: term.entries.map(([key, value]) => [key, embed(value, isTemplate)]) };
    case 'concat':
      return { ...term, items: term.items.map((item) => embed(item, namesVariable)) };
    case 'binary':
      if (term.operator !== '+') return term;
      return { ...term, left: embed(term.left, namesVariable), right: embed(term.right, namesVariable) };
    default: {
      const text = textOf(term);
      return text !== undefined && isTemplate(text) ? { type: 'embedded', text, at: term.at } : term;
    }
  }
}
