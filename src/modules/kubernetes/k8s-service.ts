import { toJson } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import { type Args, schema } from '../generated/k8s_service.ts';
import { connectToWrite, requireKind } from './cluster.ts';
import { loadDefinitions } from './definitions.ts';
import { summarize } from './failure.ts';
import { ensureAbsent, ensurePresent } from './k8s.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import { refuseBlank } from './selectors.ts';

const NO_WAIT = { wait: false, wait_sleep: 0, wait_timeout: 0 };

export const k8sService = defineModule({
  names: namesOf('k8s_service'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  run: manageService,
  summarize,
});

async function manageService(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const { name, namespace, type, ports, selector } = args;
  const [given] = await loadDefinitions({ ...args, api_version: 'v1', kind: 'Service' }, context);
  const cluster = await connectToWrite(args, context);
  const kind = await requireKind(cluster, 'v1', 'Service');
  refuseBlank(kind, { name, namespace });
  if (args.state === 'absent') return ensureAbsent(cluster, kind, { name, namespace }, NO_WAIT);

  const options = { type, ports: ports?.length ? toJson(ports) : undefined, selector: selector && toJson(selector) };
  const metadata = { ...given?.metadata, name, namespace };
  const definition = { ...given, apiVersion: 'v1', kind: 'Service', metadata, spec: mergeJson(given?.spec, options) };
  return ensurePresent(cluster, kind, definition, { ...args, ...NO_WAIT });
}
