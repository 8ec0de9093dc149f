// `--sandbox`: the project's CustomResourceDefinitions, found and applied.
import { globSync } from 'tinyglobby';
import { RunbookError } from '../../data/errors.ts';
import { readSource } from '../../data/files.ts';
import { isJsonObject, toJson } from '../../data/plain.ts';
import { loadYamlDocuments } from '../../data/yaml/read.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import { requireResource } from '../../operator/config/watches.ts';
import { errorFields, type Log } from '../../operator/log.ts';
import { CustomResourceDefinition } from '../../resources/kinds/custom-resource-definition.ts';
import { objectsAt, textAt } from '../../resources/status.ts';

const GROUP = 'apiextensions.k8s.io';
const CRD = { group: GROUP, version: 'v1', kind: 'CustomResourceDefinition', apiVersion: `${GROUP}/v1` };

/** Other people's code, tests, and what a role or a chart installs by itself. */
const IGNORED = ['**/{node_modules,vendor,venv,ansible_collections,molecule,files,templates}/**'];
const SERVING_SECONDS = 30;

/** One that cannot be applied is logged, and the others go on. */
export async function applyDefinitions(folder: string, client: KubeClient, log: Log): Promise<void> {
  const definitions = new Map<string | undefined, { file: string; definition: KubeObject }>();
  const report = (file: string, error: unknown): void => {
    client.scope.signal?.throwIfAborted();
    if (!(error instanceof RunbookError)) throw error;
    log.write('error', 'cannot apply a CustomResourceDefinition', { file, ...errorFields(error) });
  };
  for (const file of filesIn(folder)) {
    try {
      for (const definition of definitionsIn(file)) {
        if (!definitions.has(definition.metadata.name)) definitions.set(definition.metadata.name, { file, definition });
      }
    } catch (error) {
      report(file, error);
    }
  }
  const applying = [...definitions.values()].map(({ file, definition }) =>
    apply(definition, client).then(
      () => log.write('info', 'applied a CustomResourceDefinition', { name: definition.metadata.name, file }),
      (error: unknown) => report(file, error),
    ),
  );
  await Promise.all(applying);
}

/** The scaffold's `config/crd` comes first, since a bundle or a release holds older copies. */
function filesIn(folder: string): string[] {
  const find = (pattern: string) => globSync(pattern, { cwd: folder, ignore: IGNORED, absolute: true });
  const nearestFirst = (one: string, other: string) =>
    one.split('/').length - other.split('/').length || (one < other ? -1 : 1);
  return [...new Set(['config/crd/', ''].flatMap((start) => find(`${start}**/*.{yml,yaml,json}`).sort(nearestFirst)))];
}

/** Kustomize's patches have the same kind, and are no whole definitions. */
function definitionsIn(file: string): KubeObject[] {
  const { name, text } = readSource(file);
  if (!/\bkind"?:\s*["']?CustomResourceDefinition\b/.test(text)) return [];
  return loadYamlDocuments(text, name)
    .map((document) => toJson(document))
    .filter(isJsonObject)
    .flatMap((object) => [object, ...objectsAt(object, 'items')])
    .filter(
      (object): object is KubeObject =>
        object.kind === CRD.kind && ['metadata.name', 'spec.names.kind'].every((path) => textAt(object, path)),
    );
}

/** Resolves once the kind is served, so that whoever reads the kubeconfig's path can use it at once. */
async function apply(definition: KubeObject, client: KubeClient): Promise<void> {
  const { name = '' } = definition.metadata;
  const target = { resource: await requireResource(client, CRD), name };
  await client.patch(target, 'apply', definition, { fieldManager: 'runbook', force: true });
  await new CustomResourceDefinition({ name, client }).waitReady({ timeout: SERVING_SECONDS });
}
