import type { JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { mergeJson } from '../apply/merge.ts';
import { copyOf } from '../declaring/manifest.ts';
import { param, type ValuesOf } from '../declaring/parameters.ts';
import { undoneOnFailure } from '../lifecycle/scope.ts';
import type * as models from '../models/nmstate.ts';
import type { DeployOptions, KindOptions } from '../resource.ts';
import { defineKind } from '../resource.ts';
import { conditionOf, isTrue, objectsAt } from '../status.ts';
import type { WaitOptions } from '../waiting/wait.ts';
import { enactmentsCatchUp, enactmentsOf, failingEnactments, portSettings } from './shared/nmstate.ts';
import { count, countOrPercentage, objectName, text, textMap, texts } from './shared/parameters.ts';
import { condition, failedUnless } from './shared/states.ts';

const INTERFACES = 'spec.desiredState.interfaces';

const ip = {
  enabled: param.boolean(),
  dhcp: param.boolean(),
  'auto-dns': param.boolean(),
  address: param.list(param.openObject({ ip: text.required(), 'prefix-length': count.required() })),
};
const interfaceFields = {
  name: objectName,
  type: text,
  state: text,
  mtu: count,
  ipv4: param.openObject(ip),
  ipv6: param.openObject({ ...ip, autoconf: param.boolean() }),
};

const parameters = {
  nodeSelector: textMap,
  capture: textMap,
  maxUnavailable: countOrPercentage,
  interfaces: param.list(param.openObject(interfaceFields)).at(INTERFACES),
  routes: param.model().at('spec.desiredState.routes'),
  dnsResolver: param.model().at('spec.desiredState.dns-resolver'),
  /** More of nmstate's state, which no server checks for typing mistakes. */
  desiredState: param.model(),
  /** Interfaces that the policy takes over. `deploy` saves their IP settings, and `cleanUp` puts them back. */
  ports: texts.at(null),
};

const failed = failedUnless('Available', 'FailedToConfigure', 'NoMatchingNode');

export class NodeNetworkConfigurationPolicy extends defineKind({
  apiVersion: 'nmstate.io/v1',
  kind: 'NodeNetworkConfigurationPolicy',
  namespaced: false,
  model: param.model<models.NodeNetworkConfigurationPolicy>(),
  parameters,
  libraryOnly: ['ports'],
  readiness: {
    timeout: 480,
    ready: condition('Available'),
    failed,
    followUp: { when: 'no enactment is behind', wait: enactmentsCatchUp },
    stamp(policy) {
      const { status, reason, lastTransitionTime } = conditionOf(policy, 'Available') ?? {};
      return `${status} ${reason} ${lastTransitionTime}`;
    },
    explain: failingEnactments,
  },
}) {
  readonly #ports: readonly string[];
  #savedPorts: readonly JsonObject[] = [];
  #setInterfaces: readonly JsonObject[] = [];

  constructor(options: KindOptions<typeof parameters>) {
    super(options);
    this.#ports = options.ports ?? [];
  }

  /** Adds an interface to the manifest, in place of any of the same name. It sends nothing. */
  setInterface(settings: ValuesOf<typeof interfaceFields> & Readonly<Record<string, unknown>>): this {
    this.#setInterfaces = replacedByName(this.#setInterfaces, [copyOf(settings)]);
    return this;
  }

  override toManifest(): KubeObject & models.NodeNetworkConfigurationPolicy {
    const manifest = super.toManifest();
    if (this.#setInterfaces.length === 0) return manifest;
    const interfaces = replacedByName(objectsAt(manifest, INTERFACES), this.#setInterfaces);
    return copyOf(mergeJson(manifest, { spec: { desiredState: { interfaces } } }));
  }

  /** What each node, or one node, has made of the policy. */
  async enactments(node?: string): Promise<KubeObject[]> {
    return enactmentsOf(await this.connect(), this.name, node);
  }

  /** Saves the settings of `ports`, creates the policy and, unless `wait` is false, waits. A failure is cleaned up. */
  override async deploy({ wait = true, ...options }: DeployOptions = {}): Promise<this> {
    const manifest = this.toManifest();
    this.#savedPorts = await portSettings(await this.connect(), manifest, this.#ports);
    await super.deploy({ signal: options.signal });
    if (wait && !this.isDryRun)
      await undoneOnFailure(
        () => this.waitReady(options),
        () => this.tearDown(),
      );
    return this;
  }

  /** Deleting a policy leaves the nodes as they are, so it must first ask for the opposite. */
  protected override async beforeCleanUp(options: WaitOptions): Promise<void> {
    const policy = await this.read();
    if (!policy) return;
    // A node on which a policy fails rolls it back by itself.
    if (failed.cause(policy) && !(await this.enactments()).some((one) => isTrue(one, 'Available'))) return;
    const absent = objectsAt(policy, INTERFACES).map(({ name, type }) => ({ name, type, state: 'absent' }));
    const interfaces = replacedByName(absent, this.#savedPorts);
    if (interfaces.length > 0)
      await this.update({ spec: { desiredState: { interfaces } } }, { ...options, wait: true });
  }
}

function replacedByName(held: readonly JsonObject[], added: readonly JsonObject[]): JsonObject[] {
  const replaced = held.map((one) => added.find(({ name }) => name === one.name) ?? one);
  return [...replaced, ...added.filter((one) => !replaced.includes(one))];
}
