// Keeps a sandboxed run on the sandbox.
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { proxyAddress } from '../../system/proxy.ts';
import { type Defaults, resolveSettings, type Settings, type Sources } from './settings.ts';

/** Variables describe some other cluster, so they are ignored, except for an identity that a task takes on. */
export function sandboxVariables(env: Environment, runEnv: Environment): Environment {
  const setByTask = (name: string) => (env[name] === runEnv[name] ? undefined : env[name]);
  return {
    HOME: env.HOME,
    K8S_AUTH_IMPERSONATE_USER: setByTask('K8S_AUTH_IMPERSONATE_USER'),
    K8S_AUTH_IMPERSONATE_GROUPS: setByTask('K8S_AUTH_IMPERSONATE_GROUPS'),
  };
}

/** A task may bring its own credentials for the sandbox, and nothing that leads elsewhere. */
export function sandboxSettings(sources: Sources, sandbox: Defaults, onFile: (path: string) => void): Settings {
  const own = resolveSettings({ ...sources, options: {} }, sandbox, onFile);
  const refusal = (named: string) =>
    new RunbookError('sandbox', `this task names ${named}, but the run may reach only the sandbox`, {
      hint: "remove the task's `kubeconfig`, `context`, `host` or `proxy`, or run without --sandbox",
    });
  const { kubeconfig, context } = sources.options;
  if (!kubeconfig && context && context !== own.context) throw refusal(`the context \`${context}\``);
  const settings = resolveSettings(sources, sandbox, onFile);
  if (settings.cluster.server !== own.cluster.server) throw refusal(`the server ${settings.cluster.server}`);
  if (settings.proxy) throw refusal(`the proxy ${proxyAddress(settings.proxy.url)}`);
  return settings;
}
