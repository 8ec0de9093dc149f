import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { compile, consumer, FIXTURES, runProgram } from './consumer.ts';

const WIDGETS = readFileSync(join(FIXTURES, 'widgets.yaml'), 'utf8');
const generate = (cwd: string, ...args: string[]) => runbook(['generate', ...args], { cwd });
const read = (cwd: string, name: string) => readFileSync(join(cwd, name), 'utf8');

test('wrappers have the types and rules of the schema, and text stays text', async () => {
  const cwd = consumer();
  expect((await generate(cwd, FIXTURES)).stdout).toBe(
    'created odd-one.ts (Odd-One.example.test)\ncreated widget.ts (Widget.example.test)\n',
  );
  expect(read(cwd, 'widget.ts')).toContain('/** How many parts it has. */\n  size:');
  expect(read(cwd, 'widget.ts').match(/from '.*'/g)).toEqual(["from 'runbook/resources'"]);
  const printed = runProgram(
    cwd,
    String.raw`
import { OddOne } from './odd-one.js';
import { Widget } from './widget.js';

const parts = [{ id: 'a', 'spare-part': true, payload: [1] }];
const widget = new Widget({ name: 'w', namespace: 'n', size: 2, specName: 'Wally', port: 'http', parts });
const phase: 'Pending' | 'Done' | undefined = widget.toManifest().status?.phase;
const odd = new OddOne({ name: 'o', 'it\'s "$\{quoted}"\\': '\\"', ownLabels: 'x', ownConstructor: 'y', default: 2 });
const refusal = (build: () => Widget) => {
  try {
    return build().toManifest();
  } catch (error) {
    return String(error);
  }
};
const refusals = [
  // @ts-expect-error
  refusal(() => new Widget({ name: 'w', colour: 'red' })),
  // @ts-expect-error
  refusal(() => new Widget({ name: 'w', size: 0, colour: 'blue' })),
];
console.log(JSON.stringify({ widget: widget.toManifest(), odd: odd.toManifest(), phase, refusals }));`,
  );
  expect(printed.widget).toEqual({
    apiVersion: 'example.test/v1',
    kind: 'Widget',
    metadata: { name: 'w', namespace: 'n' },
    spec: { size: 2, name: 'Wally', port: 'http', parts: [{ id: 'a', 'spare-part': true, payload: [1] }] },
  });
  expect(printed.odd).toMatchObject({ kind: 'Odd-One', labels: 'x', constructor: 'y', default: 2 });
  expect(Object.values(printed.odd)).toContain('\\"');
  expect(printed.refusals[0]).toContain('`size` is required');
  expect(printed.refusals[1]).toMatch(/`size` must be at least 1[\s\S]*`colour` must be one of red, green/);
  expect((await generate(cwd, FIXTURES)).stdout).toMatch(/^unchanged .*\nunchanged /);
});

const realDefinitions = process.env.RUNBOOK_TEST_CRDS;
(realDefinitions ? test : test.skip)('the wrappers of the CRDs in RUNBOOK_TEST_CRDS type-check', async () => {
  const cwd = consumer();
  await generate(cwd, resolve(realDefinitions), '--out', 'kinds');
  const definitions = readdirSync(realDefinitions).filter((name) => name.endsWith('.yaml'));
  expect(readdirSync(join(cwd, 'kinds'))).toHaveLength(definitions.length);
  compile(cwd);
});

test.each(['\n', '\r\n'])('generating again keeps what was written by hand, with lines that end in %j', async (end) => {
  const cwd = scratchFolder({ 'crd.yaml': WIDGETS });
  await generate(cwd, 'crd.yaml');
  const edit = (source: string) =>
    `import { x } from './x.js';\n${source.replace('extends generated {}', 'extends generated {\n  help() {}\n}')}`.replaceAll(
      '\n',
      end,
    );
  const first = read(cwd, 'widget.ts');
  renameSync(join(cwd, 'widget.ts'), join(cwd, 'mine.ts'));
  writeFileSync(join(cwd, 'mine.ts'), edit(first));
  writeFileSync(join(cwd, 'crd.yaml'), WIDGETS.replace('ratio:', 'share:'));
  expect((await generate(cwd, 'crd.yaml')).stdout).toBe('updated mine.ts (Widget.example.test)\n');
  expect(read(cwd, 'mine.ts')).toBe(edit(first.replace('ratio:', 'share:')));
});

test('kinds that share a name get their group as a suffix', async () => {
  const cwd = scratchFolder({
    'a.yaml': WIDGETS,
    'b.yaml': WIDGETS.replaceAll('example.test', 'other.io'),
    'c.yaml': WIDGETS.replace('kind: Widget', 'kind: Service'),
  });
  await generate(cwd, '.', '-o', 'together');
  expect(readdirSync(join(cwd, 'together'))).toEqual([
    'service-example-test.ts',
    'widget-example-test.ts',
    'widget-other-io.ts',
  ]);
  expect(read(cwd, 'together/widget-other-io.ts')).toContain('export class WidgetOtherIo ');
  for (const file of ['a.yaml', 'b.yaml', 'a.yaml']) await generate(cwd, file, '-o', 'in turn');
  expect(readdirSync(join(cwd, 'in turn'))).toEqual(['widget-other-io.ts', 'widget.ts']);
});

test('--api-version picks another version', async () => {
  const cwd = scratchFolder({ 'crd.yaml': WIDGETS });
  await generate(cwd, 'crd.yaml', '--api-version', 'v1beta1');
  expect(read(cwd, 'widget.ts')).toMatch(/legacy: param.string\(\)[\s\S]*'example.test\/v1beta1'/);
});

test.each([
  ['a file of the same name', { 'widget.ts': 'mine' }, [], 'widget.ts is taken'],
  ['a version that is not served', {}, ['--api-version', 'v9'], 'it serves v1, v1beta1'],
  ['other objects alone', { 'crd.yaml': 'kind: Pod' }, [], 'holds no CustomResourceDefinition'],
  ['bad YAML', { 'crd.yaml': 'a: [\nb: 1' }, [], 'crd.yaml:'],
  [
    'a path for a kind',
    { 'crd.yaml': WIDGETS.replace('kind: Widget', 'kind: ../up') },
    [],
    'no valid `spec.names.kind`',
  ],
  ['an old CRD', { 'crd.yaml': WIDGETS.replace('k8s.io/v1', 'k8s.io/v1beta1') }, [], 'not of apiextensions.k8s.io/v1'],
])('%s is refused, and nothing is written', async (_, own, args, message) => {
  const files = { 'crd.yaml': WIDGETS, ...own };
  const cwd = scratchFolder(files);
  const { status, stderr } = await generate(cwd, 'crd.yaml', ...args);
  expect(stderr).toContain(message);
  expect(status).not.toBe(0);
  expect(Object.fromEntries(readdirSync(cwd).map((name) => [name, read(cwd, name)]))).toEqual(files);
});
