// The variables that describe a task's connection, where no variable of that name is defined.
// Under `delegate_to` they describe the delegate's. Only a task has them, so they are not in `hostvars`.

import type { Binding, Variables } from '../../template/api.ts';
import type { Place } from './place.ts';

interface ConnectionSetting {
  /** The variables that set it, strongest first. Each of them gives it too. */
  readonly names: readonly string[];
  byDefault(place: Place, host: string): Binding | undefined;
}

const SETTINGS: readonly ConnectionSetting[] = [
  {
    names: ['ansible_connection'],
    byDefault: ({ run, scope }, host) =>
      run.inventory.isImplicit(host)
        ? 'local'
        : (scope.settings.get('connection') ?? run.options.connection ?? run.project.config.transport),
  },
  {
    names: ['ansible_ssh_host', 'ansible_host'],
    byDefault: ({ run, delegate }, host) => delegate ?? (run.inventory.isImplicit(host) ? '127.0.0.1' : host),
  },
  {
    names: ['ansible_ssh_user', 'ansible_user'],
    byDefault: ({ run, scope }) => scope.settings.get('remote_user') ?? run.project.config.remoteUser,
  },
  { names: ['ansible_ssh_port', 'ansible_port'], byDefault: ({ run }) => run.project.config.remotePort },
  { names: ['ansible_ssh_timeout', 'ansible_timeout'], byDefault: ({ run }) => run.project.config.connectionTimeout },
  { names: ['ansible_ssh_pipelining', 'ansible_pipelining'], byDefault: ({ run }) => run.project.config.pipelining },
  {
    names: ['ansible_ssh_private_key_file', 'ansible_private_key_file'],
    byDefault: ({ run }) => run.project.config.privateKeyFile,
  },
  { names: ['ansible_shell_executable'], byDefault: ({ run }) => run.project.config.executable },
];

const BY_NAME = new Map(SETTINGS.flatMap((setting) => setting.names.map((name) => [name, setting])));

/** A task that runs in Ansible gets the variables that are listed. There, the others would outrank its own settings. */
const LISTED = ['ansible_connection', 'ansible_host'];

export function connectionDefaults(place: Place, definedAt: (place: Place) => Variables): Variables | undefined {
  const { run, play, host, delegate } = place;
  if (!play || !host) return undefined;
  const get = (name: string): Binding | undefined => {
    const setting = BY_NAME.get(name);
    if (!setting) return undefined;
    const target = delegate === undefined ? host : run.host(delegate);
    const defined = definedAt({ ...place, host: target });
    const given = setting.names.map((spelling) => defined.get(spelling)).find((binding) => binding !== undefined);
    return given ?? setting.byDefault(place, target.name);
  };
  return { get, keys: () => LISTED };
}
