// The settings that runbook has, from ansible.cfg and the environment.

import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Problem, Warn } from '../data/errors.ts';
import { RunbookError } from '../data/errors.ts';
import { type Environment, expandPath, isDirectory, isFile, readSource } from '../data/files.ts';
import { type Origin, type Source, significantLines } from '../data/origin.ts';
import { parseBoolean } from '../data/python.ts';

const SYSTEM_INVENTORY = '/etc/ansible/hosts';
/** The operator images set this. It outlasts a project's own ansible.cfg, and yields to one that sets `jinja2_native`. */
const DEFAULT_NATIVE = { section: 'runbook', key: 'default_jinja2_native', variable: 'RUNBOOK_DEFAULT_JINJA2_NATIVE' };

export type Config = Readonly<ReturnType<typeof loadConfig>>;

/** Every path in the result is absolute. */
export function loadConfig({ cwd, env }: { readonly cwd: string; readonly env: Environment }) {
  const warnings: Problem[] = [];
  const file = findFile(cwd, env, warnings);
  const settings = new ConfigReader(file === undefined ? undefined : readSource(file), cwd, env, warnings);
  for (const [name, harmless] of UNSUPPORTED) settings.warnUnless(name, harmless);
  return {
    file,
    /** The folders of collections that count as installed wherever they are, by name. Only `check` has any. */
    checkouts: new Map() as ReadonlyMap<string, string>,
    /** A vault file whose password was not given reads as empty. Only for `check`. */
    skipsLockedFiles: false as boolean,
    ...searchPaths(settings, resolve(cwd, expandPath('~/.ansible', env))),
    ...runSettings(settings),
    ...connectionSettings(settings),
    ...inventorySettings(settings),
    ...outputSettings(settings, env),
    askVaultPass: settings.flag('ask_vault_pass') ?? false,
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

function searchPaths(settings: ConfigReader, defaultHome: string) {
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

function runSettings(settings: ConfigReader) {
  const native = settings.flag('jinja2_native');
  return {
    forks: settings.integer('forks', 1) ?? 5,
    parallel: settings.integer({ section: 'runbook', key: 'parallel', variable: 'RUNBOOK_PARALLEL' }, 1) ?? 1,
    gathering: settings.choice('gathering', ['implicit', 'explicit', 'smart']) ?? 'implicit',
    forceHandlers: settings.flag('force_handlers') ?? false,
    anyErrorsFatal: settings.flag('any_errors_fatal') ?? false,
    native: native ?? settings.flag(DEFAULT_NATIVE) ?? true,
    isNativeChosen: native !== undefined,
    /** In seconds; 0 is no limit. */
    taskTimeout: settings.integer('task_timeout', 0) ?? 0,
    tagsRun: settings.list({ section: 'tags', key: 'run', variable: 'ANSIBLE_RUN_TAGS' }),
    tagsSkip: settings.list({ section: 'tags', key: 'skip', variable: 'ANSIBLE_SKIP_TAGS' }),
    mergesMappings: settings.choice('hash_behaviour', ['replace', 'merge']) === 'merge',
    errorOnMissingHandler: settings.flag('error_on_missing_handler') ?? true,
    privateRoleVars: settings.flag('private_role_vars') ?? false,
    injectFactsAsVars: settings.flag({ key: 'inject_facts_as_vars', variable: 'ANSIBLE_INJECT_FACT_VARS' }) ?? true,
    ansibleManaged: settings.text({ key: 'ansible_managed' }) ?? 'Ansible managed',
    duplicateDictKey:
      settings.choice({ key: 'duplicate_dict_key', variable: 'ANSIBLE_DUPLICATE_YAML_DICT_KEY' }, [
        'warn',
        'error',
        'ignore',
      ]) ?? 'warn',
    executable: settings.text('executable') || '/bin/sh',
  };
}

function connectionSettings(settings: ConfigReader) {
  return {
    transport: settings.text('transport') ?? 'ssh',
    remoteUser: settings.text('remote_user') || undefined,
    remotePort: settings.integer('remote_port', 0),
    privateKeyFile: settings.path('private_key_file'),
    connectionTimeout: settings.integer('timeout', 0) ?? 10,
    pipelining: settings.flag('pipelining') ?? settings.flag({ section: 'connection', key: 'pipelining' }) ?? false,
    become: settings.flag({ section: 'privilege_escalation', key: 'become', variable: 'ANSIBLE_BECOME' }) ?? false,
    askPass: settings.flag('ask_pass') ?? false,
    becomeAskPass:
      settings.flag({ section: 'privilege_escalation', key: 'become_ask_pass', variable: 'ANSIBLE_BECOME_ASK_PASS' }) ??
      false,
    connectionPasswordFile: settings.path('connection_password_file'),
    becomePasswordFile: settings.path('become_password_file'),
    becomeUser:
      settings.text({ section: 'privilege_escalation', key: 'become_user', variable: 'ANSIBLE_BECOME_USER' }) ?? 'root',
  };
}

function inventorySettings(settings: ConfigReader) {
  const inSection = (key: string, variable: string) => ({ section: 'inventory', key, variable });
  const listed = (key: string, variable: string): string[] | undefined =>
    [settings.list(inSection(key, variable)), settings.list({ key: `inventory_${key}` })].find(
      ({ length }) => length > 0,
    );
  const mismatch = inSection('host_pattern_mismatch', 'ANSIBLE_HOST_PATTERN_MISMATCH');
  const groupNames = { key: 'force_valid_group_names', variable: 'ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS' };
  const replacing = settings.choice(groupNames, ['never', 'ignore', 'always', 'silently']);
  return {
    hostPatternMismatch: settings.choice(mismatch, ['warning', 'error', 'ignore']) ?? 'warning',
    localhostWarning: settings.flag('localhost_warning') ?? true,
    forceValidGroupNames: replacing === 'always' || replacing === 'silently',
    unparsedIsFailed: settings.flag(inSection('unparsed_is_failed', 'ANSIBLE_INVENTORY_UNPARSED_FAILED')) ?? false,
    anyUnparsedIsFailed:
      settings.flag(inSection('any_unparsed_is_failed', 'ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED')) ?? false,
    inventoryIgnoreExtensions: listed('ignore_extensions', 'ANSIBLE_INVENTORY_IGNORE'),
    inventoryIgnorePatterns: listed('ignore_patterns', 'ANSIBLE_INVENTORY_IGNORE_REGEX') ?? [],
  };
}

/** `free` and `host_pinned` allow any order, so running them as `linear` is correct. */
export const STRATEGIES = /^(ansible\.builtin\.)?(linear|free|host_pinned)$/;
const OFF = /^(false|no|off|n|f|0)$/i;
const ON = /^(true|yes|on|y|t|1)$/i;

/**
 * Settings that change what a run does in Ansible and not here, each with the values that ask for no change.
 * Those for connections, `become` and Python modules are not here, since Ansible reads them when it runs such a task.
 */
const UNSUPPORTED: readonly (readonly [Name, RegExp?])[] = [
  ['allow_embedded_templates', ON],
  ['allow_unsafe_lookups', OFF],
  ['callbacks_enabled'],
  [{ key: 'callback_whitelist' }],
  ['enable_task_debugger', OFF],
  ['error_on_undefined_vars', ON],
  [{ key: 'fact_caching', variable: 'ANSIBLE_CACHE_PLUGIN' }, /^(ansible\.builtin\.)?memory$/],
  ['facts_modules', /^(smart|(ansible\.\w+\.)?setup)$/],
  ['invalid_task_attribute_failed', ON],
  ['jinja2_extensions'],
  ['null_representation'],
  ['playbook_vars_root', /^top$/],
  ['plugin_filters_cfg'],
  ['precedence'],
  ['retry_files_enabled', OFF],
  ['strategy', STRATEGIES],
  [{ key: 'vars_plugins_enabled', variable: 'ANSIBLE_VARS_ENABLED' }, /^(ansible\.builtin\.)?host_group_vars$/],
  ['vault_encrypt_salt'],
  ['vault_id_match', OFF],
  [{ key: 'yaml_valid_extensions', variable: 'ANSIBLE_YAML_FILENAME_EXT' }],
  [{ section: 'jinja2', key: 'dont_type_filters', variable: 'ANSIBLE_STRING_TYPE_FILTERS' }],
];

/** What to do about a key that a mapping has twice. */
export const duplicateKeyHandler =
  ({ duplicateDictKey }: Config, warn: Warn): Warn =>
  (problem) => {
    if (duplicateDictKey === 'warn') warn(problem);
    if (duplicateDictKey !== 'error') return;
    const hint = '`duplicate_dict_key` is set to `error`';
    throw new RunbookError('syntax', problem.message.replace(/;[^;]*$/, ''), { origin: problem.origin, hint });
  };

function outputSettings(settings: ConfigReader, env: Environment) {
  return {
    verbosity: settings.integer('verbosity', 0) ?? 0,
    logPath: settings.path('log_path'),
    noLog: settings.flag('no_log') ?? false,
    diff: settings.flag({ section: 'diff', key: 'always', variable: 'ANSIBLE_DIFF_ALWAYS' }) ?? false,
    displaySkippedHosts: settings.flag('display_skipped_hosts') ?? true,
    displayOkHosts: settings.flag('display_ok_hosts') ?? true,
    noColor: Boolean(env.NO_COLOR) || (settings.flag('nocolor') ?? false),
    forceColor: settings.flag('force_color') ?? false,
  };
}

/** A bare `name` is that key in `[defaults]`, and the variable `ANSIBLE_NAME`. */
type Name = string | { readonly section?: string; readonly key: string; readonly variable?: string };

interface Setting {
  readonly label: string;
  readonly text: string;
  /** Undefined for an environment variable. */
  readonly origin?: Origin;
}

const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/s, '$2');

/** Reads a setting from its environment variable, or else from ansible.cfg. */
class ConfigReader {
  readonly #entries: ReadonlyMap<string, Setting>;
  readonly #cwd: string;
  readonly #env: Environment;
  readonly #warnings: Problem[];

  constructor(file: Source | undefined, cwd: string, env: Environment, warnings: Problem[]) {
    this.#entries = file ? parseIni(file) : new Map();
    this.#cwd = cwd;
    this.#env = env;
    this.#warnings = warnings;
  }

  warnUnless(name: Name, harmless: RegExp | undefined): void {
    const setting = this.#find(name);
    if (!setting?.text || harmless?.test(unquote(setting.text))) return;
    const message = `runbook does not have the setting ${setting.label}, and runs as if it were not set`;
    this.#warnings.push({ code: 'unsupported', message, origin: setting.origin });
  }

  text(name: Name): string | undefined {
    const setting = this.#find(name);
    return setting?.origin ? unquote(setting.text) : setting?.text;
  }

  flag(name: Name): boolean | undefined {
    const setting = this.#find(name);
    if (!setting) return undefined;
    const value = parseBoolean(setting.text);
    if (value === undefined && setting.text !== '') {
      const message = `${setting.label} is \`${setting.text}\`, which is not a boolean and counts as false`;
      this.#warnings.push({ code: 'usage', message, origin: setting.origin, hint: commentHint(setting) });
    }
    return value ?? false;
  }

  integer(name: Name, least: number): number | undefined {
    const setting = this.#find(name);
    if (!setting?.text) return undefined;
    const value = Number(setting.text);
    if (Number.isInteger(value) && value >= least) return value;
    throw invalid(setting, `a whole number, ${least} or more`);
  }

  choice<const Choice extends string>(name: Name, choices: readonly Choice[]): Choice | undefined {
    const setting = this.#find(name);
    if (!setting?.text) return undefined;
    const value = choices.find((choice) => choice === unquote(setting.text));
    if (value === undefined) throw invalid(setting, `one of ${choices.join(', ')}`);
    return value;
  }

  list(name: Name): string[] {
    const items = this.#find(name)?.text.split(',') ?? [];
    return items.map((item) => unquote(item.trim())).filter(Boolean);
  }

  path(name: Name): string | undefined {
    const setting = this.#find(name);
    return setting?.text ? this.#resolve(setting.text, setting) : undefined;
  }

  paths(name: Name, separator = ':'): string[] | undefined {
    const setting = this.#find(name);
    const parts = setting?.text.split(separator).filter((part) => part.trim() !== '');
    return parts?.map((part) => this.#resolve(part.trim(), setting));
  }

  /** A path in the file starts at the file's folder, and one in a variable at the working directory. */
  #resolve(path: string, setting: Setting | undefined): string {
    const base = setting?.origin ? dirname(setting.origin.file) : this.#cwd;
    return resolve(base, expandPath(path.split('{{CWD}}').join(this.#cwd), this.#env));
  }

  #find(name: Name): Setting | undefined {
    const full = typeof name === 'string' ? { key: name, variable: `ANSIBLE_${name.toUpperCase()}` } : name;
    const { section = 'defaults', key, variable }: Exclude<Name, string> = full;
    const text = variable && this.#env[variable];
    if (variable && text !== undefined) return { label: variable, text };
    return this.#entries.get(`[${section}] ${key}`) ?? this.#entries.get(`[DEFAULT] ${key}`);
  }
}

const commentHint = ({ text, origin }: Setting): string | undefined =>
  origin && text.includes('#') ? 'a comment after a value starts with `;`, not `#`' : undefined;

const invalid = (setting: Setting, expected: string): RunbookError =>
  new RunbookError('usage', `${setting.label} must be ${expected}, not \`${setting.text}\``, {
    origin: setting.origin,
    hint: commentHint(setting),
  });

/** The dialect of Python's configparser. The keys of the result are `[section] key`. */
function parseIni(source: Source): Map<string, Setting> {
  const entries = new Map<string, Required<Setting>>();
  let section: string | undefined;
  let last: Required<Setting> | undefined;
  for (const [whole, origin] of significantLines(source)) {
    const line = whole.replace(/\s;.*/, '').trimEnd();
    const header = /^\[(.+)\]/.exec(line);
    if (last && origin.column > last.origin.column) last = { ...last, text: `${last.text}\n${line}`.trim() };
    else if (header) [section, last] = [header[1], undefined];
    else {
      last = parseEntry(line, section, origin);
      if (entries.has(last.label)) throw new RunbookError('syntax', `${last.label} is set twice`, { origin });
    }
    if (last) entries.set(last.label, last);
  }
  return entries;
}

function parseEntry(line: string, section: string | undefined, origin: Origin): Required<Setting> {
  if (section === undefined) {
    throw new RunbookError('syntax', 'a setting comes before any section', {
      origin,
      hint: 'put `[defaults]` above it',
    });
  }
  const [, key, text = ''] = /^([^=:]+)[=:](.*)/.exec(line) ?? [];
  if (key === undefined) throw new RunbookError('syntax', 'expected `name = value` or `[section]`', { origin });
  return { label: `[${section}] ${key.trim().toLowerCase()}`, text: text.trim(), origin };
}
