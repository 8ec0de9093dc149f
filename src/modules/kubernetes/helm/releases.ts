import { RunbookError } from '../../../data/errors.ts';
import { toJson } from '../../../data/plain.ts';
import { isTruthy } from '../../../data/python.ts';
import { type Dict, isDict, isList, type List, type Value } from '../../../data/value.ts';
import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import { isCredentialKey, secretsUnder } from '../../../engine/masking/secrets.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { escapePattern } from '../../../template/python/regex.ts';
import { noteSecrets } from '../cluster.ts';
import type { Helm } from './program.ts';

// States are always named, because Helm 3 and Helm 4 list different ones by default.
export const LIVE_STATES = ['deployed', 'failed'];
export const ALL_STATES = [...LIVE_STATES, 'pending', 'superseded', 'uninstalled', 'uninstalling'];

/** The row with that name in what `helm list` or `helm repo list` gives. */
export const rowNamed = (rows: List | null, name: string): Dict | undefined =>
  rows?.filter(isDict).find((row) => row.get('name') === name);

/** The release's row in `helm list`, with its values. */
export async function findRelease(
  helm: Helm,
  name: string,
  states: readonly string[],
  allValues = false,
): Promise<Dict | undefined> {
  const filter = `--filter=^${escapePattern(name)}$`;
  const row = rowNamed(await helm.json(isList, ['list', filter, ...states.map((state) => `--${state}`)]), name);
  if (!row) return undefined;
  const values = (await helm.json(isDict, ['get', 'values', ...(allValues ? ['--all'] : [])], name)) ?? new Map();
  noteCredentialsIn(values, helm.context);
  // Only the manifest can tell which of the other values are secret.
  if (isTruthy(values)) noteSecretsIn(await textOfRelease(helm, 'manifest', name), helm.context);
  return new Map(row).set('release_values', values).set('values', values);
}

export const textOfRelease = async (helm: Helm, part: 'manifest' | 'hooks' | 'notes', name: string): Promise<string> =>
  (await helm.run(['get', part, '--', name])).stdout;

/** Renders a release on the server, and gives it as Helm would store it. `args` end in `--` and the names. */
export function dryRunOnServer(helm: Helm, verb: readonly string[], args: readonly string[]): Promise<Dict | null> {
  const split = args.indexOf('--');
  return helm.json(isDict, [...verb, '--dry-run=server', ...args.slice(0, split)], ...args.slice(split + 1));
}

export function noteCredentialsIn(values: Value, context: TaskContext): void {
  for (const secret of secretsUnder(values, isCredentialKey)) context.addSecret(secret);
}

/** Masks the values of the Secrets among some manifests. */
export function noteSecretsIn(manifests: string, context: TaskContext): void {
  for (const document of manifests.split(/^---$/m).filter((text) => /\bkind"?: *["']?Secret/.test(text))) {
    try {
      for (const object of loadYamlDocuments(document)) noteSecrets(toJson(object), context);
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      context.warn('a rendered Secret could not be read, so its values are not masked');
    }
  }
}
