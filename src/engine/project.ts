import { resolve } from 'node:path';
import type { Problem } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import type { Config } from '../playbook/config.ts';
import { duplicateKeyHandler } from '../playbook/config.ts';
import { type Inventory, loadInventory } from '../playbook/inventory/index.ts';
import { ProjectFiles } from '../playbook/project-files.ts';
import { Vault, type VaultSecret } from '../playbook/vault.ts';
import { Catalog, type Library } from './catalog.ts';
import type { AnsibleOptions } from './handoff/ansible.ts';
import { Ansible } from './handoff/ansible.ts';
import { pluginReader } from './handoff/inventory.ts';
import { AnsibleNames } from './handoff/names.ts';
import { maskError } from './masking/events.ts';
import { Secrets } from './masking/secrets.ts';
import { Plugins } from './plugins/plugins.ts';
import type { PythonOptions } from './python/process.ts';

/** What is read once and shared by all runs: settings, files, the inventory and plugins. */
export interface Project {
  readonly cwd: string;
  readonly env: Environment;
  readonly config: Config;
  readonly files: ProjectFiles;
  readonly inventory: Inventory;
  readonly catalog: Catalog;
  readonly ansible: Ansible;
  readonly ansibleNames: AnsibleNames;
  /** What came out of vaults. */
  readonly secrets: Secrets;
  /** Noticed while reading files. The next run to look takes and reports them. */
  readonly warnings: Problem[];
  /** Reads the inventory's sources again. */
  readInventory(): Promise<Inventory>;
  close(): Promise<void>;
}

interface ProjectOptions extends PythonOptions {
  readonly config: Config;
  readonly library: Library;
  readonly inventorySources: readonly string[];
  readonly vaultSecrets: readonly VaultSecret[];
  readonly ansible?: AnsibleOptions | undefined;
}

export async function openProject(options: ProjectOptions): Promise<Project> {
  const { cwd, env, config, vaultSecrets } = options;
  const isModuleName = (name: string) => catalog.has('module', name);
  const secrets = new Secrets(undefined, { secretsIn: options.library.secretsIn, isModuleName });
  for (const { password } of vaultSecrets) secrets.add(password);
  for (const password of [options.ansible?.connectionPassword, options.ansible?.becomePassword])
    secrets.add(password ?? '');
  const warnings = [...config.warnings];
  const files = new ProjectFiles(
    new Vault(vaultSecrets),
    {
      onSecret: secrets.add,
      onWarning: duplicateKeyHandler(config, (problem) => warnings.push(problem)),
    },
    config,
  );
  const plugins = new Plugins(options);
  const catalog = new Catalog(options.library, plugins);
  const ansible = new Ansible({ cwd, env, config, vaultSecrets, pluginFolders: plugins.folders }, options.ansible);
  const close = async () => void (await Promise.all([plugins.dispose(), ansible.close()]));
  const readInventory = async (): Promise<Inventory> => {
    const warn = (problem: Problem) => void warnings.push(problem);
    const reading = new AbortController();
    const readPlugin = pluginReader(ansible, options, reading.signal, warn);
    try {
      const readFile = (path: string) => files.readSource(resolve(cwd, path));
      return await loadInventory([...options.inventorySources], { cwd, env, config, readFile, warn, readPlugin });
    } catch (error) {
      throw maskError(error, secrets, files);
    } finally {
      reading.abort();
    }
  };
  try {
    const inventory = await readInventory();
    await plugins.loadPaths({
      filters: config.filterPluginsPath,
      tests: config.testPluginsPath,
      lookups: config.lookupPluginsPath,
      modules: config.libraryPath,
    });
    const ansibleNames = new AnsibleNames(ansible, env);
    return {
      cwd,
      env,
      config,
      files,
      inventory,
      catalog,
      ansible,
      ansibleNames,
      secrets,
      warnings,
      readInventory,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
