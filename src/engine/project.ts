import { resolve } from 'node:path';
import type { Problem } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import type { Config } from '../playbook/config.ts';
import { type Inventory, loadInventory } from '../playbook/inventory/index.ts';
import { ProjectFiles } from '../playbook/project-files.ts';
import { Vault, type VaultSecret } from '../playbook/vault.ts';
import { Catalog, type Library } from './catalog.ts';
import { maskError } from './masking/events.ts';
import { Secrets } from './masking/secrets.ts';
import { Plugins } from './plugins/plugins.ts';
import type { PythonOptions } from './plugins/python/process.ts';

/** What is read once and shared by all runs: settings, files, the inventory and plugins. */
export interface Project {
  readonly cwd: string;
  readonly env: Environment;
  readonly config: Config;
  readonly files: ProjectFiles;
  readonly inventory: Inventory;
  readonly catalog: Catalog;
  /** What came out of vaults. */
  readonly secrets: Secrets;
  /** Noticed while reading files. The next run to look takes and reports them. */
  readonly warnings: Problem[];
  /** Reads the inventory's sources again. */
  readInventory(): Inventory;
  close(): Promise<void>;
}

interface ProjectOptions extends PythonOptions {
  readonly config: Config;
  readonly library: Library;
  readonly inventorySources: readonly string[];
  readonly vaultSecrets: readonly VaultSecret[];
}

export async function openProject(options: ProjectOptions): Promise<Project> {
  const { cwd, env, config, vaultSecrets } = options;
  const secrets = new Secrets();
  for (const { password } of vaultSecrets) secrets.add(password);
  const warnings = [...config.warnings];
  const files = new ProjectFiles(
    new Vault(vaultSecrets),
    {
      onSecret: (secret) => secrets.add(secret),
      onWarning: (problem) => warnings.push(problem),
    },
    config.mergesMappings,
  );
  const readInventory = (): Inventory => {
    try {
      return loadInventory([...options.inventorySources], {
        cwd,
        env,
        readFile: (path) => files.readSource(resolve(cwd, path)),
        warn: (problem) => warnings.push(problem),
      });
    } catch (error) {
      throw maskError(error, secrets, files);
    }
  };
  const inventory = readInventory();
  const plugins = new Plugins(options);
  await plugins.loadPaths({
    filters: config.filterPluginsPath,
    tests: config.testPluginsPath,
    lookups: config.lookupPluginsPath,
    modules: config.libraryPath,
  });
  const catalog = new Catalog(options.library, plugins);
  return {
    cwd,
    env,
    config,
    files,
    inventory,
    catalog,
    secrets,
    warnings,
    readInventory,
    close: () => plugins.dispose(),
  };
}
