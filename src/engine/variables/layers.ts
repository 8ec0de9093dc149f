import { mergeBindings } from '../../playbook/merge.ts';
import type { Binding, Variables } from '../../template/api.ts';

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

  /** What each layer has under a name, strongest first. */
  all(name: string): Binding[] {
    return this.#layers.flatMap((layer) => {
      if (layer instanceof Layers) return layer.all(name);
      const binding = layer.get(name);
      return binding === undefined ? [] : [binding];
    });
  }
}

/** Strongest first. */
export const layered = (...layers: (Variables | undefined)[]): Variables =>
  new Layers(layers.filter((layer) => layer !== undefined));

/** Layers that count as one, so that they replace one another even where mappings merge. */
export function replacing(...layers: (Variables | undefined)[]): Variables {
  const all = layered(...layers);
  return { get: (name) => all.get(name), keys: () => all.keys() };
}

/** For `hash_behaviour = merge`: a mapping is merged into the weaker ones of its name. Strongest first. */
export function merging(...layers: (Variables | undefined)[]): Variables {
  const all = new Layers(layers.filter((layer) => layer !== undefined));
  return { get: (name) => mergeBindings(all.all(name)), keys: () => all.keys() };
}
