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

export interface Handler {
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

  /** All that listen to a topic, and the first of that name in the last list that has one. */
  matching(topic: string): Handler[] {
    const all = [...this.#all.values()];
    const namesakes = all.filter(({ names }) => names.includes(topic));
    const named = namesakes.find(({ list }) => list === namesakes.at(-1)?.list);
    return all.filter((handler) => handler === named || handler.step.listen.includes(topic));
  }

  missing(topic: string, origin: Origin | undefined): Problem {
    const known = [...this.#all.values()].flatMap(({ names, step }) => [...names, ...step.listen]);
    return { code: 'not-found', message: `no handler is named \`${topic}\``, origin, hint: didYouMean(topic, known) };
  }

  notify(host: Host, topic: string): void {
    this.#notified.set(host, (this.#notified.get(host) ?? new Set<string>()).add(topic));
  }

  /** Hands over the handlers that a host has notified since the last call. */
  take(host: Host): Handler[] {
    const topics = [...(this.#notified.get(host) ?? [])];
    this.#notified.delete(host);
    return topics.flatMap((topic) => this.matching(topic));
  }
}
