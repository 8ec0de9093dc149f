// The documents that a task's `definition`, `src` and `template` give, for one host and one item of its loop.

import { RunbookError, unlessBug } from '../../data/errors.ts';
import { DictNode, nodeOf, type ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { equals } from '../../data/python.ts';
import { isList, type Value } from '../../data/value.ts';
import { loadYamlDocuments } from '../../data/yaml/read.ts';
import { withLineText } from '../../engine/masking/events.ts';
import { mayBeNoLog } from '../../engine/masking/no-log.ts';
import type { CheckedStep } from '../../engine/preflight/preflight.ts';
import { findFileAt } from '../../engine/variables/place.ts';
import { syntaxOf } from '../../modules/builtin/template-file.ts';
import { isUrl, mayHoldSecret, withoutNames } from '../../modules/kubernetes/definitions.ts';
import { holdsTemplate, isLiteral } from '../../playbook/load-context.ts';
import { isText, oneOrMany } from '../../playbook/shapes.ts';
import type { Variables } from '../../template/api.ts';
import { HOLE, Sketch } from '../../template/sketch.ts';
import { NotKnown } from '../assignments.ts';
import { Diagnostics } from '../diagnostics.ts';
import { literalText, type Options } from '../options.ts';
import { documentsIn, restated } from './documents.ts';
import type { KnownVariables } from './known.ts';

export interface ManifestTask {
  readonly checked: CheckedStep;
  readonly options: Options;
  /** What earlier tasks have set. */
  readonly assigned: Variables;
  /** No play or resource that is unknown here will bring other values. */
  readonly hasAllVariables: boolean;
  readonly found: Diagnostics;
}

const LONE_EXPRESSION = /^\s*\{\{(?:(?!\{\{|\{%)[\s\S])*\}\}\s*$/;

export class SourceReader {
  readonly #task: ManifestTask;
  readonly #known: KnownVariables;
  readonly #lacksVariables: boolean;
  readonly #parsed: Map<string, SourceNode[]>;

  constructor(task: ManifestTask, known: KnownVariables, lacksVariables: boolean, parsed: Map<string, SourceNode[]>) {
    this.#task = task;
    this.#known = known;
    this.#lacksVariables = lacksVariables;
    this.#parsed = parsed;
  }

  get #doubtsValues(): boolean {
    return this.#lacksVariables || this.#known.hasReadEnvironment;
  }

  async definition(node: SourceNode): Promise<SourceNode[]> {
    if (!isText(node)) return [node];
    const { value: text, origin } = node;
    if (node.tag === 'vault' || LONE_EXPRESSION.test(text)) return this.#expression(node);
    if (!isLiteral(node)) return this.#parse(await this.#known.text(node), origin, true);
    const sketch = Sketch.of({ name: origin.file, text }, (offset) => origin.within(text, offset));
    return this.#parse(sketch, origin, false);
  }

  async src(node: SourceNode): Promise<SourceNode[]> {
    const { checked, found } = this.#task;
    const name = await this.#nameIn(node);
    if (isUrl(name)) throw new NotKnown('what the URL gives');
    const path = findFileAt(checked.place, 'files', name);
    const { files } = checked.place.run.project;
    const source =
      path && (isLiteral(node) ? found : new Diagnostics()).attempt(() => files.readSource(path), node.origin);
    if (!source) throw new RunbookError('not-found', name);
    if (files.locked.has(path)) throw new NotKnown('what the vault holds');
    return this.#parse(Sketch.of(source), node.origin, false);
  }

  /** One expression may give a list of them. */
  async templates(): Promise<readonly SourceNode[]> {
    const node = this.#task.options.get('template');
    if (!node || !isText(node) || !holdsTemplate(node)) return oneOrMany(node);
    const result = await this.#known.value(node).catch(unlessBug);
    return oneOrMany(result ? nodeOf(result.value, node.origin, 'unsafe') : node);
  }

  async template(node: SourceNode): Promise<SourceNode[]> {
    const settings = node instanceof DictNode ? [...node.entries.values()] : [];
    const delimiters = settings.filter(({ key }) => /_(start|end)_string$/.test(literalText(key) ?? ''));
    const syntax = delimiters.map(async ({ key, value }) => [literalText(key), await this.#nameIn(value)]);
    const chosen = syntaxOf(Object.fromEntries(await Promise.all(syntax)));
    const name = await this.#nameIn(node instanceof DictNode ? node.get('path') : node);
    return this.#parse(await this.#known.file(name, chosen), node.origin, true);
  }

  async #nameIn(node: SourceNode | undefined): Promise<string> {
    const name = await this.#known.textOf(node);
    if (name === undefined) throw new NotKnown('the name of its file');
    return name;
  }

  /** A result that is just a file, as `lookup('template', ...) | from_yaml` gives, is checked in that file. */
  async #expression(node: ScalarNode): Promise<SourceNode[]> {
    const { origin } = node;
    const { value, files } = await this.#known.value(node);
    const restating = { originOf: () => origin, isDoubtful: () => this.#doubtsValues };
    const parts = isList(value) ? value : [value];
    const whole = files.findLast((file) => holdsJust(file, parts));
    if (whole) return this.#parse(whole, origin, true);
    return parts.flatMap((part) => {
      if (typeof part !== 'string') return restated(nodeOf(part, origin), restating);
      const file = files.findLast(({ written }) => written.trim() === part.trim());
      return this.#parse(file ?? Sketch.printed(part, origin), origin, true);
    });
  }

  /** Text that does not parse is an error, unless an expression may give something else in the run. */
  #parse(sketch: Sketch, origin: Origin, isRendered: boolean): SourceNode[] {
    const doubtsValues = isRendered && this.#doubtsValues;
    const start = sketch.originOf(0) ?? origin;
    const key = `${start.file} ${start.offset} ${doubtsValues} ${sketch.written}`;
    try {
      const documents = this.#parsed.get(key) ?? documentsIn(sketch, origin, doubtsValues);
      this.#parsed.set(key, documents);
      return documents;
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      // Values that could not be read cannot be masked, so a line that may hold one is not quoted.
      if (this.#mayHoldSecrets(sketch)) {
        error.origin &&= withLineText(error.origin, '');
        error.message = withoutNames(error.message);
      }
      if (doubtsValues || sketch.written.includes(HOLE)) throw error;
      const hint = error.hint ?? (isRendered ? 'this is in the text that the template gives' : undefined);
      this.#task.found.add('error', { code: error.code, message: error.message, origin: error.origin, hint });
      throw error;
    }
  }

  #mayHoldSecrets({ written }: Sketch): boolean {
    const { checked, options } = this.#task;
    return mayBeNoLog(checked.place) || mayHoldSecret(written, literalText(options.get('kind')));
  }
}

function holdsJust({ written }: Sketch, parts: readonly Value[]): boolean {
  const withoutEmpty = (documents: readonly Value[]) => documents.flat().filter((document) => document !== null);
  const documents = new Diagnostics().attempt(() => loadYamlDocuments(written));
  return documents !== undefined && equals(withoutEmpty(documents), withoutEmpty(parts));
}
