import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  deleteObject,
  eventually,
  getObject,
  uniqueName,
} from '../support/cluster.ts';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { consumer, FIXTURES, runProgram } from './consumer.ts';

const group = `${uniqueName()}.test`;
const definition = parse(
  readFileSync(join(FIXTURES, 'widgets.yaml'), 'utf8')
    .replaceAll('example.test', group)
    .replace('kind: Widget', 'kind: Gizmo'),
);
const generate = (cwd: string, ...args: string[]) => runbook(['generate', ...args], { cwd });
let namespace: string;

beforeAll(async () => {
  namespace = await createNamespace();
  await createObject(definition);
  await eventually(async () => (await generate(scratchFolder(), '--kind', `Gizmo.${group}`)).status === 0);
});
afterAll(() => Promise.all([deleteNamespace(namespace), deleteObject(definition)]));

test("wrappers from the cluster's schemas deploy objects", async () => {
  const cwd = consumer();
  await generate(cwd, '--kind', `widgets.${group}`, '--kind', 'netpol', '--kind', 'crd');
  const colour = runProgram(
    cwd,
    `
import { Gizmo } from './gizmo.js';
import { NetworkPolicy } from './network-policy.js';

const namespace = '${namespace}';
const gizmo = await new Gizmo({ name: 'g', namespace, size: 3, specName: 'Gus', parts: [{ id: 'a', payload: 1 }] }).deploy();
await new NetworkPolicy({ name: 'p', namespace, podSelector: {}, ingress: [{ ports: [{ port: 80 }] }] }).deploy();
console.log(JSON.stringify((await gizmo.instance()).spec.colour));`,
  );
  expect(colour).toBe('red');
  expect((await getObject(`${group}/v1`, 'Gizmo', 'g', namespace)).spec).toEqual({
    size: 3,
    name: 'Gus',
    colour: 'red',
    parts: [{ id: 'a', payload: 1 }],
  });
  const policy = await getObject('networking.k8s.io/v1', 'NetworkPolicy', 'p', namespace);
  expect(policy.spec.ingress).toEqual([{ ports: [{ port: 80, protocol: 'TCP' }] }]);
});

test('--list leaves out the kinds that have a class, in runbook or in the folder', async () => {
  const cwd = scratchFolder();
  const list = async () => (await generate(cwd, '--list')).stdout.split('\n');
  expect(await list()).toEqual(expect.arrayContaining([`Gizmo.${group}`, 'ComponentStatus']));
  await generate(cwd, '--kind', 'ComponentStatus');
  expect((await list()).filter((kind) => ['ComponentStatus', 'LimitRange', 'Deployment.apps'].includes(kind))).toEqual(
    [],
  );
});

test('a kind that is not served is refused with the nearest', async () => {
  const { status, stderr } = await generate(scratchFolder(), '--kind', 'Deploymnet');
  expect([status, stderr]).toEqual([1, expect.stringContaining('did you mean `Deployment`?')]);
});
