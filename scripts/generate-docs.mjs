// Writes docs/modules.md and schemas/playbook.json, into the repository or into the folder given.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { moduleReference } from './docs/module-reference.mjs';
import { playbookSchema } from './docs/playbook-schema.mjs';
import { importSource } from './import-source.mjs';
import { readSchemas, root } from './schemas.mjs';

await import('./generate.mjs');
const declarations = await importSource('declarations', [
  'modules/index',
  'playbook/keywords',
  'playbook/includes',
  'playbook/tree',
]);
const modules = readSchemas('modules').map((schema) => {
  const module = declarations.LIBRARY.modules.find((each) => each.schema.definition.title === schema.definition.title);
  if (!module) throw new Error(`no module of src/modules/index.ts uses ${schema.file}`);
  return { ...module, ...schema };
});

const outputs = {
  'docs/modules.md': moduleReference(modules, readSchemas('shared')),
  'schemas/playbook.json': playbookSchema(modules, declarations),
};
for (const [name, text] of Object.entries(outputs)) {
  const path = join(process.argv[2] ?? root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
