import { RunbookError } from '../../data/errors.ts';

/** A syntax error. It knows its offset in the text, but not where the text came from. */
export class SyntaxFault extends RunbookError {
  readonly offset: number;

  constructor(problem: string, offset: number, hint?: string) {
    super('template-syntax', `Syntax error in template: ${problem}`, { hint });
    this.offset = offset;
  }
}
