import { defineModule } from '../../../engine/module.ts';
import { schema } from '../../generated/helm_template.ts';
import { namesOf } from '../names.ts';
import { sourceFlags, valuesOf } from './chart.ts';
import { flags, withHelm } from './program.ts';
import { noteSecretsIn } from './releases.ts';

export const helmTemplate = defineModule({
  names: namesOf('helm_template'),
  schema,
  supportsCheckMode: true,
  run: (args, context) =>
    withHelm(args, context, async (helm) => {
      if (args.update_repo_cache) await helm.run(['repo', 'update']);
      const command = [
        'template',
        ...sourceFlags(args, args.insecure_registry, helm),
        ...(await valuesOf(args, helm)).valueFlags,
        ...flags({
          namespace: args.release_namespace,
          'dependency-update': args.dependency_update,
          'no-hooks': args.disable_hook,
          'include-crds': args.include_crds,
          'output-dir': args.output_dir,
        }),
        ...args.show_only.map((template) => `--show-only=${template}`),
        '--',
        ...(args.release_name ? [args.release_name] : []),
        args.chart_ref,
      ];
      const output = context.checkMode
        ? { command: helm.commandText(command), stdout: '', stderr: '' }
        : await helm.run(command);
      noteSecretsIn(output.stdout, context);
      return { changed: true, ...output, rc: 0 };
    }),
});
