import { RunbookError } from '../../data/errors.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { matchesLabels } from '../../kube/selectors.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import { labelOf } from '../../resources/status.ts';
import { joinSelectors } from '../../resources/waiting/selection.ts';
import { configHash } from '../../template/filters/kubernetes.ts';
import { type Args, schema } from '../generated/k8s.ts';
import { type Cluster, connect, requireKind } from './cluster.ts';
import { checkSelectors } from './connection.ts';
import { loadDefinitions } from './definitions/load.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import { ensureAbsent } from './objects/absent.ts';
import { describeFailure, doing, failureOn, RETRIEVE, reportingFailure } from './objects/failure.ts';
import { ensurePresent } from './objects/present.ts';
import { ReadAhead } from './objects/reader.ts';
import { needsRights, subjectOf } from './objects/subject.ts';
import { warnOfOtherVersion } from './objects/write.ts';

export const k8s = defineModule({
  names: [...namesOf('k8s'), 'community.okd.k8s', 'redhat.openshift.k8s'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: checkSelectors,
  run: reportingFailure(manageAll),
});

async function manageAll(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const given = await loadDefinitions(args, context);
  const cluster = await connect(args, context);
  const definitions = deletesAll(args) ? await everyObject(cluster, args) : given;
  if (args.validate?.version) await warnOfOtherVersion(cluster, args.validate.version);
  // Waits leave a list too old to trust, and writes that are always sent read afresh anyway.
  const alwaysWrites = args.apply ? args.server_side_apply : args.force;
  const readAhead = new ReadAhead(args.wait || alwaysWrites ? [] : definitions);

  const results: ModuleResult[] = [];
  for (const definition of definitions) {
    if (definitions.length > 1) context.progress(`${results.length + 1}/${definitions.length} ${labelOf(definition)}`);
    try {
      results.push(await manage(cluster, definition, args, readAhead));
    } catch (error) {
      if (!(error instanceof RunbookError) || context.signal.aborted) throw error;
      const failure = failureOn(labelOf(definition), error);
      if (!args.continue_on_error) throw failure;
      results.push({ changed: false, result: {}, error: describeFailure(failure) });
    }
  }
  const [only] = results;
  return only && results.length === 1 ? only : { changed: results.some(({ changed }) => changed), result: { results } };
}

async function manage(cluster: Cluster, written: KubeObject, args: Args, readAhead: ReadAhead): Promise<ModuleResult> {
  const kind = await requireKind(cluster, written.apiVersion, written.kind);
  const definition = asSent(written, kind.api, args);
  const subject = subjectOf(cluster, kind, definition.metadata);
  if (args.state === 'absent') return ensureAbsent(subject, args, await readAhead.take(subject, written));
  if (args.label_selectors && !matchesLabels(joinSelectors(...args.label_selectors) ?? '', labelTexts(definition))) {
    return { changed: false, result: {}, msg: `${labelOf(definition)} was filtered by label_selectors.` };
  }
  return ensurePresent(subject, definition, args, await readAhead.take(subject, written));
}

const labelTexts = ({ metadata }: KubeObject): Record<string, string> =>
  Object.fromEntries(Object.entries(metadata.labels ?? {}).map(([key, value]) => [key, String(value)]));

/** With the kind as the server spells it, and the hash in its name. */
function asSent(written: KubeObject, { apiVersion, kind }: ApiResource, args: Args): KubeObject {
  const definition = { ...written, apiVersion, kind };
  if (!args.append_hash || apiVersion !== 'v1' || (kind !== 'ConfigMap' && kind !== 'Secret')) return definition;
  const { metadata } = definition;
  const key = metadata.name ? 'name' : 'generateName';
  if (!metadata[key]) return definition;
  return { ...definition, metadata: { ...metadata, [key]: `${metadata[key]}-${configHash(definition)}` } };
}

const deletesAll = (args: Args): boolean =>
  args.delete_all &&
  args.state === 'absent' &&
  [args.name, args.resource_definition, args.src, args.template].every((option) => option === undefined);

async function everyObject(cluster: Cluster, args: Args): Promise<KubeObject[]> {
  const { api_version, kind: spelled = '', namespace, label_selectors = [] } = args;
  const kind = await requireKind(cluster, api_version, spelled);
  if (kind.api.namespaced && !namespace) {
    throw new RunbookError(
      'argument',
      `\`delete_all\` needs a \`namespace\` from which to delete every ${kind.api.kind}.`,
    );
  }
  needsRights(subjectOf(cluster, kind, { namespace }), 'get', 'delete');
  return doing(RETRIEVE, kind.list({ namespace, labelSelector: joinSelectors(...label_selectors) }));
}
