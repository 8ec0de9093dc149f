// A play's handlers, and which hosts have notified them.

import { didYouMean, type Problem } from '../../data/errors.ts';
import type { Origin } from '../../data/origin.ts';
import type { Step } from '../../playbook/tree.ts';
import type { Host } from '../run.ts';
import { unmaskedTitleOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import { enter } from '../variables/scope.ts';
import { withRoleName } from './selection.ts';
import type { PlayState } from './state.ts';
import { isRunnable, type Runnable, walk } from './walk.ts';

interface Handler {
  readonly step: Runnable;
  readonly scope: Scope;
  /** As rendered. Undefined if it has none. */
  readonly name: string | undefined;
  /** Counts the lists of handlers. Each call of a role brings a new one, with that call's variables. */
  readonly list: number;
}

export class Handlers {
  /** In the order in which they run. */
  readonly #all: Handler[] = [];
  /** If several have a name, the last list wins, and in it the first. */
  readonly #named = new Map<string, Handler>();
  /** For each topic, its listeners by their names. Of namesakes only one listens, chosen in the same way. */
  readonly #listeners = new Map<string, Map<string | Handler, Handler>>();
  /** Resolved only when handlers run, since an include may bring a newer handler of the same name. */
  readonly #notified = new Map<Host, Set<string>>();
  /** A handler that a flush has passed, or has not reached, stays due for the next one. */
  readonly #due = new Map<Host, Set<Handler>>();
  #lists = 0;

  get all(): Iterable<Handler> {
    return this.#all;
  }

  async add(steps: readonly Step[], outer: Scope, play: PlayState): Promise<void> {
    this.#lists += 1;
    const list = this.#lists;
    for (const visit of walk(steps, { ...outer, handler: true, rescued: false })) {
      if (!isRunnable(visit)) continue;
      const { step, scope } = visit;
      const name = step.name && (await unmaskedTitleOf(step.name, templarAt(play.place(enter(scope, step.inherited)))));
      const handler = { step, scope, name, list };
      this.#all.push(handler);
      for (const spelling of name === undefined ? [] : spellingsOf(name, scope)) claim(this.#named, spelling, handler);
      for (const topic of step.listen.flatMap((written) => spellingsOf(written, scope))) {
        const listeners = this.#listeners.get(topic) ?? new Map<string | Handler, Handler>();
        this.#listeners.set(topic, listeners);
        claim(listeners, name ?? handler, handler);
      }
    }
  }

  has(topic: string): boolean {
    return this.#named.has(topic) || this.#listeners.has(topic);
  }

  /** The one of that name, and all that listen to it. */
  matching(topic: string): Handler[] {
    const named = this.#named.get(topic);
    return [...(named ? [named] : []), ...(this.#listeners.get(topic)?.values() ?? [])];
  }

  missing(topic: string, origin: Origin | undefined): Problem {
    const known = [...this.#named.keys(), ...this.#listeners.keys()];
    return { code: 'not-found', message: `no handler is named \`${topic}\``, origin, hint: didYouMean(topic, known) };
  }

  notify(host: Host, topic: string): void {
    this.#notified.set(host, (this.#notified.get(host) ?? new Set<string>()).add(topic));
  }

  /** Whether the handler is due on the host. It is then no longer, until it is notified again. */
  take(handler: Handler, host: Host): boolean {
    const due = this.#due.get(host) ?? new Set();
    for (const topic of this.#notified.get(host) ?? []) for (const notified of this.matching(topic)) due.add(notified);
    this.#notified.delete(host);
    this.#due.set(host, due);
    return due.delete(handler);
  }
}

/** A role's handlers and topics can also be notified with the role's name in front. */
const spellingsOf = (name: string, scope: Scope): string[] =>
  scope.frame ? [name, withRoleName(name, scope), `${scope.frame.role.name} : ${name}`] : [name];

function claim<Name>(handlers: Map<Name, Handler>, name: Name, handler: Handler): void {
  if (handlers.get(name)?.list !== handler.list) handlers.set(name, handler);
}
