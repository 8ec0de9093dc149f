import { isDirectory } from '../../../data/files.ts';
import { equals, str } from '../../../data/python.ts';
import { type Dict, isDict, type Value } from '../../../data/value.ts';
import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import { defineModule, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { type Args, schema } from '../../generated/helm.ts';
import { locate } from '../../local.ts';
import { namesOf } from '../names.ts';
import { mergeValues, sourceFlags, valuesOf } from './chart.ts';
import { onCluster } from './cluster.ts';
import { flags, HELM_GROUPS, type Helm, withHelm } from './program.ts';
import { ALL_STATES, findRelease, LIVE_STATES, noteSecretsIn } from './releases.ts';

/** The helm command to run. There is none if the release is as it should be. */
interface ReleasePlan {
  readonly command?: readonly string[];
  readonly diff?: ModuleResult['diff'];
}

export const helm = defineModule({
  names: namesOf('helm'),
  schema,
  groups: HELM_GROUPS,
  supportsCheckMode: true,
  run: (args, context) =>
    withHelm(args, context, async (program) => ensureRelease(await onCluster(program, args), args)),
});

async function ensureRelease(helm: Helm, args: Args): Promise<ModuleResult> {
  const { context } = helm;
  const isWanted = args.release_state === 'present';
  context.summarize(`release ${args.release_namespace}/${args.release_name}: helm failed`);
  if (args.update_repo_cache) await helm.run(['repo', 'update']);
  const release = await findRelease(helm, args.release_name, isWanted ? LIVE_STATES : ALL_STATES);
  const { command, diff } = isWanted ? await planDeployment(helm, release, args) : planRemoval(release, args);
  const report = { changed: command !== undefined, diff: context.diffMode ? diff : undefined };
  const notRun = { ...report, stdout: '', stderr: '', command: helm.commandText(command ?? []) };
  if (context.checkMode) {
    const values = { current: release?.get('values') ?? {}, declared: release ?? {} };
    return { ...notRun, status: { values, release_values: values } };
  }
  if (!command) return { ...notRun, status: release ?? null };
  context.progress(`helm ${command[0]} ${args.release_name}`);
  const output = await helm.run(command);
  return { ...report, ...output, status: (await findRelease(helm, args.release_name, ALL_STATES)) ?? null };
}

function planRemoval(release: Dict | undefined, args: Args): ReleasePlan {
  if (!release || str(release.get('status') ?? '').startsWith('uninstall')) return {};
  if (args.replace) throw new ModuleFailure('replace is not applicable when state is absent');
  const timeout = args.timeout ?? args.wait_timeout;
  const options = flags({ 'keep-history': !args.purge, 'no-hooks': args.disable_hook, wait: args.wait, timeout });
  return { command: ['uninstall', ...options, '--', args.release_name] };
}

async function planDeployment(helm: Helm, release: Dict | undefined, args: Args): Promise<ReleasePlan> {
  const { chart_ref: chart, release_name: name } = args;
  if (!chart) throw new ModuleFailure('release_state is present but all of the following are missing: chart_ref');
  const source = sourceFlags(args, args.insecure_skip_tls_verify, helm);
  const [shown] = loadYamlDocuments((await helm.run(['show', 'chart', ...source, '--', chart])).stdout);
  const metadata: Dict = isDict(shown) ? shown : new Map();
  const isLocal = !args.chart_repo_url && isDirectory(locate(chart, helm.context));
  if (args.dependency_update && isLocal && metadata.has('dependencies') && !helm.context.checkMode) {
    await helm.run(['dependency', 'update', '--', chart]);
  }
  const { values, valueFlags } = await valuesOf(args, helm);
  const rendering = [...source, ...valueFlags, ...renderingFlags(args), '--', name, chart];
  const diff =
    release && (await hasDiffPlugin(helm))
      ? await pluginDiff(helm, rendering)
      : versionAndValuesDiff(release, metadata, values, args);
  if (!diff && !args.force) return {};
  if (helm.context.checkMode && helm.context.diffMode && valueFlags.length > 0) {
    await noteRenderedSecrets(helm, [...source, ...valueFlags, '--', name, chart]);
  }
  const verb = args.replace ? ['install', '--replace'] : ['upgrade', '--install'];
  const fetching = flags({ 'dependency-update': args.dependency_update && !isLocal });
  return {
    diff,
    command: [...verb, ...fetching, ...(await deploymentFlags(helm, release !== undefined, args)), ...rendering],
  };
}

/** A check-mode diff shows new values, so the chart is rendered to learn which are secret. Some charts need a cluster. */
async function noteRenderedSecrets(helm: Helm, rendering: readonly string[]): Promise<void> {
  try {
    noteSecretsIn((await helm.run(['template', ...rendering])).stdout, helm.context);
  } catch (error) {
    if (!(error instanceof ModuleFailure)) throw error;
    helm.context.warn('the chart could not be rendered, so values that it would put into Secrets may not be masked');
  }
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
  const isHelm4 = (force || args.atomic) && (await helm.majorVersion()) >= 4;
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

/** Without the plugin, only the chart's versions and the values are compared, and not the templates. */
function versionAndValuesDiff(
  release: Dict | undefined,
  metadata: Dict,
  given: Value,
  args: Args,
): ReleasePlan['diff'] {
  const text = (key: string) => str(metadata.get(key) ?? '');
  const isEmpty = isDict(given) && given.size === 0;
  const reuses = !args.reset_values && (args.reuse_values || args.reset_then_reuse_values || isEmpty);
  const after = new Map([
    ['chart', `${text('name')}-${text('version')}`],
    ['app_version', text('appVersion')],
    ['values', reuses ? mergeValues(release?.get('values') ?? null, given) : given],
  ]);
  const before = new Map([...(release ?? [])].filter(([key]) => after.has(str(key))));
  return equals(before, after) ? undefined : { before, after };
}
