// What the parser learns about a template on the way: the plugins and names that it uses.

export interface Use {
  readonly kind: 'filter' | 'test' | 'lookup';
  readonly name: string;
  readonly offset: number;
  /** The template cannot be rendered without it. */
  readonly certain: boolean;
  /** A lookup's first argument, if that is a literal. */
  readonly term?: string;
}

/**
 * - `optional`: the part may never be evaluated.
 * - `guarded`: it belongs to an `if`, where Jinja lets an unknown filter or test wait until it is reached.
 * - `scoped`: it has a scope of its own, which an `if` further out does not guard.
 */
export type Circumstance = 'optional' | 'guarded' | 'scoped';

type Sighting = Omit<Use, 'certain'> & Partial<Record<Circumstance, true>>;

export class Survey {
  readonly #sightings: Sighting[] = [];
  /** Every name that is read, in order. */
  readonly names: string[] = [];
  /** Every attribute that is named. */
  readonly attributes = new Set<string>();
  readonly blocks = new Set<string>();
  loadsTemplates = false;
  /** Whether it has anything but text and `{% if %}`. */
  printsValues = false;

  /** Where the next use will be recorded. */
  get position(): number {
    return this.#sightings.length;
  }

  add(use: Omit<Use, 'certain'>): void {
    this.#sightings.push(use);
  }

  mark(circumstance: Circumstance, from: number, to = this.position): void {
    for (const sighting of this.#sightings.slice(from, to)) {
      if (circumstance !== 'guarded' || !sighting.scoped) sighting[circumstance] = true;
    }
  }

  /** Parses a part, and marks the uses in it. */
  within<T>(circumstances: readonly Circumstance[], parse: () => T): T {
    const from = this.position;
    const part = parse();
    for (const circumstance of circumstances) this.mark(circumstance, from);
    return part;
  }

  get uses(): Use[] {
    return this.#sightings.map(({ optional, guarded, scoped: _, ...use }) => ({
      ...use,
      certain: !optional || (use.kind !== 'lookup' && !guarded),
    }));
  }
}
