// The objects that a helm command creates, changes and deletes, by the release's manifests before and after.

import { RunbookError } from '../../../data/errors.ts';
import { sameJson } from '../../../data/json-equality.ts';
import { isJsonObject, type Json, toJson } from '../../../data/plain.ts';
import { str } from '../../../data/python.ts';
import type { Dict } from '../../../data/value.ts';
import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import { ModuleFailure } from '../../../engine/module.ts';
import type { ApiResource, KubeObject } from '../../../kube/types.ts';
import { foldStringData, mergeJson } from '../../../resources/apply/merge.ts';
import { labelOf, textAt } from '../../../resources/status.ts';
import type { Args } from '../../generated/helm.ts';
import { noteSecrets, type TaskCluster } from '../cluster.ts';
import { CustomKinds } from '../custom-kinds.ts';
import { entersPreview, type PretendedRelease, seesPreview, targetOf } from '../preview.ts';
import { reconciled } from '../prune-guards.ts';
import { changeOf, recordInPreview, type Versions } from '../records.ts';
import type { Helm } from './program.ts';
import { dryRunOnServer, textOfRelease } from './releases.ts';

export interface Deployment {
  /** What `helm list` would then say of the release. */
  readonly row: Dict;
  /** The arguments of `helm show`, `helm template` and a dry run. Each ends in `--` and its names. */
  readonly chart: readonly string[];
  readonly template: readonly string[];
  readonly dryRun: readonly string[];
}

export interface Release {
  readonly helm: Helm;
  readonly cluster: TaskCluster;
  readonly args: Args;
  readonly exists: boolean;
  /** Undefined for a removal. */
  readonly deployment: Deployment | undefined;
  /** The task's own diff shows the manifests too. */
  readonly isInResult: boolean;
}

interface Located {
  /** Undefined if the server does not serve the kind. */
  readonly api: ApiResource | undefined;
  readonly object: KubeObject;
}

/** By kind, namespace and name. */
type Objects = ReadonlyMap<string, Located>;

const keyOf = ({ release_namespace, release_name }: Args): string => `${release_namespace}/${release_name}`;

/** Undefined unless an earlier task of a preview has deployed or removed the release. */
export const pretendedRelease = ({ context, preview }: TaskCluster, args: Args): PretendedRelease | undefined =>
  seesPreview(context) ? preview.releases.get(keyOf(args)) : undefined;

/** Runs the command, unless this is a preview, and reports the changes. If they cannot be told, that is only a warning. */
export async function reportingChanges<Output>(
  release: Release,
  run?: () => Promise<Output>,
): Promise<Output | undefined> {
  const { helm, cluster, args, exists, deployment } = release;
  const kinds = new CustomKinds();
  const read = (manifests: string) => locateAll(release, kinds, objectsIn(manifests));
  const deployed = () => textOfRelease(helm, 'manifest', args.release_name);
  const start = await unlessUnknown(helm, async () => ({
    before: await read(exists ? (pretendedRelease(cluster, args)?.manifests ?? (await deployed())) : ''),
    extras: deployment && !exists ? await missingExtras(release, kinds, deployment) : [],
  }));
  const output = await run?.();
  if (run) cluster.preview.releases.delete(keyOf(args));
  if (!start) return output;
  await unlessUnknown(helm, async () => {
    const manifests = deployment ? await (run ? deployed() : render(release, deployment)) : '';
    report(release, start.before, new Map([...start.extras, ...(await read(manifests))]));
    if (entersPreview(cluster.context)) cluster.preview.releases.set(keyOf(args), { row: deployment?.row, manifests });
  });
  return output;
}

/**
 * A release can outlive the resource that an operator installed it for, while its objects are collected with that
 * resource. So if the release is older than the resource at hand, this names those of its objects that are missing.
 */
export async function collectedObjects(
  release: Pick<Release, 'helm' | 'cluster' | 'args'>,
  row: Dict,
): Promise<string[]> {
  const { helm, cluster, args } = release;
  // Go prints the zone's name after its offset.
  const deployedAt = Date.parse(
    str(row.get('updated') ?? '')
      .split(' ', 3)
      .join(' '),
  );
  if (!(deployedAt < (helm.context.service(reconciled)?.createdAt ?? 0))) return [];
  const manifests = await textOfRelease(helm, 'manifest', args.release_name);
  const missing: string[] = [];
  for (const { api, object } of (await locateAll(release, new CustomKinds(), objectsIn(manifests))).values()) {
    if (api && !(await cluster.client.get(targetOf(api, object)))) missing.push(labelOf(object));
  }
  return missing;
}

async function unlessUnknown<Result>({ context }: Helm, work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof RunbookError) || context.signal.aborted) throw error;
    if (error instanceof BrokenChart && error.isCertain) throw error.failure;
    // The cause is left out, since it may quote values that only the manifests would have shown to be secret.
    const fault =
      error instanceof BrokenChart
        ? 'the chart does not render on the cluster as it is now, and may fail in the real run too'
        : 'the manifests could not be read';
    context.warn(`${fault}, so the release's objects are not listed, and values for Secrets may not be masked`);
    return undefined;
  }
}

/** On the server, `lookup` works and old values are reused. But the server must have the chart's kinds already. */
async function render({ helm, cluster, args }: Release, { dryRun, template }: Deployment): Promise<string> {
  try {
    return str((await dryRunOnServer(helm, ['upgrade', '--install'], dryRun))?.get('manifest') ?? '');
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    const said = String(error.fields.stderr);
    if (!/\/templates\/|specifications of the schema/.test(said))
      return (await helm.run(['template', '--no-hooks', ...template])).stdout;
    // A template may look up what an earlier task would have written, or need a dependency that would have been updated.
    const mayChange = args.dependency_update || (cluster.preview.hasWrites && !/\bparse error at\b/.test(said));
    throw new BrokenChart(error, !mayChange);
  }
}

class BrokenChart extends RunbookError {
  readonly failure: ModuleFailure;
  /** The real run would fail in the same way. */
  readonly isCertain: boolean;

  constructor(failure: ModuleFailure, isCertain: boolean) {
    super('failed', failure.message);
    this.failure = failure;
    this.isCertain = isCertain;
  }
}

/** A first installation also makes the namespace and the chart's `crds/`, which are in no manifest. */
async function missingExtras(
  release: Release,
  kinds: CustomKinds,
  { chart }: Deployment,
): Promise<[string, Located][]> {
  const { helm, cluster, args } = release;
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: args.release_namespace } };
  const definitions = args.skip_crds ? [] : objectsIn((await helm.run(['show', 'crds', ...chart])).stdout);
  const missing: [string, Located][] = [];
  for (const [key, located] of await locateAll(release, kinds, [
    ...(args.create_namespace ? [namespace] : []),
    ...definitions,
  ])) {
    if (located.api && !(await cluster.client.get(targetOf(located.api, located.object)))) missing.push([key, located]);
  }
  return missing;
}

const objectsIn = (manifests: string): KubeObject[] =>
  loadYamlDocuments(manifests)
    .map((each) => toJson(each))
    .flatMap(unlisted);

function unlisted(document: Json): KubeObject[] {
  if (!isJsonObject(document)) return [];
  if (Array.isArray(document.items)) return document.items.flatMap(unlisted);
  return ['apiVersion', 'kind', 'metadata.name'].every((path) => textAt(document, path))
    ? [document as KubeObject]
    : [];
}

async function locateAll(
  { cluster, args }: Pick<Release, 'cluster' | 'args'>,
  kinds: CustomKinds,
  objects: readonly KubeObject[],
): Promise<Objects> {
  for (const object of objects) kinds.learn(object);
  const located = new Map<string, Located>();
  for (const given of objects) {
    noteSecrets(given, cluster.context);
    const { apiVersion, kind, metadata } = given;
    const api = (await cluster.client.findResource(apiVersion, kind)) ?? kinds.find(apiVersion, kind);
    const namespace = api?.namespaced === false ? null : metadata.namespace || args.release_namespace;
    const object = foldStringData(mergeJson(given, { metadata: { namespace } })) as KubeObject;
    located.set([api?.group, kind, namespace, metadata.name].join(' '), { api, object });
  }
  return located;
}

function report({ cluster, isInResult }: Release, before: Objects, after: Objects): void {
  for (const [key, { api, object }] of new Map([...before, ...after])) {
    const versions: Versions = { before: before.get(key)?.object, after: after.get(key)?.object };
    const isKept = !versions.after && object.metadata.annotations?.['helm.sh/resource-policy'] === 'keep';
    if (isKept || sameJson(versions.before, versions.after)) continue;
    cluster.context.noteChange(changeOf(cluster, versions, { isInResult }));
    // An edited manifest lacks the server's defaults, so later tasks do better with the stored object.
    if (api && !(versions.before && versions.after)) recordInPreview(cluster, api, versions);
  }
  if (cluster.context.checkMode) cluster.preview.hasWrites = true;
}
