import { RunbookError } from '../../../data/errors.ts';
import { splitWords } from '../../../data/words.ts';
import { defineModule } from '../../../engine/module.ts';
import { Pod } from '../../../resources/kinds/pod.ts';
import { label } from '../../../resources/status.ts';
import { schema } from '../../generated/k8s_exec.ts';
import { clientFor } from '../cluster.ts';
import { summaryOf } from '../failure.ts';
import { K8S_GROUPS, namesOf } from '../names.ts';

/** Check mode skips it, since nobody can tell what a command would do. */
export const k8sExec = defineModule({
  names: namesOf('k8s_exec'),
  schema,
  groups: K8S_GROUPS,
  summarize: (error, { pod, namespace }) => summaryOf(error, label('Pod', pod, namespace)),
  async run(args, context) {
    const command = splitWords(args.command);
    if (command.length === 0) throw new RunbookError('argument', '`command` is empty');
    const pod = new Pod({ name: args.pod, namespace: args.namespace, client: await clientFor(args, context) });
    const { stdout, stderr, exitCode } = await pod.exec(command, { container: args.container || undefined });
    context.summarize(`${pod}: the command exited with ${exitCode}`);
    const result = { changed: true, stdout, stderr, rc: exitCode, return_code: exitCode };
    return exitCode === 0 ? result : { ...result, failed: true, msg: 'non-zero return code' };
  },
});
