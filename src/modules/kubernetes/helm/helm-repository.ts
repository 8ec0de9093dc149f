import { str } from '../../../data/python.ts';
import { isList } from '../../../data/value.ts';
import { defineModule, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { type Args, schema } from '../../generated/helm_repository.ts';
import { namesOf } from '../names.ts';
import { flags, HELM_GROUPS, type Helm, notePassword, withHelm } from './program.ts';
import { rowNamed } from './releases.ts';

export const helmRepository = defineModule({
  names: namesOf('helm_repository'),
  schema,
  groups: HELM_GROUPS,
  supportsCheckMode: true,
  run: (args, context) =>
    withHelm(args, context, async (helm): Promise<ModuleResult> => {
      const { repo_name, repo_url = null } = args;
      notePassword(args.repo_url, context);
      const command = commandFor(await urlOf(repo_name, helm), args);
      if (context.checkMode) return { changed: command !== undefined };
      if (!command) return { changed: false, repo_name, repo_url };
      return { changed: true, ...(await helm.run(command, args.repo_password)) };
    }),
});

async function urlOf(name: string, helm: Helm): Promise<string | undefined> {
  const rows = await helm.json(isList, ['repo', 'list']).catch((error) => {
    // Helm 3 takes an empty list for an error.
    if (error instanceof ModuleFailure && error.message.includes('no repositories')) return [];
    throw error;
  });
  const row = rowNamed(rows, name);
  return row && str(row.get('url') ?? '');
}

function commandFor(currentUrl: string | undefined, args: Args): string[] | undefined {
  const { repo_name: name, repo_url: url, repo_username: username, repo_password: password } = args;
  if (args.repo_state === 'absent') return currentUrl === undefined ? undefined : ['repo', 'remove', '--', name];
  if (!url) throw new ModuleFailure('repo_state is present but all of the following are missing: repo_url');
  if ((username === undefined) !== (password === undefined)) {
    throw new ModuleFailure('parameters are required together: repo_username, repo_password');
  }
  if (currentUrl !== undefined && !args.force_update) {
    if (currentUrl.replace(/\/$/, '') === url.replace(/\/$/, '')) return undefined;
    throw new ModuleFailure(
      `Repository already have a repository named ${name}, with another URL: \`force_update\` replaces it`,
    );
  }
  const options = flags({
    username,
    'password-stdin': Boolean(username),
    'pass-credentials': args.pass_credentials,
    'force-update': args.force_update,
    'insecure-skip-tls-verify': args.insecure_skip_tls_verify,
  });
  return ['repo', 'add', ...options, '--', name, url];
}
