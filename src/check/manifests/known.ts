// Renders a task's templates with what is known before the run. No plugin runs, and no lookup that does more than read a file.

import { unlessBug } from '../../data/errors.ts';
import { isFile } from '../../data/files.ts';
import { attempt, type MaybePromise } from '../../data/maybe.ts';
import { ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import type { CheckedStep } from '../../engine/preflight/preflight.ts';
import { itemsOf } from '../../engine/task/loop-items.ts';
import { isLocalLookup } from '../../engine/task/overlap.ts';
import { layered } from '../../engine/variables/layers.ts';
import { findFileAt, type Place, taskContext, templarAt } from '../../engine/variables/place.ts';
import { openTemplate } from '../../modules/builtin/template-file.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Filter, Syntax, Templar, TemplateHost, Variables } from '../../template/api.ts';
import { DeferredError, OMIT } from '../../template/markers.ts';
import { HOLE, Sketch } from '../../template/sketch.ts';
import { createTemplar } from '../../template/templar.ts';
import { NotKnown } from '../assignments.ts';

/** Of one task, over all its hosts and items. */
const MAX_RENDERINGS = 200;

/** Reading a member of these would render it as the run does, with every plugin and lookup. */
const ALL_VARIABLES: Variables = new Map(
  ['hostvars', 'vars', 'ansible_delegated_vars'].map((name) => [name, new DeferredError(new NotKnown(`\`${name}\``))]),
);

/** For one host, and one item of the task's loop. */
export class KnownVariables {
  readonly place: Place;
  readonly templar: Templar;
  /** The run may have another. */
  hasReadEnvironment = false;
  /** The templates that were rendered, and the files that were read, for the current result. */
  #sketches: Sketch[] = [];
  #inline: Origin | undefined;

  constructor(place: Place, assigned: Variables) {
    const { host } = templarAt(place);
    const { extraVars } = place.run.options;
    const withoutPlugin = (name: string, plugin: unknown) =>
      plugin ? ({ run: () => refuse(`what the plugin \`${name}\` gives`) } satisfies Filter) : undefined;
    const variables = layered(place.locals, ALL_VARIABLES, extraVars, assigned, host.variables);
    this.place = place;
    this.templar = createTemplar({
      ...host,
      // Without names to choose from, no time goes into hints that nobody reads.
      variables: { get: (name) => variables.get(name), keys: () => [] },
      findFilter: (name) => withoutPlugin(name, host.findFilter(name)),
      findTest: (name) => withoutPlugin(name, host.findTest(name)),
      findInAnsible: (_, name) => withoutPlugin(name, true),
      lookup: (...call) => {
        this.#admit(...call);
        return host.lookup(...call);
      },
      outputFor: ({ origin, form }) => {
        if (form !== 'file' && origin !== this.#inline) return undefined;
        const sketch = new Sketch();
        this.#sketches.push(sketch);
        return sketch;
      },
      warn: () => undefined,
    });
  }

  #admit(...[name, [first], keywords]: Parameters<TemplateHost['lookup']>): void {
    const { catalog, files } = this.place.run.project;
    const lookup = catalog.plugins.isForeign('lookup', name) ? undefined : catalog.lookup(name);
    const isOwn = lookup && !lookup.needsAnsible?.([first ?? null], keywords);
    const shortName = lookup?.names[0].split('.').at(-1);
    if (!isOwn || !isLocalLookup(lookup) || shortName === 'varnames') refuse(`what the lookup \`${name}\` gives`);
    this.hasReadEnvironment ||= shortName === 'env';
    if (shortName !== 'file' && shortName !== 'template') return;
    const path = findFileAt(this.place, `${shortName}s`, str(first ?? null));
    if (path === undefined || !isFile(path)) return;
    const source = files.readSource(path);
    if (files.locked.has(path)) refuse('what the vault holds');
    this.#sketches.push(Sketch.of(source));
  }

  /** Undefined if it is not known. `byDefault` stands for an option that is missing, null or omitted. */
  async textOf(node: SourceNode | undefined, byDefault?: string): Promise<string | undefined> {
    if (!(node instanceof ScalarNode)) return node ? undefined : byDefault;
    const value = isLiteral(node) ? node.value : await orUndefined(() => this.templar.render(node));
    if (value === null || value === OMIT) return byDefault;
    return value === undefined || str(value).includes(HOLE) ? undefined : str(value);
  }

  /** If so, these may not be the variables that the task will run with. */
  async maySkipTask(): Promise<boolean> {
    for (const condition of this.place.scope.when) {
      if ((await orUndefined(() => this.templar.isTrue(condition))) !== true) return true;
    }
    return false;
  }

  async file(name: string, syntax: Partial<Syntax>): Promise<Sketch> {
    this.#sketches = [];
    const file = openTemplate(name, taskContext(this.place, this.templar), { syntax });
    await file.renderText();
    return this.#sketches[0] ?? Sketch.of(this.place.run.project.files.readSource(file.path));
  }

  /** Text with expressions or statements in it. */
  async text(node: ScalarNode): Promise<Sketch> {
    this.#sketches = [];
    this.#inline = node.origin;
    try {
      await this.templar.render(node);
    } finally {
      this.#inline = undefined;
    }
    return this.#sketches[0] ?? new Sketch();
  }

  /** What one expression gives, and the files that it read, one of which it may be. */
  async value(node: ScalarNode): Promise<{ readonly value: Value; readonly files: Sketch[] }> {
    this.#sketches = [];
    const value = await this.templar.render(node);
    return { value, files: this.#sketches };
  }
}

function refuse(subject: string): never {
  throw new NotKnown(subject);
}

const orUndefined = <Result>(work: () => MaybePromise<Result>) => attempt<Result | undefined>(work, unlessBug);

/** For each host of the play and each item of the task's loop. A loop that is not known counts as one unknown item. */
export async function knownVariablesOf({ step, place }: CheckedStep, assigned: Variables): Promise<KnownVariables[]> {
  const { loop } = step;
  const hosts = place.play?.hosts.length ? place.play.hosts : [place.run.host('localhost')];
  const all: KnownVariables[] = [];
  for (const host of hosts) {
    if (all.length === MAX_RENDERINGS) break;
    const known = await orUndefined(() => new KnownVariables({ ...place, host }, assigned));
    if (!known) continue;
    const items = loop && (await orUndefined(() => itemsOf(loop, known.place, known.templar)));
    if (!items?.values.length) all.push(known);
    for (const index of items?.values.slice(0, MAX_RENDERINGS - all.length).keys() ?? []) {
      all.push(new KnownVariables({ ...known.place, locals: items?.variablesFor(index) }, assigned));
    }
  }
  return all;
}
