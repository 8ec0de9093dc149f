// Finds each manifest's schema, on the server or among the definitions that the playbooks bring. It only reads.
import { didYouMean, type Problem, RunbookError } from '../../data/errors.ts';
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import { isJsonObject, type Json, toJson } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import type { KubeClient } from '../../kube/types.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import { groupOf } from '../../resources/declaring/kind.ts';
import { type KindSchema, kindsOfDefinition, PublishedSchemas } from '../../resources/openapi.ts';
import { type Diagnostic, Diagnostics } from '../diagnostics.ts';
import type { Manifest } from './documents.ts';
import { problemsOf } from './validate.ts';

/** Gives how many manifests had a schema to be held against, and why each of the others had none. */
export async function checkManifests(
  manifests: readonly Manifest[],
  client: KubeClient,
  diagnostics: Diagnostics,
): Promise<{ readonly checked: number; readonly unchecked: Problem[] }> {
  const published = new PublishedSchemas(client);
  // Read first, so that a server that cannot be asked is never taken for one without faults.
  const core = await published.definitions('v1');
  const ownKinds = manifests
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .map(({ node }) => knownPart(node))
    .filter(isJsonObject)
    .flatMap((definition) => kindsOfDefinition(definition, core));
  const unchecked = new Diagnostics();
  const reported = new Set<string>();
  // A template counts once, however many ways it was rendered.
  const checked = new Set<string>();
  for (const manifest of manifests) {
    const candidates = ownKinds.filter((own) => isKindOf(manifest, own));
    const api = candidates.length > 0 ? undefined : await findServed(manifest, client, diagnostics);
    if (api === null) {
      unchecked.add('warning', { code: 'api', message: 'its kind could not be looked up', origin: manifest.origin });
      continue;
    }
    const schema = api && (await published.of(api));
    if (api && schema) candidates.push({ ...api, schema });
    // A playbook that defines a kind twice, as an upgrade does, may mean either.
    const [problems] = candidates
      .map(({ schema, kind }) => problemsOf(manifest.node, schema, kind))
      .sort((a, b) => a.length - b.length);
    for (const problem of problems ?? []) diagnostics.add('error', problem);
    const { origin, apiVersion, kind } = manifest;
    if (problems) {
      checked.add(`${origin.file} ${origin.offset} ${apiVersion} ${kind}`);
      continue;
    }
    const { severity, problem } = api ? unpublished(manifest) : await unserved(manifest, client);
    unchecked.add(severity, problem);
    // One warning for a kind is enough.
    if (severity === 'error' || !reported.has(problem.message)) diagnostics.add(severity, problem);
    reported.add(problem.message);
  }
  return { checked: checked.size, unchecked: unchecked.all.map(({ problem }) => problem) };
}

/** Null, and reported, if the name fits kinds of several groups or its group does not answer. */
async function findServed({ apiVersion, kind, origin }: Manifest, client: KubeClient, diagnostics: Diagnostics) {
  try {
    return await client.findResource(apiVersion, kind);
  } catch (error) {
    if (!(error instanceof RunbookError) || !['argument', 'api'].includes(error.code)) throw error;
    error.origin = origin;
    diagnostics.add(error.code === 'api' ? 'warning' : 'error', error);
    return null;
  }
}

const isKindOf = ({ apiVersion, kind }: Manifest, own: KindSchema): boolean =>
  own.kind.toLowerCase() === kind.toLowerCase() &&
  (own.apiVersion === apiVersion || (apiVersion === 'v1' && own.version === 'v1'));

/** A template says nothing, and neither does a list that holds one, or a mapping with one for a key. */
function knownPart(node: SourceNode): Json | undefined {
  if (node instanceof ListNode) {
    const items = node.items.map(knownPart);
    return items.every((item) => item !== undefined) ? items : undefined;
  }
  if (!(node instanceof DictNode)) return isLiteral(node) ? toJson(node.value) : undefined;
  const entries = [...node.entries.values()];
  if (!entries.every(({ key }) => isLiteral(key))) return undefined;
  return Object.fromEntries(entries.map(({ key, value }) => [str(key.value), knownPart(value)]));
}

function unpublished({ apiVersion, kind, origin }: Manifest): Diagnostic {
  const message = `the server publishes no schema for ${kind} of ${apiVersion}, so its manifests are not checked`;
  return { severity: 'warning', problem: { code: 'api', message, origin } };
}

async function unserved({ apiVersion, kind, origin }: Manifest, client: KubeClient): Promise<Diagnostic> {
  const served = await client.allResources();
  const elsewhere = served.find((api) => api.preferred && api.kind === kind);
  const siblings = served.filter((api) => api.apiVersion === apiVersion).map((api) => api.kind);
  const hint = elsewhere ? `it serves ${kind} as ${elsewhere.apiVersion}` : didYouMean(kind, siblings);
  const problem = { code: 'api', message: `the server does not serve ${kind} of ${apiVersion}`, origin, hint } as const;
  // Nothing can be installed into a group without a dot. Plain `v1` may stand for any group, though.
  const isFinal = !groupOf(apiVersion).includes('.') && (apiVersion !== 'v1' || hint !== undefined);
  if (isFinal) return { severity: 'error', problem };
  const advice = 'its manifests are not checked until its CustomResourceDefinition is installed';
  return { severity: 'warning', problem: { ...problem, hint: hint ?? advice } };
}
