// A play's handlers, and which hosts have notified them.
import { didYouMean, type Problem } from '../../data/errors.ts';
import type { Origin } from '../../data/origin.ts';
import type { Step } from '../../playbook/tree.ts';
import type { Host } from '../run.ts';
import { unmaskedTitleOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import { withRoleName } from './selection.ts';
import type { PlayState } from './state.ts';
import { isRunnable, type Runnable, walk } from './walk.ts';

interface Handler {
  readonly step: Runnable;
  readonly scope: Scope;
  /** Alone, and with the role's name. */
  readonly names: readonly string[];
  /** The list that it was written in. */
  readonly list: readonly Step[];
}

export class Handlers {
  /** In the order in which they run. A handler that is defined again keeps its place, and takes the new scope. */
  readonly #all = new Map<unknown, Handler>();
  /** Resolved only when handlers run, since an include may bring a newer handler of the same name. */
  readonly #notified = new Map<Host, Set<string>>();
  /** A handler that a flush has passed, or has not reached, stays due for the next one. */
  readonly #due = new Map<Host, Set<Runnable['action']>>();

  get all(): Iterable<Handler> {
    return this.#all.values();
  }

  async add(steps: readonly Step[], outer: Scope, play: PlayState): Promise<void> {
    for (const visit of walk(steps, { ...outer, handler: true, rescued: false })) {
      if (!isRunnable(visit)) continue;
      const { step, scope } = visit;
      const name = step.name && (await unmaskedTitleOf(step.name, templarAt(play.place(scope))));
      const role = scope.frame?.role.name;
      const names = name === undefined ? [] : [name, withRoleName(name, scope), ...(role ? [`${role} : ${name}`] : [])];
      this.#all.set(step.action, { step, scope, names, list: steps });
    }
  }

  /** The one of that name, and all that listen to it. If several have the name, the last list wins, and in it the first. */
  matching(topic: string): Handler[] {
    const all = [...this.#all.values()];
    const named = preferred(all.filter(({ names }) => names.includes(topic)));
    const listeners = all.filter(({ step }) => step.listen.includes(topic));
    const isShadowed = (listener: Handler): boolean =>
      listener.names.length > 0 &&
      listener !== preferred(listeners.filter(({ names }) => names[0] === listener.names[0]));
    return [...(named ? [named] : []), ...listeners.filter((listener) => !isShadowed(listener))];
  }

  missing(topic: string, origin: Origin | undefined): Problem {
    const known = [...this.#all.values()].flatMap(({ names, step }) => [...names, ...step.listen]);
    return { code: 'not-found', message: `no handler is named \`${topic}\``, origin, hint: didYouMean(topic, known) };
  }

  notify(host: Host, topic: string): void {
    this.#notified.set(host, (this.#notified.get(host) ?? new Set<string>()).add(topic));
  }

  /** Whether the handler is due on the host. It is then no longer, until it is notified again. */
  take({ step }: Handler, host: Host): boolean {
    const due = this.#due.get(host) ?? new Set();
    for (const topic of this.#notified.get(host) ?? [])
      for (const handler of this.matching(topic)) due.add(handler.step.action);
    this.#notified.delete(host);
    this.#due.set(host, due);
    return due.delete(step.action);
  }
}

const preferred = (namesakes: readonly Handler[]): Handler | undefined =>
  namesakes.find(({ list }) => list === namesakes.at(-1)?.list);
