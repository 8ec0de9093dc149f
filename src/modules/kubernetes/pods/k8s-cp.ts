import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, RunbookError, systemCodeOf } from '../../../data/errors.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../../engine/module.ts';
import { Pod } from '../../../resources/kinds/pod.ts';
import { label } from '../../../resources/status.ts';
import { type Args, schema } from '../../generated/k8s_cp.ts';
import { clientFor } from '../cluster.ts';
import { summaryOf } from '../failure.ts';
import { K8S_GROUPS, namesOf } from '../names.ts';
import { Container } from './container.ts';

/** Undefined in check mode, which runs nothing in the container and needs no pod: an earlier task may create it. */
type CopyTarget = Container | undefined;

async function toPod(args: Args, container: CopyTarget, context: ModuleContext): Promise<ModuleResult> {
  const { content = '', local_path, remote_path: path } = args;
  const { copyToPod, writeContent } = await import('./to-pod.ts');
  const destination = container && { container, path, keepsOwners: !args.no_preserve };
  if (local_path === undefined) {
    if (destination) await writeContent(content, destination);
    return { changed: true, result: `Content successfully copied into ${path} on remote Pod` };
  }
  const beside = resolve(context.directory, local_path);
  const source = existsSync(beside) ? beside : context.findFile('files', local_path);
  if (!source) throw new RunbookError('not-found', `${local_path} does not exist in local filesystem`);
  if (destination) await copyToPod(source, local_path, destination);
  return { changed: true, result: `${local_path} successfully copied into remote Pod into ${path}` };
}

async function fromPod(
  { local_path = '', remote_path }: Args,
  container: CopyTarget,
  context: ModuleContext,
): Promise<ModuleResult> {
  const done = { changed: true, result: `${remote_path} successfully copied locally into ${local_path}` };
  if (!container) return done;
  const { copyFromPod } = await import('./from-pod.ts');
  const { files, leftOut } = await copyFromPod(container, remote_path, resolve(context.directory, local_path));
  if (leftOut.length > 0) context.warn(`Only files and folders are copied from a pod. Left out: ${leftOut.join(', ')}`);
  if (files > 0) return done;
  context.warn(`There is no file in ${remote_path} to copy.`);
  return { changed: false };
}

export const k8sCp = defineModule({
  names: namesOf('k8s_cp'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check({ state, content, local_path, remote_path }) {
    const problem = (option: string, message: string) => [{ code: 'argument', message, path: [option] } as const];
    if (remote_path === '') return problem('remote_path', '`remote_path` is empty');
    if (local_path === '') return problem('local_path', '`local_path` is empty');
    return state === 'from_pod' && content !== undefined
      ? problem('content', '`from_pod` takes `local_path`, not `content`')
      : [];
  },
  summarize: (error, { pod, namespace }) => summaryOf(error, label('Pod', pod, namespace)),
  async run(args, context) {
    const pod = new Pod({ name: args.pod, namespace: args.namespace, client: await clientFor(args, context) });
    const container = context.checkMode ? undefined : await Container.find(pod, args.container);
    try {
      return await (args.state === 'to_pod' ? toPod : fromPod)(args, container, context);
    } catch (cause) {
      // The file system's and tar's errors have codes of this form.
      if (!/^(E[A-Z]+|TAR_\w+)$/.test(systemCodeOf(cause) ?? '')) throw cause;
      throw new RunbookError('failed', `cannot copy: ${messageOf(cause)}`, { cause });
    }
  },
});
