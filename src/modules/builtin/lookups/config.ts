// The `config` lookup, for the settings that runbook has.

import { didYouMean, RunbookError } from '../../../data/errors.ts';
import type { Loose } from '../../../data/plain.ts';
import { str } from '../../../data/python.ts';
import type { List } from '../../../data/value.ts';
import type { Lookup } from '../../../engine/module.ts';
import type { Config } from '../../../playbook/config.ts';
import type { Keywords } from '../../../template/api.ts';

/** By the names that `ansible-config` gives them. */
const SETTINGS = new Map<string, (config: Config) => Loose | undefined>(
  Object.entries({
    ANY_ERRORS_FATAL: 'anyErrorsFatal',
    COLLECTIONS_PATHS: 'collectionsPath',
    CONFIG_FILE: 'file',
    DEFAULT_BECOME: 'become',
    DEFAULT_BECOME_USER: 'becomeUser',
    DEFAULT_EXECUTABLE: 'executable',
    DEFAULT_FILTER_PLUGIN_PATH: 'filterPluginsPath',
    DEFAULT_FORCE_HANDLERS: 'forceHandlers',
    DEFAULT_FORKS: 'forks',
    DEFAULT_GATHERING: 'gathering',
    DEFAULT_JINJA2_NATIVE: 'native',
    DEFAULT_LOOKUP_PLUGIN_PATH: 'lookupPluginsPath',
    DEFAULT_MANAGED_STR: 'ansibleManaged',
    DEFAULT_MODULE_PATH: 'libraryPath',
    DEFAULT_NO_LOG: 'noLog',
    DEFAULT_PRIVATE_KEY_FILE: 'privateKeyFile',
    DEFAULT_PRIVATE_ROLE_VARS: 'privateRoleVars',
    DEFAULT_REMOTE_PORT: 'remotePort',
    DEFAULT_REMOTE_USER: 'remoteUser',
    DEFAULT_ROLES_PATH: 'rolesPath',
    DEFAULT_TEST_PLUGIN_PATH: 'testPluginsPath',
    DEFAULT_TIMEOUT: 'connectionTimeout',
    DEFAULT_TRANSPORT: 'transport',
    DEFAULT_VAULT_IDENTITY_LIST: 'vaultIdentityList',
    DEFAULT_VAULT_PASSWORD_FILE: 'vaultPasswordFile',
    DEFAULT_VERBOSITY: 'verbosity',
    DIFF_ALWAYS: 'diff',
    DISPLAY_SKIPPED_HOSTS: 'displaySkippedHosts',
    DUPLICATE_YAML_DICT_KEY: 'duplicateDictKey',
    ERROR_ON_MISSING_HANDLER: 'errorOnMissingHandler',
    HOST_PATTERN_MISMATCH: 'hostPatternMismatch',
    INJECT_FACTS_AS_VARS: 'injectFactsAsVars',
    TAGS_RUN: 'tagsRun',
    TAGS_SKIP: 'tagsSkip',
    TASK_TIMEOUT: 'taskTimeout',
  } as const).map(([name, key]) => [name, (config) => config[key]]),
)
  .set('DEFAULT_HASH_BEHAVIOUR', ({ mergesMappings }) => (mergesMappings ? 'merge' : 'replace'))
  .set('DEFAULT_HOST_LIST', ({ inventory }) => (inventory.length > 0 ? inventory : ['/etc/ansible/hosts']));

/** `on_missing` is about names that Ansible lacks too, which only Ansible can tell. */
const needsAnsible = (terms: List, options: Keywords): boolean =>
  terms.some((term) => !SETTINGS.has(str(term))) || [...options.keys()].some((name) => name !== 'on_missing');

export const config: Lookup = {
  names: ['ansible.builtin.config'],
  needsAnsible,
  run(terms, options, context) {
    if (!needsAnsible(terms, options)) return terms.map((term) => SETTINGS.get(str(term))?.(context.config) ?? null);
    const unknown = terms.map(str).find((name) => !SETTINGS.has(name));
    const subject = unknown === undefined ? `the options ${[...options.keys()].join(', ')}` : `the setting ${unknown}`;
    throw new RunbookError('unsupported', `without Ansible, the \`config\` lookup does not have ${subject}`, {
      hint: unknown && didYouMean(unknown, SETTINGS.keys()),
    });
  },
};
