import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Exec, KubeConfig } from '@kubernetes/client-node';
import { loadExec, loadKubeConfig } from '../../src/kube/client-node.ts';

test('the classes from its inner files are those that the package exports', async () => {
  expect(await loadKubeConfig()).toBe(KubeConfig);
  expect(await loadExec()).toBe(Exec);
});

test('no other source file loads it', () => {
  const root = fileURLToPath(new URL('../../src', import.meta.url));
  const loadsIt = (file) =>
    readFileSync(join(root, file), 'utf8')
      // The generator has such an import as text, for the files that it writes.
      .replace(/\bimport type [^;]*;/g, '')
      .includes("'@kubernetes/client-node");
  const files = readdirSync(root, { recursive: true }).filter((file) => file.endsWith('.ts'));
  expect(files.filter(loadsIt)).toEqual([join('kube', 'client-node.ts')]);
});
