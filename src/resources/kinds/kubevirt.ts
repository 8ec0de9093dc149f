import * as models from '../models/kubevirt.ts';
import type { DeployOptions } from '../resource.ts';
import { isTrue } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { failedInPhase, phaseOf, RETRY_SECONDS } from './shared/states.ts';

export class VirtualMachineInstance extends modelled(models.VirtualMachineInstance, {
  ready: {
    when: 'phase Running, and Ready',
    test: (instance) => phaseOf(instance) === 'Running' && isTrue(instance, 'Ready'),
  },
  // Succeeded means that it has shut down, and an instance never starts again.
  failed: { ...failedInPhase('Failed', 'Succeeded'), final: true },
}) {}

const stateOf = ({ status }: models.VirtualMachine): string => status?.printableStatus ?? 'not known yet';
const hasRequests = ({ status }: models.VirtualMachine): boolean => Boolean(status?.stateChangeRequests?.length);

export class VirtualMachine extends modelled(models.VirtualMachine, {
  ready: {
    when: '`status.ready`, with no start or stop pending',
    test: (machine) => machine.status?.ready === true && !hasRequests(machine),
  },
  failed: {
    when: 'CrashLoopBackOff or DataVolumeError is its `printableStatus`',
    cause: (machine) => (/^(CrashLoopBackOff|DataVolumeError)$/.test(stateOf(machine)) ? stateOf(machine) : undefined),
  },
  stuck: {
    when: 'still Failure, or still without a node, an image or a claim',
    after: RETRY_SECONDS,
    test: (machine) => isTrue(machine, 'Failure') || /^Err|^ImagePullBackOff$/.test(stateOf(machine)),
  },
  explain: (machine) => [`Its state is ${stateOf(machine)}.`],
}) {
  /** With `wait`, until it is ready. */
  async start({ wait, ...options }: DeployOptions = {}): Promise<void> {
    await this.#ask('start', options);
    if (wait && !this.isDryRun) await this.waitReady(options);
  }

  /** With `wait`, until it has stopped. */
  async stop({ wait, ...options }: DeployOptions = {}): Promise<void> {
    await this.#ask('stop', options);
    if (!wait || this.isDryRun) return;
    const until = (machine?: models.VirtualMachine) =>
      !!machine && stateOf(machine) === 'Stopped' && !hasRequests(machine);
    await this.waitUntil({ ...options, goal: 'to stop', until });
  }

  /** With `wait`, until the new instance is ready. KubeVirt notes the request in the status before it answers. */
  async restart({ wait, ...options }: DeployOptions = {}): Promise<void> {
    await this.#ask('restart', options);
    if (wait && !this.isDryRun) await this.waitReady(options);
  }

  async #ask(action: string, { signal }: DeployOptions): Promise<void> {
    const [{ client, target }, { pathOf }] = await Promise.all([this.locate(action), import('../../kube/paths.ts')]);
    const resource = { ...target.resource, group: 'subresources.kubevirt.io', version: 'v1' };
    // KubeVirt reads `dryRun` from the body alone.
    const dryRun = this.isDryRun ? { query: { dryRun: 'All' }, body: { dryRun: ['All'] } } : { body: {} };
    await client
      .with({ signal })
      .request({ method: 'PUT', path: pathOf({ ...target, resource }), isAction: true, ...dryRun });
  }
}
