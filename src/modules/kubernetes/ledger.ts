// What a run has declared, read and failed to write, on every cluster. It keeps names and labels, and no contents.

import type { Module, ModuleContext, ServiceKey, TaskContext } from '../../engine/module.ts';
import { parseFieldSelector } from '../../kube/selectors.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import type { Address, Filter } from '../../resources/registry.ts';
import { objectsAt } from '../../resources/status.ts';

/** Where a declared object is, and how it is labelled. */
export interface Labelled {
  readonly server: string;
  readonly namespace: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
}

/** One call of a module that writes. */
interface Call {
  readonly module: string;
  readonly args: unknown;
  /** Undefined until it has connected. */
  server?: string;
}

/** The server names a field manager after the user agent. These are runbook's, and those of Ansible's client. */
const USUAL_MANAGERS = ['runbook', 'OpenAPI-Generator', 'Swagger-Codegen'];

type Kind = Pick<ApiResource, 'group' | 'kind' | 'namespaced'>;

const NAMESPACE: Kind = { group: '', kind: 'Namespace', namespaced: false };
const DEFINITION: Kind = { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition', namespaced: false };

const keyOf = (server: string, { group, kind, namespaced }: Kind, { namespace, name }: Address): string =>
  [server, group, kind, (namespaced && namespace) || '', name].join(' ');

/** Objects that must stay, and those that would take one of them along if deleted: its Namespace, CRD and owners. */
export class ObjectsInUse {
  /** Names, and uids too, which are the same under every address of a cluster and in every group that serves a kind. */
  readonly #keys = new Set<string | undefined>();
  readonly #owners = new Set<string | undefined>();

  /** For an object that a task wrote to, or found as it should be. */
  add(server: string, api: ApiResource, object: KubeObject): void {
    this.addRead(server, api, object.metadata);
    if (object.metadata.uid) this.#keys.add(object.metadata.uid);
    this.addOwnersOf([object]);
  }

  addOwnersOf(objects: readonly KubeObject[]): void {
    for (const owner of objects.flatMap((object) => objectsAt(object, 'metadata.ownerReferences'))) {
      if (typeof owner.uid === 'string') this.#owners.add(owner.uid);
    }
  }

  /** Like `addRead`, and also keeps the owners of what `read` gives. The name counts even if the read fails. */
  async reading(server: string, api: ApiResource, filter: Filter, read: () => Promise<KubeObject[]>) {
    this.addRead(server, api, filter);
    const objects = await read();
    if (nameIn(filter)) this.addOwnersOf(objects);
    return objects;
  }

  /** Only a read by name counts. A selector finds whatever is there. */
  addRead(server: string, api: ApiResource, filter: Filter): void {
    const [named, namespace] = [nameIn(filter), filter.namespace];
    if (!named) return;
    this.#keys.add(keyOf(server, api, { name: named, namespace }));
    if (api.namespaced && namespace) this.#keys.add(keyOf(server, NAMESPACE, { name: namespace }));
    if (api.group) this.#keys.add(keyOf(server, DEFINITION, { name: `${api.plural}.${api.group}` }));
  }

  has(server: string, api: ApiResource, object: KubeObject): boolean {
    const { name, namespace, uid } = object.metadata;
    // A read without a namespace may have been of any.
    const keys = [uid, keyOf(server, api, { name, namespace }), keyOf(server, api, { name })];
    return this.hasDependentOf(object) || keys.some((key) => this.#keys.has(key));
  }

  hasDependentOf({ metadata: { uid } }: KubeObject): boolean {
    return this.#owners.has(uid);
  }
}

export class Ledger {
  /** Those of `k8s` tasks, in this run and in earlier ones. */
  readonly fieldManagers = new Set(USUAL_MANAGERS);
  /** The servers on which `k8s_undo` has taken writes back. */
  readonly undone = new Set<string>();
  readonly inUse = new ObjectsInUse();
  readonly #labelled = new Map<string, Labelled>();
  readonly #underWay = new Map<TaskContext, Call>();
  /** By their arguments, which all attempts of a task share. */
  readonly #failed = new Map<unknown, Call>();

  noteDeclared(server: string, { metadata: { namespace, labels } }: KubeObject): void {
    if (labels) this.#labelled.set(JSON.stringify([server, namespace, labels]), { server, namespace, labels });
  }

  /** A write to `scale` or `status` does not count. */
  wasWrittenByTask(object: KubeObject): boolean {
    return objectsAt(object, 'metadata.managedFields').some(
      ({ manager, subresource }) => !subresource && this.fieldManagers.has(String(manager)),
    );
  }

  declaredOn(server: string): Labelled[] {
    return [...this.#labelled.values()].filter((each) => each.server === server);
  }

  async track<Result>(
    module: string,
    args: unknown,
    context: ModuleContext,
    run: () => Result,
  ): Promise<Awaited<Result>> {
    this.#failed.delete(args);
    this.#underWay.set(context, { module, args });
    try {
      return await run();
    } catch (error) {
      this.noteFailure(context);
      throw error;
    } finally {
      this.#underWay.delete(context);
    }
  }

  noteServer(context: TaskContext, server: string): void {
    const call = this.#underWay.get(context);
    if (call) call.server = server;
  }

  /** A module that carries on past a failure says so itself. */
  noteFailure(context: TaskContext): void {
    const call = this.#underWay.get(context);
    if (call) this.#failed.set(call.args, call);
  }

  /** The module of a call that has failed, or has not ended, and that may have been meant for this server. */
  unfinishedOn(server: string): { readonly module: string; readonly hasFailed: boolean } | undefined {
    const find = (calls: Iterable<Call>) => [...calls].find((call) => (call.server ?? server) === server);
    const failed = find(this.#failed.values());
    const call = failed ?? find(this.#underWay.values());
    return call && { module: call.module, hasFailed: failed !== undefined };
  }
}

const nameIn = ({ name, fieldSelector }: Filter): string | undefined =>
  name ||
  (fieldSelector &&
    parseFieldSelector(fieldSelector).find(({ field, operator }) => field === 'metadata.name' && operator === '=')
      ?.value);

export const ledger: ServiceKey<Ledger> = { create: () => new Ledger() };

/** For a module that writes objects. The ledger learns of each call that fails, whatever the task makes of that. */
export function inLedger(module: Module): Module {
  const name = module.names[0].replace(/^.*\./, '');
  return {
    ...module,
    journalsWrites: true,
    run: (args, context) => context.service(ledger).track(name, args, context, () => module.run(args, context)),
  };
}
