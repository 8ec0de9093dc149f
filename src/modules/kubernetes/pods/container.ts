import { didYouMean, RunbookError } from '../../../data/errors.ts';
import { containerNames, type ExecOptions, exec, podTarget } from '../../../kube/exec.ts';
import type { KubeClient } from '../../../kube/types.ts';
import { readExisting } from './read-existing.ts';

type Address = Pick<ExecOptions, 'namespace' | 'pod' | 'container'>;

/** The container on the far side of a copy. */
export class Container {
  readonly #client: KubeClient;
  readonly #address: Address;

  private constructor(client: KubeClient, address: Address) {
    this.#client = client;
    this.#address = address;
  }

  static async find(client: KubeClient, { namespace, pod, container }: Address): Promise<Container> {
    const object = await readExisting(client, await podTarget(client, namespace, pod));
    const names = containerNames(object);
    if (!container && names.length > 1) {
      throw new RunbookError('argument', "Pod contains more than 1 container, option 'container' should be set");
    }
    const all = [
      ...names,
      ...containerNames(object, 'initContainers'),
      ...containerNames(object, 'ephemeralContainers'),
    ];
    if (container && !all.includes(container)) {
      throw new RunbookError('argument', `Pod has no container ${container}`, { hint: didYouMean(container, all) });
    }
    return new Container(client, { namespace, pod, container: container || names[0] });
  }

  async isFolder(path: string): Promise<boolean> {
    return (await exec(this.#client, { ...this.#address, command: ['test', '-d', path] })).exitCode === 0;
  }

  /** Throws unless the command succeeds. */
  async run(command: readonly string[], streams: Pick<ExecOptions, 'stdin' | 'stdout'>): Promise<void> {
    const { exitCode, stderr } = await exec(this.#client, { ...this.#address, command, ...streams });
    if (exitCode === 0) return;
    throw new RunbookError(
      'failed',
      `\`${command[0]}\` failed in pod ${this.#address.pod} (${exitCode}): ${stderr.trim()}`,
    );
  }
}

/** Keeps a path that starts with a dash from being read as an option. */
export const asOperand = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

/** The last part of a path. `folder/` and `folder/.` have none: they stand for the folder's contents. */
export const ownName = (path: string): string => (path.split('/').at(-1) ?? '').replace(/^\.\.?$/, '');
