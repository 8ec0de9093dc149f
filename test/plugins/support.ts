import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Plugins } from '../../src/engine/plugins/plugins.ts';

const cleanUps = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

/** Writes the files to a new folder, and loads that folder as a playbook's. */
export async function pluginsWith(files, env = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'runbook-plugins-'));
  const plugins = new Plugins({ cwd, env: { ...process.env, ...env } });
  cleanUps.push(async () => {
    await plugins.dispose();
    rmSync(cwd, { recursive: true });
  });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  await plugins.load('.');

  const warnings = [];
  const call = (args = [], keywords = {}) => ({
    args,
    keywords: new Map(Object.entries(keywords)),
    templar: { host: { pacer: {}, warn: (message) => warnings.push(message) } },
  });
  return {
    plugins,
    cwd,
    warnings,
    filter: (name, input, args?, keywords?) => plugins.findFilter(name).run(input, call(args, keywords)),
    test: (name, input, args?) => plugins.findTest(name).run(input, call(args)),
  };
}

export const pythonFilters = (source, ...names) => `${source}

class FilterModule(object):
    def filters(self):
        return {${names.map((name) => `'${name}': ${name}`).join(', ')}}
`;
