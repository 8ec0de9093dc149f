import type { KindDefinition } from './declaring/kind.ts';
import type { ParameterTable, ValuesOf } from './declaring/parameters.ts';
import type { WholeObject } from './declaring/whole-object.ts';
import { type CommonOptions, Resource } from './resource.ts';

/** A kind's own parameters; or none of them, for a whole object or for one that exists already. */
export type KindOptions<Table extends ParameterTable> = CommonOptions &
  (ValuesOf<Table> | (WholeObject & { readonly [Name in keyof Table]?: undefined }));

export interface KindClass<Table extends ParameterTable = ParameterTable, Model = unknown>
  extends Pick<typeof Resource, 'get'> {
  new (options: KindOptions<Table>): Resource<Model>;
  readonly definition: KindDefinition;
}

/** Gives the class to extend for a kind: `class Widget extends defineKind({ ... }) {}`. */
export function defineKind<Table extends ParameterTable, Model = unknown>(
  definition: KindDefinition<Table, Model>,
): KindClass<Table, Model> {
  // The types of the parameters are checked here, where they are declared, and erased for the code that all kinds share.
  const erased = definition as unknown as KindDefinition;
  return class extends Resource<Model> {
    static override readonly definition = erased;
  };
}
