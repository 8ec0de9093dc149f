import type { Binding, Variables } from '../../template/contracts.ts';

export const NO_VARIABLES: Variables = new Map();

/** Precedence is a list: the first layer that has a name wins. */
class Layers implements Variables {
  readonly #layers: readonly Variables[];

  constructor(layers: readonly Variables[]) {
    this.#layers = layers;
  }

  get(name: string): Binding | undefined {
    for (const layer of this.#layers) {
      const binding = layer.get(name);
      if (binding !== undefined) return binding;
    }
    return undefined;
  }

  keys(): Iterable<string> {
    return new Set(this.#layers.toReversed().flatMap((layer) => [...layer.keys()]));
  }
}

/** Strongest first. */
export const layered = (...layers: (Variables | undefined)[]): Variables =>
  new Layers(layers.filter((layer) => layer !== undefined));
