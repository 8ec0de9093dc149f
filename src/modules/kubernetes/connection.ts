// From a task's options to a client that obeys the task: its signal, check mode, warnings and masking.
import { delimiter, isAbsolute } from 'node:path';
import { expandPath } from '../../data/files.ts';
import { isJsonObject, type Json, toJson } from '../../data/plain.ts';
import { type Dict, isDict } from '../../data/value.ts';
import type { ArgumentProblem, ModuleContext, TaskContext } from '../../engine/module.ts';
import type { ServiceKey } from '../../engine/services.ts';
import type { Connections, CredentialOptions } from '../../kube/connections.ts';
import { credentialsIn, secretObserver, secretsIn } from '../../kube/secrets.ts';
import { parseFieldSelector, parseLabelSelector, selectorProblem } from '../../kube/selectors.ts';
import type { KubeClient } from '../../kube/types.ts';

/** The options of `schemas/shared/auth.json`. */
export type AuthArgs = Omit<CredentialOptions, 'kubeconfig'> & { readonly kubeconfig?: string | Dict | undefined };

/** It has no default: the runner provides those of the cluster that the user chose. */
export const connections: ServiceKey<Connections> = {};

/** A relative path is searched for in `files/` too. */
function locateKubeconfig(paths: string | undefined, context: TaskContext): string | undefined {
  const locate = (path: string) => (path && !isAbsolute(path) && context.findFile('files', path)) || path;
  return paths
    ?.split(delimiter)
    .map((path) => locate(expandPath(path, context.environment)))
    .join(delimiter);
}

export async function clientFor(args: AuthArgs, context: TaskContext | ModuleContext): Promise<KubeClient> {
  const kubeconfig = isDict(args.kubeconfig) ? toJson(args.kubeconfig) : locateKubeconfig(args.kubeconfig, context);
  if (isJsonObject(kubeconfig)) for (const secret of credentialsIn(kubeconfig)) context.addSecret(secret);
  const client = await context
    .service(connections)
    .client(Object.assign({}, args, { kubeconfig }), context.environment, context.directory);
  return client.with({
    signal: context.signal,
    dryRun: 'checkMode' in context && context.checkMode,
    onWarning: (message) => context.warn(message),
    observers: [secretObserver((secret) => context.addSecret(secret))],
  });
}

/** Masks the values of a Secret that may be shown without ever being sent. Other kinds are left alone. */
export function noteSecrets(object: Json | undefined, context: Pick<TaskContext, 'addSecret'>): void {
  for (const secret of secretsIn(object)) context.addSecret(secret);
}

interface SelectorArgs {
  readonly label_selectors?: readonly string[] | undefined;
  readonly field_selectors?: readonly string[] | undefined;
}

/** The items are judged as the server gets them, joined: text given for a list is split even within `in (a,b)`. */
function problemsOf(option: string, items: readonly string[], parse: (text: string) => unknown): ArgumentProblem[] {
  const problem = selectorProblem(parse, items.join(','));
  if (!problem) return [];
  let { offset } = problem;
  let index = 0;
  for (const item of items) {
    if (offset <= item.length) break;
    offset -= item.length + 1;
    index += 1;
  }
  return [{ code: problem.code, message: problem.message, hint: problem.hint, path: [option, index], offset }];
}

export const checkSelectors = ({ label_selectors = [], field_selectors = [] }: SelectorArgs): ArgumentProblem[] => [
  ...problemsOf('label_selectors', label_selectors, parseLabelSelector),
  ...problemsOf('field_selectors', field_selectors, parseFieldSelector),
];
