// The base class of every wrapper, and the wrapper of any kind that has none of its own.
import { RunbookError } from '../data/errors.ts';
import { toValue } from '../data/plain.ts';
import { dumpYaml } from '../data/yaml/write.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient, KubeObject, Query } from '../kube/types.ts';
import type { KindDefinition } from './declaring/kind.ts';
import { copyOf, type METADATA_PARAMETERS, validManifest } from './declaring/manifest.ts';
import type { Exact, MergePatch } from './declaring/models.ts';
import type { ParameterTable, ValuesOf } from './declaring/parameters.ts';
import type { Values } from './declaring/validation.ts';
import { type WholeObject, wholeObjectOf } from './declaring/whole-object.ts';
import { defaultClient, isNamedBy } from './environment.ts';
import { ResourceClient } from './resource-client.ts';
import { type ConditionDetails, conditionGoal, type Goal, phaseGoal, waitForEach } from './waiting/goals.ts';
import { type ReadyOptions, readinessOf, waitReady } from './waiting/readiness.ts';
import { servedResource } from './waiting/selection.ts';
import { DEFAULT_TIMEOUT, type WaitOptions } from './waiting/wait.ts';

export interface CommonOptions extends ValuesOf<typeof METADATA_PARAMETERS> {
  readonly name?: string | undefined;
  /** The default is the namespace of the kubeconfig's context, or else `default`. */
  readonly namespace?: string | undefined;
  /** The default is a connection made from the process's environment on first use. */
  readonly client?: KubeClient | undefined;
  /** False keeps the object when a teardown scope ends. */
  readonly teardown?: boolean | undefined;
  /** Seconds that `cleanUp` waits. The default is 240. */
  readonly deleteTimeout?: number | undefined;
  /** Makes every write a dry run, deletions included. */
  readonly dryRun?: boolean | undefined;
}

/** The options of `Resource` itself. Other keys, such as `spec`, go into the manifest as they are. */
export interface GenericOptions extends CommonOptions, WholeObject, Values {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
}

export interface DeployOptions<Instance = KubeObject> extends ReadyOptions<Instance> {
  /** Also waits until the object is ready. */
  readonly wait?: boolean | undefined;
}

/** Without a namespace, all namespaces. Selectors reach the server unchanged. */
export interface GetOptions
  extends Omit<Query, 'resource' | 'metadataOnly'>,
    Pick<GenericOptions, 'client' | 'apiVersion' | 'kind'> {
  /** Yields plain objects in place of wrappers. */
  readonly raw?: boolean | undefined;
}

interface ClassOf<Wrapper> {
  new (options: { manifest: object; client?: KubeClient | undefined }): Wrapper;
  readonly definition: KindDefinition | undefined;
}

const CONDITION_TIMEOUT = 300;

export function genericDefinition({ apiVersion, kind }: Pick<GenericOptions, 'apiVersion' | 'kind'>): KindDefinition {
  if (!apiVersion || !kind) throw new RunbookError('usage', 'a plain Resource needs `apiVersion` and `kind`');
  return { apiVersion, kind, namespaced: true, parameters: {}, parametersAt: 'root', readiness: 'conventions' };
}

/** One object: its manifest, its life on a cluster, and waits on it. Constructing one needs no cluster. */
export class Resource<out Model = unknown> extends ResourceClient<KubeObject & Model> {
  static readonly definition: KindDefinition | undefined = undefined;

  protected readonly deleteTimeout: number;
  readonly #definition: KindDefinition;
  readonly #values: Values;
  readonly #whole: KubeObject | undefined;
  readonly #teardown: boolean;
  #isDeployed = false;

  constructor(options: GenericOptions) {
    const { apiVersion, kind, name, namespace, client, teardown, deleteTimeout, dryRun, ...rest } = options;
    const { manifest, yamlFile, ...values } = rest;
    const whole = wholeObjectOf(new.target.definition, { manifest, yamlFile }, values);
    const definition =
      new.target.definition ??
      genericDefinition({ apiVersion: whole?.apiVersion ?? apiVersion, kind: whole?.kind ?? kind });
    const place = whole?.metadata.namespace ?? namespace ?? definition.defaultNamespace;
    super({
      apiVersion: whole?.apiVersion ?? definition.apiVersion,
      kind: definition.kind,
      name: whole?.metadata.name ?? name ?? definition.fixedName,
      namespace: definition.namespaced ? place : undefined,
      client,
      dryRun,
    });
    this.deleteTimeout = deleteTimeout ?? DEFAULT_TIMEOUT;
    this.#definition = definition;
    this.#values = values;
    this.#whole = whole;
    this.#teardown = teardown ?? true;
  }

  /** The objects of this kind. */
  static get<Wrapper extends Resource>(
    this: ClassOf<Wrapper>,
    options: GetOptions & { readonly raw: true },
  ): AsyncGenerator<InstanceOf<Wrapper>>;
  static get<Wrapper extends Resource>(this: ClassOf<Wrapper>, options?: GetOptions): AsyncGenerator<Wrapper>;
  static async *get(this: ClassOf<Resource>, options: GetOptions = {}): AsyncGenerator<Resource | KubeObject> {
    const { namespace, labelSelector, fieldSelector, raw } = options;
    const client = options.client ?? (await defaultClient());
    // biome-ignore lint/complexity/noThisInStatic: it is the kind's own class that must answer.
    const resource = await servedResource(client, this.definition ?? genericDefinition(options));
    const { items } = await client.list({ resource, namespace, labelSelector, fieldSelector });
    for (const manifest of items) yield raw ? manifest : new this({ manifest, client });
  }

  /** A new copy each time. It throws an `InvalidResourceError` with every rule that the parameters break. */
  toManifest(): KubeObject & Model {
    const { apiVersion, kind, name, namespace } = this;
    const manifest = this.#whole
      ? copyOf({ ...this.#whole, apiVersion, kind, metadata: { ...this.#whole.metadata, name, namespace } })
      : validManifest(this.#definition, { name, namespace }, this.#values);
    return manifest as KubeObject & Model;
  }

  toYaml(): string {
    return dumpYaml(toValue(this.toManifest()), { flowStyle: false, sortKeys: false, allowUnicode: true });
  }

  /** Creates the object, with strict field validation. It is an error if the object exists. */
  async deploy({ wait, ...options }: DeployOptions<KubeObject & Model> = {}): Promise<this> {
    const manifest = this.toManifest();
    const mayAdopt = isNamedBy('REUSE_IF_RESOURCE_EXISTS', this.kind, this);
    options.signal?.throwIfAborted();
    try {
      await this.create(manifest, { fieldValidation: 'Strict' });
    } catch (error) {
      if (!mayAdopt || !isApiError(error, 409)) throw error;
    }
    this.#isDeployed = true;
    if (wait && !this.isDryRun) await this.waitReady(options);
    return this;
  }

  /** Deletes the object, and waits until it is gone. It is no error if there is none. */
  async cleanUp(options: WaitOptions = {}): Promise<void> {
    if (isNamedBy('SKIP_RESOURCE_TEARDOWN', this.kind, this)) return;
    const wait = { ...options, timeout: options.timeout ?? this.deleteTimeout };
    await this.beforeCleanUp?.(wait);
    // For a Job, the API's default would leave the pods behind.
    await this.delete({ ...wait, wait: true, body: { propagationPolicy: 'Background' } });
    this.#isDeployed = false;
  }

  /**
   * Sends a JSON merge patch. With `wait`, it then waits until the object is ready.
   * The compiler takes any patch, unless you add `satisfies StrictPatch<Kind>`.
   */
  async update(
    patch: MergePatch<KubeObject & Model> | object,
    { wait, ...options }: DeployOptions<KubeObject & Model> = {},
  ): Promise<KubeObject & Model> {
    options.signal?.throwIfAborted();
    const before = wait ? await this.read() : undefined;
    const after = await this.patch('merge', copyOf(patch), { fieldValidation: 'Strict' });
    if (!wait || this.isDryRun) return after as KubeObject & Model;
    const since = before?.metadata.generation === after.metadata.generation ? undefined : after;
    return this.waitReady({ ...options, since });
  }

  /** Until the object exists. */
  wait(options: WaitOptions = {}): Promise<KubeObject & Model> {
    return this.waitFor({ goal: 'to exist', isReached: () => true }, options);
  }

  /** Until `status.phase` is `phase`. It fails at once on `stopStatus`, which is `Failed` by default. */
  waitForStatus(
    phase: string,
    { stopStatus = 'Failed', ...options }: WaitOptions & { readonly stopStatus?: string | undefined } = {},
  ): Promise<KubeObject & Model> {
    return this.waitFor(phaseGoal(phase, stopStatus), options);
  }

  waitForCondition(
    type: string,
    status: 'True' | 'False' | 'Unknown' = 'True',
    options: WaitOptions & ConditionDetails = {},
  ): Promise<KubeObject & Model> {
    const timeout = options.timeout ?? CONDITION_TIMEOUT;
    return this.waitFor(conditionGoal(type, status, options), { ...options, timeout });
  }

  /** By the kind's own rules. It throws a `ResourceFailedError` as soon as the object has failed. */
  async waitReady(options: ReadyOptions<KubeObject & Model> = {}): Promise<KubeObject & Model> {
    const { client, target } = await this.locate();
    const [object] = await waitReady(client, target, readinessOf(this.#definition, target), options);
    return object as KubeObject & Model;
  }

  /** For a kind whose effects outlast its deletion: undoes them. */
  protected beforeCleanUp?(options: WaitOptions): Promise<void>;

  protected async waitFor(goal: Goal, options: WaitOptions): Promise<KubeObject & Model> {
    const { client, target } = await this.locate();
    const [object] = await waitForEach(client, target, goal, options);
    return object as KubeObject & Model;
  }

  protected setUp(signal: AbortSignal): Promise<unknown> {
    return this.deploy({ signal });
  }

  /** A scope removes only what its own wrapper deployed. */
  protected async tearDown(): Promise<void> {
    if (this.#isDeployed && this.#teardown) await this.cleanUp();
  }
}

type InstanceOf<Wrapper extends Resource> = Awaited<ReturnType<Wrapper['instance']>>;

/** An object of this wrapper's kind, on which a field that the kind does not list is an error. */
export type Strict<Wrapper extends Resource> = Exact<InstanceOf<Wrapper>>;

/** A patch for this wrapper's kind, in which a field that the kind does not list is an error. */
export type StrictPatch<Wrapper extends Resource> = MergePatch<InstanceOf<Wrapper>>;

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
