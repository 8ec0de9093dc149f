import { toJson } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { type Args, schema } from '../generated/k8s_json_patch.ts';
import { connect, requireKind } from './cluster.ts';
import { noteSecrets } from './connection.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import { doing, reportingFailure } from './objects/failure.ts';
import { settle } from './objects/outcome.ts';
import { requireLive } from './objects/reader.ts';
import { subjectOf } from './objects/subject.ts';

export const k8sJsonPatch = defineModule({
  names: namesOf('k8s_json_patch'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  run: reportingFailure(patchObject, ({ statusCode }) => ({ status: statusCode, error: statusCode })),
});

async function patchObject(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const operations = args.patch.map((operation) => toJson(operation));
  if (/^secrets?$/i.test(args.kind)) noteSecrets({ kind: 'SecretList', items: [operations] }, context);
  const cluster = await connect(args, context);
  const subject = subjectOf(cluster, await requireKind(cluster, args.api_version, args.kind), args);
  const before = await requireLive(subject);
  const after = await doing('patch existing object', subject.object.patch('json', operations, { current: before }));
  return settle(subject, { before, after }, args);
}
