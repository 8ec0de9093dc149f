import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import { defineModule, type ModuleResult } from '../../../engine/module.ts';
import { type Args, schema } from '../../generated/helm_info.ts';
import { namesOf } from '../names.ts';
import { onCluster } from './cluster.ts';
import { HELM_GROUPS, type Helm, withHelm } from './program.ts';
import { ALL_STATES, findRelease, LIVE_STATES, noteSecretsIn, textOfRelease } from './releases.ts';

export const helmInfo = defineModule({
  names: namesOf('helm_info'),
  schema,
  groups: HELM_GROUPS,
  supportsCheckMode: true,
  run: (args, context) =>
    withHelm(args, context, (program) => onCluster(program, args, (helm) => describeRelease(helm, args))),
});

async function describeRelease(helm: Helm, args: Args): Promise<ModuleResult> {
  const { release_name: name, release_state: asked } = args;
  const states = asked.length === 0 ? LIVE_STATES : asked.includes('all') ? ALL_STATES : asked;
  const release = await findRelease(helm, name, states, args.get_all_values);
  if (!release) return { changed: false };
  const [manifest, notes, hooks] = await Promise.all([
    textOfRelease(helm, 'manifest', name),
    textOfRelease(helm, 'notes', name),
    textOfRelease(helm, 'hooks', name),
  ]);
  for (const text of [manifest, hooks]) noteSecretsIn(text, helm.context);
  const status = new Map(release)
    .set('manifest', loadYamlDocuments(manifest))
    .set('notes', notes)
    .set('hooks', loadYamlDocuments(hooks));
  return { changed: false, status };
}
