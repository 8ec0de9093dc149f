// Inventory sources that need one of Ansible's plugins.
import type { Warn } from '../../data/errors.ts';
import { problemError, RunbookError } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import type { Dict } from '../../data/value.ts';
import type { PluginGroup, PluginReader } from '../../playbook/inventory/index.ts';
import type { PythonOptions } from '../python/process.ts';
import { pythonTimeout } from '../python/process.ts';
import { decode, type Wire } from '../python/wire.ts';
import type { Ansible } from './ansible.ts';

interface Reply {
  readonly hosts: readonly (readonly [string, Wire])[];
  readonly groups: readonly (Omit<PluginGroup, 'variables'> & { readonly variables: Wire })[];
}

/** A plugin's values come from outside the project, so they are data. */
const variablesIn = (wire: Wire) => new Map(Array.from(decode(wire) as Dict, ([name, value]) => [str(name), value]));

/** `session` spans one reading of the inventory, since the worker remembers the earlier sources. */
export function pluginReader(
  ansible: Ansible,
  { cwd, env, whenReady }: PythonOptions,
  session: AbortSignal,
  warn: Warn,
): PluginReader {
  return async (sources, refusal) => {
    const { absence } = ansible;
    if (absence) throw problemError({ ...refusal, hint: `${absence}; or ${refusal.hint}` });
    await whenReady?.();
    const path = sources.at(-1);
    const caller = {
      subject: `the inventory ${path}`,
      directories: [cwd],
      session,
      signal: session,
      environment: env,
      timeout: pythonTimeout(env),
      warn: (message: string) => warn({ code: 'structure', message, origin: refusal.origin }),
    };
    try {
      const { hosts, groups } = await ansible.call<Reply>({ op: 'inventory', sources }, caller);
      return {
        hosts: new Map(hosts.map(([name, variables]) => [name, variablesIn(variables)])),
        groups: groups.map((group) => ({ ...group, variables: variablesIn(group.variables) })),
      };
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      throw new RunbookError(error.code, `cannot read the inventory ${path}: ${error.message}`, {
        ...error,
        origin: refusal.origin,
      });
    }
  };
}
