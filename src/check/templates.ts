// The templates that preflight leaves for the run: those in variables, and in files that are named literally.
import { isFile } from '../data/files.ts';
import { DictNode, isNode, type SourceNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import { findingsOf, type InspectedTemplate, inspectNode, templatesIn } from '../engine/preflight/templates.ts';
import { findFileAt } from '../engine/variables/place.ts';
import { framesOf } from '../engine/variables/scope.ts';
import { syntaxOf } from '../modules/builtin/template-file.ts';
import { isLiteral } from '../playbook/load-context.ts';
import { oneOrMany } from '../playbook/shapes.ts';
import type { Syntax, Variables } from '../template/api.ts';
import { inspectTemplate } from '../template/inspect.ts';
import type { Diagnostics } from './diagnostics.ts';
import { type FileReference, literalText, locateFile, type Options } from './options.ts';
import type { VariableNames } from './variable-names.ts';

const TEMPLATE_LOOKUP = /^(ansible\.(builtin|legacy)\.)?template$/;

interface TemplateFile extends FileReference {
  /** Empty for Jinja's usual delimiters. */
  readonly syntax: Partial<Syntax>;
}

/** The files that a task gives to the module `template`, or to the option of that name. */
function templateFilesOf({ module }: CheckedStep, options: Options): TemplateFile[] {
  if (module?.names[0] === 'ansible.builtin.template') return templateFile(options.get('src'), options);
  if (module?.names[0] !== 'kubernetes.core.k8s') return [];
  return oneOrMany(options.get('template')).flatMap((node) => {
    if (!(node instanceof DictNode)) return templateFile(node, new Map());
    return templateFile(node.get('path'), new Map(Array.from(node.entries, ([key, { value }]) => [str(key), value])));
  });
}

function templateFile(path: SourceNode | undefined, options: Options): TemplateFile[] {
  const name = literalText(path);
  const delimiters = [...options].filter(([option]) => /_(start|end)_string$/.test(option));
  if (!path || !name || !delimiters.every(([, node]) => isLiteral(node))) return [];
  const syntax = syntaxOf(Object.fromEntries(delimiters.map(([option, node]) => [option, literalText(node)])));
  return [{ subfolder: 'templates', name, origin: path.origin, syntax }];
}

function variablesAround({ place: { scope, play } }: CheckedStep): (Variables | undefined)[] {
  return [
    scope.vars,
    scope.parameters,
    scope.roleVars,
    ...framesOf(scope).flatMap(({ role }) => [role.vars, role.defaults]),
    play?.vars,
    play?.varsFilesOf(undefined),
  ];
}

export class TemplateCheck {
  readonly #diagnostics: Diagnostics;
  readonly #names: VariableNames;
  /** Sets of variables, their values, and template files. */
  readonly #seen = new Set<Variables | SourceNode | string>();

  constructor(diagnostics: Diagnostics, names: VariableNames) {
    this.#diagnostics = diagnostics;
    this.#names = names;
  }

  async step(checked: CheckedStep, options: Options, included: Variables | undefined): Promise<void> {
    for (const template of checked.templates) {
      this.#names.read(template);
      await this.#lookups(template, checked, true);
    }
    for (const file of templateFilesOf(checked, options)) {
      await this.#file(locateFile(file, checked, this.#diagnostics), file.syntax, checked);
    }
    for (const variables of [...variablesAround(checked), included]) {
      if (variables && this.#isNew(variables)) await this.#variables(variables, checked);
    }
  }

  #isNew(subject: Variables | SourceNode | string): boolean {
    return !this.#seen.has(subject) && Boolean(this.#seen.add(subject));
  }

  async #variables(variables: Variables, checked: CheckedStep): Promise<void> {
    for (const name of variables.keys()) {
      this.#names.define([name]);
      const value = variables.get(name);
      if (!isNode(value) || !this.#isNew(value)) continue;
      for (const node of templatesIn(value)) {
        const template = inspectNode(node, 'template');
        // Where a variable's lookups search depends on the task that reads it.
        if (template) await this.#template(template, checked, false);
      }
    }
  }

  async #file(path: string | undefined, syntax: Partial<Syntax>, checked: CheckedStep): Promise<void> {
    if (path === undefined || !isFile(path) || !this.#isNew(`${path} ${JSON.stringify(syntax)}`)) return;
    const { run, origin } = checked.place;
    const source = this.#diagnostics.attempt(() => run.project.files.readSource(path), origin);
    if (!source) return;
    const { text } = source;
    const originOf = (offset: number): Origin => new Origin(source, offset);
    await this.#template({ ...inspectTemplate(text, syntax), text, originOf }, checked, true);
  }

  async #template(template: InspectedTemplate, checked: CheckedStep, needsFiles: boolean): Promise<void> {
    this.#names.read(template);
    for (const { problem } of await findingsOf(template, checked.place)) this.#diagnostics.add('error', problem);
    await this.#lookups(template, checked, needsFiles);
  }

  /** Only a lookup's first term is known, so one that may set its own delimiters, or forgive errors, is left alone. */
  async #lookups({ text, uses, originOf }: InspectedTemplate, checked: CheckedStep, needsFiles: boolean) {
    if (/(_string|\berrors)\s*=/.test(text)) return;
    for (const { kind, name: lookup, term: name, offset, certain } of uses) {
      if (kind !== 'lookup' || !TEMPLATE_LOOKUP.test(lookup) || !name) continue;
      const path =
        needsFiles && certain
          ? locateFile({ subfolder: 'templates', name, origin: originOf(offset) }, checked, this.#diagnostics)
          : findFileAt(checked.place, 'templates', name);
      await this.#file(path, {}, checked);
    }
  }
}
