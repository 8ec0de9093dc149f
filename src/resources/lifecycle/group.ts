import type { DeployOptions, Resource } from '../resource.ts';
import { runAll, Scoped, undoneOnFailure } from './scope.ts';

/** Wrappers that are deployed in order, and cleaned up in reverse. */
export class ResourceGroup<const Members extends readonly Resource[] = readonly Resource[]> extends Scoped {
  readonly members: Members;

  constructor(members: Members) {
    super();
    this.members = members;
  }

  /** Checks every manifest first. If a member then fails, those that were created are torn down. */
  async deploy(options?: DeployOptions): Promise<this> {
    await runAll(this.members.map((member) => () => member.toManifest()));
    const deployAll = async () => {
      for (const member of this.members) await member.deploy(options);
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
