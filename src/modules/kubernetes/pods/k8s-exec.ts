import { RunbookError } from '../../../data/errors.ts';
import { splitWords } from '../../../data/words.ts';
import { defineModule } from '../../../engine/module.ts';
import { exec } from '../../../kube/exec.ts';
import { label } from '../../../resources/status.ts';
import { type Args, schema } from '../../generated/k8s_exec.ts';
import { clientFor } from '../connection.ts';
import { K8S_GROUPS, namesOf } from '../names.ts';
import { naming } from './naming.ts';

const subjectOf = ({ pod, namespace }: Args): string => label('Pod', pod, namespace);

/** Check mode skips it, since nobody can tell what a command would do. */
export const k8sExec = defineModule({
  names: namesOf('k8s_exec'),
  schema,
  groups: K8S_GROUPS,
  run: naming(subjectOf, async (args, context) => {
    const { namespace, pod } = args;
    const command = splitWords(args.command);
    if (command.length === 0) throw new RunbookError('argument', '`command` is empty');
    const client = await clientFor(args, context);
    const { stdout, stderr, exitCode } = await exec(client, {
      namespace,
      pod,
      container: args.container || undefined,
      command,
    });
    context.summarize(`${subjectOf(args)}: the command exited with ${exitCode}`);
    const result = { changed: true, stdout, stderr, rc: exitCode, return_code: exitCode };
    return exitCode === 0 ? result : { ...result, failed: true, msg: 'non-zero return code' };
  }),
});
