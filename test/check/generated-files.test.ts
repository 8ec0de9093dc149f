import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { globSync } from 'tinyglobby';
import { readSource } from '../../src/data/files.ts';
import { literalValue } from '../../src/data/node.ts';
import { toJson } from '../../src/data/plain.ts';
import { readYaml } from '../../src/data/yaml/read.ts';
import { scratchFolder } from '../support/play.ts';

test('the reference and the editor schema are what `node scripts/generate-docs.mjs` writes', () => {
  const folder = scratchFolder();
  execFileSync(process.execPath, ['scripts/generate-docs.mjs', folder]);
  for (const name of ['docs/modules.md', 'schemas/playbook.json']) {
    expect(readFileSync(name, 'utf8')).toBe(readFileSync(`${folder}/${name}`, 'utf8'));
  }
});

describe('the editor schema', () => {
  const validate = new Ajv({ strict: false }).compile(JSON.parse(readFileSync('schemas/playbook.json', 'utf8')));
  const accepts = (source) => validate(toJson(literalValue(readYaml(source))));
  const acceptsTask = (task: string) => accepts({ name: 'play', text: `- hosts: all\n  tasks:\n  - ${task}` });

  test('accepts every conformance playbook but those with a deliberate fault', () => {
    const paths = globSync('test/conformance/*/*/play.yml').sort();
    const refused = paths.filter((path) => !accepts(readSource(path)));
    expect(paths.length).toBeGreaterThan(50);
    expect(refused.map((path) => path.split('/').slice(2, 4).join('/'))).toEqual([
      'handoff/refused-options',
      'kubernetes/k8s-errors',
      'language/failures-before-the-module',
      'language/includes-written-earlier',
      'language/omitted-option-and-bare-dash',
    ]);
  });

  test.each([
    'k8s: { state: "{{ wanted }}", wait: "{{ w }}", wait_timeout: "{{ t }}", delete_options: "{{ d }}" }',
    'kubernetes.core.k8s: { inline: {}, wait: "yes", wait_timeout: "30", merge_type: merge }',
    'command: echo hello',
    'acme.tools.own_module: { anything: 1 }',
  ])('accepts %s', (task) => expect(acceptsTask(task)).toBe(true));

  test.each([
    'k8s: { state: gone }',
    'kubernetes.core.k8s: { defintion: {} }',
    'k8s: { wait: sometimes }',
    'block: [{ k8s_info: { kind: Pod, wait_timeout: soon } }]',
    'include_role: { nmae: web }',
    'meta: end_everything',
  ])('refuses %s', (task) => expect(acceptsTask(task)).toBe(false));
});
