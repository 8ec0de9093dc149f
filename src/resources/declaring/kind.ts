// What there is to say about a kind.
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import type { WaitOptions } from '../waiting/wait.ts';
import type { Declared, Identity, ParameterTable, ValuesOf } from './parameters.ts';

export interface KindDefinition<Table extends ParameterTable = ParameterTable, Model = unknown> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespaced: boolean;
  /** The only name that an object may have, if there is one. It is the default. */
  readonly fixedName?: string;
  readonly defaultNamespace?: string;
  /** The type of an object as the server returns it: `param.model<Type>()`. */
  readonly model?: Declared<Model>;
  readonly parameters: Table;
  /** Where parameters go unless they name a place. The default is `spec`. */
  readonly parametersAt?: 'spec' | 'root';
  /** Parameters that only the class's own methods read. Playbooks are refused them. */
  readonly libraryOnly?: readonly string[];
  /** Lets playbooks give other parameters too, which are sent as they are written. */
  readonly takesOtherParameters?: boolean;
  /** Lets playbooks leave out the required parameters, unless the object must be created. */
  readonly takesPartialParameters?: boolean;
  /** Rules across parameters: each sentence, with the test of whether it holds. */
  readonly rules?: Rules<ValuesOf<Table>>;
  /** More of the manifest, by path. What is undefined is left out. */
  derive?(values: ValuesOf<Table>, identity: Identity): Readonly<Record<string, unknown>>;
  /** Without it, an object is ready unless its status says otherwise. `conventions` also waits for a first status. */
  readonly readiness?: Readiness<KubeObject & Model> | 'conventions';
}

export type Rules<Values> = Readonly<Record<string, { holds(values: Values): boolean }['holds']>>;

/** No rule is asked about a status whose `observedGeneration` is behind. Each `when` is for the table of kinds. */
export interface Readiness<Instance = KubeObject> {
  /** In seconds. */
  readonly timeout?: number;
  readonly ready?: { readonly when: string; test(object: Instance): boolean };
  readonly failed?: {
    readonly when: string;
    /** True if an object never leaves this state. */
    readonly final?: boolean;
    cause(object: Instance): string | undefined;
  };
  /** A state that becomes a failure if it lasts for `after` seconds of a wait. */
  readonly stuck?: { readonly when: string; readonly after: number; test(object: Instance): boolean };
  /** A wait on other objects, which follows once this one is ready. It has its own `timeout` if the caller set none. */
  readonly followUp?: {
    readonly when: string;
    readonly timeout?: number;
    wait(object: Instance, client: KubeClient, options: WaitOptions): Promise<unknown>;
  };
  /** For a kind without `observedGeneration`: text that changes when its controller has acted on a new spec. */
  stamp?(object: Instance): string;
  /** In place of `stamp`: from the object just after a change, a test of whether a later status is still about the old spec. */
  predates?(change: Instance): (object: Instance) => boolean;
  /** Lines to add to a failure or a timeout. */
  explain?(object: Instance, client: KubeClient): readonly string[] | Promise<readonly string[]>;
}

/** The core group is the empty string. */
export const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
