// PyYAML lets a quoted scalar or a flow collection go on at any indentation, and real playbooks rely on it.
// The `yaml` package has no option for that, so this file overrides two of its lexer's private methods.
import { Lexer } from 'yaml';

type Step = Generator<string, string | null>;

interface PrivateLexer extends Pick<Lexer, 'lex'> {
  /** The least indentation at which the next line continues the current value. */
  indentNext: number;
  parseFlowCollection(): Step;
  parseQuotedScalar(): Step;
}

export class LenientLexer extends (Lexer as unknown as new () => PrivateLexer) {
  override parseFlowCollection(): Step {
    return this.#atAnyIndent(super.parseFlowCollection());
  }

  override parseQuotedScalar(): Step {
    return this.#atAnyIndent(super.parseQuotedScalar());
  }

  *#atAnyIndent(step: Step): Step {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}
