import { didYouMean, RunbookError } from '../../../data/errors.ts';
import { containerNames, type ExecOptions } from '../../../kube/exec.ts';
import type { KubeObject } from '../../../kube/types.ts';
import type { Pod } from '../../../resources/kinds/pod.ts';
import type { Resource } from '../../../resources/resource.ts';

/** For the modules that act on a pod that must be there. */
export async function readExisting(object: Resource): Promise<KubeObject> {
  const live = await object.read();
  if (live) return live;
  throw new RunbookError('failed', `${object.kind} ${object.namespace}/${object.name} not found.`);
}

/** The container on the far side of a copy. */
export class Container {
  readonly #pod: Pod;
  readonly #name: string | undefined;

  private constructor(pod: Pod, name: string | undefined) {
    this.#pod = pod;
    this.#name = name;
  }

  static async find(pod: Pod, container: string | undefined): Promise<Container> {
    const object = await readExisting(pod);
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
    return new Container(pod, container || names[0]);
  }

  async isFolder(path: string): Promise<boolean> {
    return (await this.#pod.exec(['test', '-d', path], { container: this.#name })).exitCode === 0;
  }

  /** Throws unless the command succeeds. */
  async run(command: readonly string[], streams: Pick<ExecOptions, 'stdin' | 'stdout'>): Promise<void> {
    const { exitCode, stderr } = await this.#pod.exec(command, { container: this.#name, ...streams });
    if (exitCode === 0) return;
    throw new RunbookError(
      'failed',
      `\`${command[0]}\` failed in pod ${this.#pod.name} (${exitCode}): ${stderr.trim()}`,
    );
  }
}

/** Keeps a path that starts with a dash from being read as an option. */
export const asOperand = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

/** The last part of a path. `folder/` and `folder/.` have none: they stand for the folder's contents. */
export const ownName = (path: string): string => (path.split('/').at(-1) ?? '').replace(/^\.\.?$/, '');
