// The settings that runbook has, from ansible.cfg and the environment.
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Problem } from '../data/errors.ts';
import { type Environment, expandPath, isDirectory, isFile, readSource } from '../data/files.ts';
import { Settings } from './settings.ts';

const SYSTEM_INVENTORY = '/etc/ansible/hosts';

export type Config = Readonly<ReturnType<typeof loadConfig>>;

/** Every path in the result is absolute. */
export function loadConfig({ cwd, env }: { readonly cwd: string; readonly env: Environment }) {
  const warnings: Problem[] = [];
  const file = findFile(cwd, env, warnings);
  const settings = new Settings(file === undefined ? undefined : readSource(file), cwd, env, warnings);
  return {
    file,
    ...searchPaths(settings, resolve(cwd, expandPath('~/.ansible', env))),
    ...runSettings(settings),
    ...outputSettings(settings, env),
    inventory: settings.paths('inventory', ',') ?? [SYSTEM_INVENTORY].filter(existsSync),
    vaultPasswordFile: settings.path('vault_password_file'),
    /** Each is `id@path` or `path`, as written. */
    vaultIdentityList: settings.list('vault_identity_list'),
    /** For the caller to show. */
    warnings,
  };
}

function findFile(cwd: string, env: Environment, warnings: Problem[]): string | undefined {
  const named = env.ANSIBLE_CONFIG ? resolve(cwd, expandPath(env.ANSIBLE_CONFIG, env)) : undefined;
  const chosen = named && isDirectory(named) ? join(named, 'ansible.cfg') : named;
  if (chosen && isFile(chosen)) return chosen;
  const local = resolve(cwd, 'ansible.cfg');
  if (isFile(local)) {
    if ((statSync(cwd).mode & 0o002) === 0) return local;
    const message = `${local} is ignored, because anybody may write to its folder`;
    warnings.push({
      code: 'usage',
      message,
      hint: 'run `chmod o-w` on the folder, or name the file in ANSIBLE_CONFIG',
    });
  }
  return [resolve(cwd, expandPath('~/.ansible.cfg', env)), '/etc/ansible/ansible.cfg'].find(isFile);
}

function searchPaths(settings: Settings, defaultHome: string) {
  const home = settings.path('home') ?? defaultHome;
  const standard = (folder: string): string[] => [join(home, folder), join('/usr/share/ansible', folder)];
  return {
    rolesPath: settings.paths('roles_path') ?? [...standard('roles'), '/etc/ansible/roles'],
    collectionsPath:
      settings.paths('collections_path') ?? settings.paths('collections_paths') ?? standard('collections'),
    libraryPath: settings.paths('library') ?? standard('plugins/modules'),
    filterPluginsPath: settings.paths('filter_plugins') ?? standard('plugins/filter'),
    lookupPluginsPath: settings.paths('lookup_plugins') ?? standard('plugins/lookup'),
    testPluginsPath: settings.paths('test_plugins') ?? standard('plugins/test'),
  };
}

function runSettings(settings: Settings) {
  return {
    forks: settings.integer('forks', 1) ?? 5,
    gathering: settings.choice('gathering', ['implicit', 'explicit', 'smart']) ?? 'implicit',
    forceHandlers: settings.flag('force_handlers') ?? false,
    anyErrorsFatal: settings.flag('any_errors_fatal') ?? false,
    native: settings.flag('jinja2_native') ?? true,
    /** In seconds; 0 is no limit. */
    taskTimeout: settings.integer('task_timeout', 0) ?? 0,
    tagsRun: settings.list({ section: 'tags', key: 'run', variable: 'ANSIBLE_RUN_TAGS' }),
    tagsSkip: settings.list({ section: 'tags', key: 'skip', variable: 'ANSIBLE_SKIP_TAGS' }),
    mergesMappings: settings.choice('hash_behaviour', ['replace', 'merge']) === 'merge',
    errorOnMissingHandler: settings.flag('error_on_missing_handler') ?? true,
    privateRoleVars: settings.flag('private_role_vars') ?? false,
    injectFactsAsVars: settings.flag({ key: 'inject_facts_as_vars', variable: 'ANSIBLE_INJECT_FACT_VARS' }) ?? true,
    ansibleManaged: settings.text({ key: 'ansible_managed' }) ?? 'Ansible managed',
    transport: settings.text('transport') ?? 'ssh',
    become: settings.flag({ section: 'privilege_escalation', key: 'become', variable: 'ANSIBLE_BECOME' }) ?? false,
    becomeUser:
      settings.text({ section: 'privilege_escalation', key: 'become_user', variable: 'ANSIBLE_BECOME_USER' }) ?? 'root',
  };
}

function outputSettings(settings: Settings, env: Environment) {
  return {
    verbosity: settings.integer('verbosity', 0) ?? 0,
    noLog: settings.flag('no_log') ?? false,
    diff: settings.flag({ section: 'diff', key: 'always', variable: 'ANSIBLE_DIFF_ALWAYS' }) ?? false,
    displaySkippedHosts: settings.flag('display_skipped_hosts') ?? true,
    displayOkHosts: settings.flag('display_ok_hosts') ?? true,
    noColor: Boolean(env.NO_COLOR) || (settings.flag('nocolor') ?? false),
    forceColor: settings.flag('force_color') ?? false,
  };
}
