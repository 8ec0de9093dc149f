// An error is made far below the call that it ends, and often on another tick, so its own stack is of no use. Importing
// this gives the errors of the wrappers their caller's stack. That costs time on each call, so playbooks do without it.
import { RunbookError } from '../data/errors.ts';
import { VirtualMachine } from './kinds/kubevirt.ts';
import { ResourceEditor } from './lifecycle/editor.ts';
import { ResourceGroup } from './lifecycle/group.ts';
import { Resource } from './resource.ts';

/** The methods return promises or generators. */
function showCallers<Name extends string>(
  owner: Record<Name, (...args: never[]) => Promise<unknown> | AsyncGenerator>,
  names: readonly Name[],
): void {
  for (const name of names) {
    const method = owner[name];
    const traced = function (this: unknown, ...args: never[]) {
      const call = new Error();
      const rethrow = (error: unknown): never => {
        // The first two lines are the heading of `call`, and this function.
        if (error instanceof RunbookError) error.stack = [error, ...`${call.stack}`.split('\n').slice(2)].join('\n');
        throw error;
      };
      const result = method.apply(this, args);
      return Symbol.asyncIterator in result ? guarded(result, rethrow) : result.catch(rethrow);
    };
    Object.defineProperty(owner, name, { value: traced, writable: true, configurable: true });
  }
}

async function* guarded(generator: AsyncGenerator, rethrow: (error: unknown) => never): AsyncGenerator {
  try {
    yield* generator;
  } catch (error) {
    rethrow(error);
  }
}

showCallers(Resource, ['get']);
showCallers(Resource.prototype, [
  'read',
  'readText',
  'instance',
  'exists',
  'conditionMessage',
  'watch',
  'events',
  'create',
  'replace',
  'patch',
  'delete',
  'deploy',
  'update',
  'cleanUp',
  'wait',
  'waitUntil',
  'waitDeleted',
  'waitForStatus',
  'waitForCondition',
  'waitReady',
]);
showCallers(VirtualMachine.prototype, ['start', 'stop', 'restart']);
showCallers(ResourceEditor.prototype, ['apply', 'restore']);
showCallers(ResourceGroup.prototype, ['deploy', 'cleanUp']);
