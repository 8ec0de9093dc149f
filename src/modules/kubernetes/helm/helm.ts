import { isDirectory, isFile } from '../../../data/files.ts';
import { equals, isTruthy, str } from '../../../data/python.ts';
import { type Dict, isDict, type Value } from '../../../data/value.ts';
import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import { defineModule, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { type Args, schema } from '../../generated/helm.ts';
import { locate } from '../../local.ts';
import type { TaskCluster } from '../cluster.ts';
import { namesOf } from '../names.ts';
import { mergeValues, sourceFlags, valuesOf } from './chart.ts';
import { onCluster } from './cluster.ts';
import { LocalChart } from './local-chart.ts';
import { flags, HELM_GROUPS, type Helm, withHelm } from './program.ts';
import { collectedObjects, type Deployment, pretendedRelease, reportingChanges } from './release-changes.ts';
import { ALL_STATES, findRelease, LIVE_STATES } from './releases.ts';

/** The helm command to run. There is none if the release is as it should be. */
interface ReleasePlan {
  readonly command?: readonly string[];
  readonly diff?: ModuleResult['diff'];
  /** The diff compares manifests, and not values. */
  readonly comparesManifests?: boolean;
  readonly deployment?: Deployment;
}

export const helm = defineModule({
  names: namesOf('helm'),
  schema,
  groups: HELM_GROUPS,
  supportsCheckMode: true,
  run: (args, context) =>
    withHelm(args, context, (program) =>
      onCluster(program, args, (helm, cluster) => ensureRelease(helm, cluster, args)),
    ),
});

async function ensureRelease(helm: Helm, cluster: TaskCluster, args: Args): Promise<ModuleResult> {
  const { context } = helm;
  const isWanted = args.release_state === 'present';
  context.summarize(`release ${args.release_namespace}/${args.release_name}: helm failed`);
  if (args.update_repo_cache) await helm.run(['repo', 'update']);
  const pretended = pretendedRelease(cluster, args);
  const latest = pretended ? pretended.row : await findRelease(helm, args.release_name, ALL_STATES);
  const release = !isWanted || LIVE_STATES.includes(stateOf(latest)) ? latest : undefined;
  const revision = Number(str(latest?.get('revision') ?? 0));
  const plan = isWanted
    ? await planDeployment(helm, cluster, release, revision, args, !pretended)
    : planRemoval(release, args);
  const { command, diff, deployment, comparesManifests: isInResult = false } = plan;
  const subject = { helm, cluster, args, exists: release !== undefined, deployment, isInResult };
  // `k8s_undo` can only name this.
  if (command && !context.isRehearsal) context.journal?.({});
  const report = { changed: command !== undefined, diff: context.diffMode ? diff : undefined };
  const notRun = { ...report, stdout: '', stderr: '', command: helm.commandText(command ?? []) };
  if (context.checkMode) {
    if (command) await reportingChanges(subject);
    const values = { current: release?.get('values') ?? {}, declared: release ?? {} };
    return { ...notRun, status: { values, release_values: values } };
  }
  if (!command) return { ...notRun, status: release ?? null };
  context.progress(`helm ${command[0]} ${args.release_name}`);
  const done = { ...report, ...(await reportingChanges(subject, () => helm.run(command))) };
  try {
    return { ...done, status: (await findRelease(helm, args.release_name, ALL_STATES)) ?? null };
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    const message = `helm ${command[0]} succeeded, but the release could not be read afterwards. ${error.message}`;
    throw new ModuleFailure(message, done, error);
  }
}

const stateOf = (release: Dict | undefined): string => str(release?.get('status') ?? '');

/** A release that is still `uninstalling` was interrupted, and may have objects left. */
function planRemoval(release: Dict | undefined, args: Args): ReleasePlan {
  if (!release || stateOf(release) === 'uninstalled') return {};
  if (args.replace) throw new ModuleFailure('replace is not applicable when state is absent');
  const timeout = args.timeout ?? args.wait_timeout;
  const options = flags({ 'keep-history': !args.purge, 'no-hooks': args.disable_hook, wait: args.wait, timeout });
  return { command: ['uninstall', ...options, '--', args.release_name] };
}

/** `revision` is the last in the release's history, or 0. `isStored` is false if the release is only a preview's. */
async function planDeployment(
  helm: Helm,
  cluster: TaskCluster,
  release: Dict | undefined,
  revision: number,
  args: Args,
  isStored: boolean,
): Promise<ReleasePlan> {
  const { chart_ref: chart, release_name: name } = args;
  if (!chart) throw new ModuleFailure('release_state is present but all of the following are missing: chart_ref');
  warnOfIgnoredReuse(helm, args);
  const applying = await applyFlags(helm, args);
  const source = sourceFlags(args, args.insecure_skip_tls_verify, helm);
  const [shown] = loadYamlDocuments((await helm.run(['show', 'chart', ...source, '--', chart])).stdout);
  const metadata: Dict = isDict(shown) ? shown : new Map();
  const path = args.chart_repo_url ? '' : locate(chart, helm.context);
  const isFolder = isDirectory(path);
  if (args.dependency_update && !isTruthy(metadata.get('dependencies') ?? null)) {
    helm.context.warn('`dependency_update` does nothing, because Chart.yaml lists no dependencies');
  } else if (args.dependency_update && isFolder && !helm.context.checkMode) {
    await helm.run(['dependency', 'update', '--', chart]);
  }
  const { values, valueFlags } = await valuesOf(args, helm);
  const rendering = [...source, ...valueFlags, ...renderingFlags(args), '--', name, chart];
  const local = isFolder || isFile(path) ? await LocalChart.read(helm, path) : undefined;
  const usesPlugin = isStored && release && (await hasDiffPlugin(helm));
  const wanted = versionAndValues(release, metadata, values, args);
  let diff = usesPlugin ? await pluginDiff(helm, rendering) : diffWith(release, wanted);
  // Helm records the chart and the values of a deployment that failed, so they match although the objects may not.
  if (stateOf(release) === 'failed') diff ??= { before: { status: 'failed' }, after: { status: 'deployed' } };
  const missing = release && !diff ? await collectedObjects({ helm, cluster, args }, release) : [];
  if (missing.length > 0) diff = { before: { missing }, after: { missing: [] } };
  const trial = [...flags({ 'take-ownership': args.take_ownership }), ...rendering];
  const comparesManifests = usesPlugin || !diff;
  if (isStored && !usesPlugin && !args.force) diff ??= await local?.edits(name, revision, trial);
  if (!diff && !args.force) return {};
  const verb = args.replace ? ['install', '--replace'] : ['upgrade', '--install'];
  const extras = flags({
    'dependency-update': args.dependency_update && !isFolder,
    labels: local?.label(revision + 1),
  });
  const deploying = await deploymentFlags(helm, release !== undefined, args);
  return {
    diff,
    comparesManifests,
    command: [...verb, ...extras, ...deploying, ...applying, ...rendering],
    deployment: {
      row: new Map([...wanted, ['status', 'deployed'], ['revision', String(revision + 1)]]),
      chart: [...source, '--', chart],
      template: [...source, ...valueFlags, '--', name, chart],
      dryRun: trial,
    },
  };
}

function warnOfIgnoredReuse({ context }: Helm, args: Args): void {
  const option = args.reuse_values ? 'reuse_values' : args.reset_then_reuse_values && 'reset_then_reuse_values';
  if (!option || !(args.reset_values || args.replace)) return;
  const reason = args.replace ? 'with `replace`' : 'unless `reset_values` is false';
  context.warn(`\`${option}\` has no effect ${reason}, so the release's earlier values are dropped`);
}

/** Helm 4's choices about server-side apply. */
async function applyFlags(helm: Helm, { server_side, force_conflicts, replace }: Args): Promise<string[]> {
  const option = server_side ? 'server_side' : force_conflicts && 'force_conflicts';
  if (option && !(await helm.isAtLeast(4))) throw new ModuleFailure(`${option} requires helm >= 4.0.0`);
  if (force_conflicts && server_side === 'false') {
    throw new ModuleFailure('force_conflicts needs server-side apply, which `server_side: false` turns off');
  }
  // `helm install` knows no `auto`, since it has no earlier revision to follow.
  return flags({
    'server-side': replace && server_side === 'auto' ? undefined : server_side,
    'force-conflicts': force_conflicts,
  });
}

/** The flags that decide what the manifests are. The diff plugin takes them too. */
const renderingFlags = (args: Args): string[] =>
  flags({
    'reset-values': args.reset_values && !args.replace,
    'reuse-values': args.reuse_values && !args.replace,
    'reset-then-reuse-values': args.reset_then_reuse_values && !args.replace,
    'post-renderer': args.post_renderer,
    'skip-schema-validation': args.skip_schema_validation,
  });

async function deploymentFlags(helm: Helm, exists: boolean, args: Args): Promise<string[]> {
  const force = args.force && exists;
  const isHelm4 = (force || args.atomic) && (await helm.isAtLeast(4));
  return flags({
    wait: args.wait,
    timeout: args.timeout ?? (args.wait ? args.wait_timeout : undefined),
    'no-hooks': args.disable_hook,
    'create-namespace': args.create_namespace,
    'skip-crds': args.skip_crds,
    'take-ownership': args.take_ownership,
    'history-max': args.history_max,
    // Helm 4 renamed these, and cannot replace resources while it applies on the server.
    ...(isHelm4
      ? { 'rollback-on-failure': args.atomic, 'force-replace': force, 'server-side': force && 'false' }
      : { atomic: args.atomic, force }),
  });
}

const hasDiffPlugin = async (helm: Helm): Promise<boolean> =>
  /^diff\s/m.test((await helm.run(['plugin', 'list'])).stdout);

async function pluginDiff(helm: Helm, rendering: readonly string[]): Promise<ReleasePlan['diff']> {
  const prepared = (await helm.run(['diff', 'upgrade', ...rendering])).stdout.trim();
  return prepared ? { prepared } : undefined;
}

/** What can be compared without rendering the chart: its version, and the values that the release would have. */
function versionAndValues(release: Dict | undefined, metadata: Dict, given: Value, args: Args): Dict {
  const text = (key: string) => str(metadata.get(key) ?? '');
  const isEmpty = isDict(given) && given.size === 0;
  const reuses = !args.reset_values && (args.reuse_values || args.reset_then_reuse_values || isEmpty);
  return new Map([
    ['chart', `${text('name')}-${text('version')}`],
    ['app_version', text('appVersion')],
    ['values', reuses ? mergeValues(release?.get('values') ?? null, given) : given],
  ]);
}

function diffWith(release: Dict | undefined, after: Dict): ReleasePlan['diff'] {
  const before = new Map([...(release ?? [])].filter(([key]) => after.has(key)));
  return equals(before, after) ? undefined : { before, after };
}
