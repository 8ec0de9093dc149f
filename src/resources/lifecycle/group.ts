import { isJsonObject } from '../../data/plain.ts';
import { documentsOf } from '../declaring/whole-object.ts';
import { InvalidResourceError } from '../errors.ts';
import { wrapperClassOf } from '../registry.ts';
import type { CommonOptions, DeployOptions, Resource } from '../resource.ts';
import { textAt, valueAt } from '../status.ts';
import { runAll, Scoped, undoneOnFailure } from './scope.ts';

/** Wrappers that are deployed in order, and cleaned up in reverse. */
export class ResourceGroup<const Members extends readonly Resource[] = readonly Resource[]> extends Scoped {
  readonly members: Members;

  constructor(members: Members) {
    super();
    this.members = members;
  }

  /** A member for each object in the file, of its kind's own class. A `List` gives its items. */
  static fromYamlFile(path: string, options: Omit<CommonOptions, 'name'> = {}): ResourceGroup {
    const problems: string[] = [];
    const members = documentsOf(path)
      .flatMap((document) => {
        const items = textAt(document, 'kind')?.endsWith('List') && valueAt(document, 'items');
        return Array.isArray(items) ? items : [document];
      })
      .flatMap((manifest, index) => {
        const [apiVersion, kind] = [textAt(manifest, 'apiVersion'), textAt(manifest, 'kind')];
        if (apiVersion && kind && isJsonObject(manifest))
          return new (wrapperClassOf({ apiVersion, kind }))({ ...options, manifest });
        problems.push(`object ${index + 1} needs \`apiVersion\` and \`kind\``);
        return [];
      });
    if (problems.length === 0 && members.length > 0) return new ResourceGroup(members);
    throw new InvalidResourceError(path, problems.length > 0 ? problems : ['it holds no object']);
  }

  /** Checks every manifest first. If a member then fails, those that were created are torn down. */
  async deploy(options?: DeployOptions): Promise<this> {
    await runAll(this.members.map((member) => () => member.toManifest()));
    const deployAll = async () => {
      for (const member of this.members) {
        // A later member may be of the kind that this one defines.
        const mustWait = member.kind === 'CustomResourceDefinition' && member !== this.members.at(-1);
        await member.deploy(mustWait ? { ...options, wait: true } : options);
      }
    };
    await undoneOnFailure(deployAll, () => this.tearDown());
    return this;
  }

  /** Carries on past failures, and throws them together. */
  cleanUp(): Promise<void> {
    return runAll(this.members.toReversed().map((member) => () => member.cleanUp()));
  }

  protected setUp(signal: AbortSignal): Promise<unknown> {
    return this.deploy({ signal });
  }

  protected tearDown(): Promise<void> {
    return runAll(this.members.toReversed().map((member) => () => member[Symbol.asyncDispose]()));
  }
}
