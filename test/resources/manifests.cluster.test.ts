import { createNamespace, deleteNamespace, testClient } from '../support/cluster.ts';
import { cases, installCustomKinds, instantiate, untilAccountExists, WRAPPERS } from './cases.ts';

let namespace;
beforeAll(async () => {
  [namespace] = await Promise.all([createNamespace(), installCustomKinds()]);
  await untilAccountExists(namespace);
});
afterAll(() => deleteNamespace(namespace));

test.each(cases)('$kind is accepted under strict validation and read back whole ($#)', async (given) => {
  const { kind, name, params, dryRun, stored } = instantiate(given, namespace);
  const wrapper = new WRAPPERS[kind]({ name, namespace, dryRun, client: await testClient(), ...params });
  const created = await wrapper.create(wrapper.toManifest(), { fieldValidation: 'Strict' });
  try {
    expect(dryRun ? created : await wrapper.instance()).toMatchObject(stored);
  } finally {
    await wrapper.delete();
  }
});

test.each(['CronJob', 'MachineConfigPool'])('deploy lets the server refuse an unknown field of a %s', async (kind) => {
  const { name, params } = instantiate(
    cases.find((one) => one.kind === kind),
    namespace,
  );
  const wrapper = new WRAPPERS[kind]({ name, namespace, client: await testClient(), ...params, pawsed: true });
  await expect(wrapper.deploy()).rejects.toThrow(/unknown field.*spec\.pawsed/);
  expect(await wrapper.exists()).toBe(false);
});
