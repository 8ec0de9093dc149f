import { createObject, getObject, listObjects, patchObject } from '../../support/cluster.ts';
import { refuseWith } from '../../support/fault-proxy.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const configMap = (name, fields = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: scene.ns, ...metadata },
  ...fields,
});
const stored = (name) => getObject('v1', 'ConfigMap', name, scene.ns);
const k8s = async (args, options = {}) =>
  (await scene.play('- {k8s: "{{ args }}", register: r, ignore_errors: true}', { ...options, vars: { args } })).r;

describe('selectors', () => {
  test.each([
    ['a.io/name in (x)', { 'a.io/name': 'x' }, true],
    ['a.io/name in (x,y),!retired', { 'a.io/name': 'y' }, true],
    ['!retired', undefined, true],
    ['tier = web', { tier: 'db' }, false],
  ])('%s against %j', async (selector, labels, expected) => {
    const definition = configMap(undefined, {}, { generateName: 'selected-', labels });
    expect((await k8s({ definition, label_selectors: selector })).changed).toBe(expected);
  });

  test('a named object that does not match is not deleted', async () => {
    await createObject(configMap('spared'));
    await k8s({ state: 'absent', definition: configMap('spared'), label_selectors: ['doomed'] });
    expect(await stored('spared')).toBeDefined();
  });

  test.each(['field_selectors: [spec.none=x]', 'label_selectors: ["{{ \'a in b\' }}"]'])(
    'k8s_info fails on %s',
    async (bad) => {
      const { r } = await scene.play(`- {k8s_info: {kind: Pod, ${bad}}, register: r, ignore_errors: true}`);
      expect(r).toMatchObject({ failed: true, msg: expect.stringMatching(/not supported|invalid label selector/) });
    },
  );
});

test.each([{}, { server_side_apply: { field_manager: 'm' } }])(
  'patched with apply creates nothing: %j',
  async (more) => {
    expect((await k8s({ state: 'patched', apply: true, definition: configMap('never'), ...more })).changed).toBe(false);
    expect(await stored('never')).toBeUndefined();
  },
);

test('an edit to a hidden field is a change', async () => {
  await createObject(configMap('hidden', { data: { token: 'a' } }));
  const hidden_fields = ['data', 'metadata.managedFields'];
  const r = await k8s({ definition: configMap('hidden', { data: { token: 'b' } }), hidden_fields }, { diffMode: true });
  expect([r.changed, r.result.data, r.diff.after.data]).toEqual([true, undefined, undefined]);
});

test('a wait can be for a condition that is Unknown', async () => {
  const spec = { type: 'ExternalName', externalName: 'example.test' };
  const service = await createObject({ ...configMap('unsure'), kind: 'Service', spec });
  const condition = {
    type: 'Sure',
    status: 'Unknown',
    reason: 'R',
    message: '',
    lastTransitionTime: '2024-01-01T00:00:00Z',
  };
  const wait_condition = { type: 'Sure', status: 'Unknown' };
  const waiting = k8s({ kind: 'Service', name: 'unsure', namespace: scene.ns, wait: true, wait_condition });
  await patchObject(service, { status: { conditions: [condition] } }, 'status');
  expect((await waiting).result.status.conditions).toEqual([condition]);
});

describe('validate', () => {
  const typo = (name) => configMap(name, { dta: {} });

  test('fails before anything is written', async () => {
    const r = await k8s({ definition: typo('strict'), validate: { fail_on_error: true } });
    expect(r).toMatchObject({ failed: true, msg: expect.stringContaining('unknown field "dta"') });
    expect(await stored('strict')).toBeUndefined();
  });

  test('finds a fault in a patch', async () => {
    await createObject(configMap('patched'));
    expect((await k8s({ definition: typo('patched'), validate: { fail_on_error: true } })).failed).toBe(true);
  });

  test('otherwise warns, and writes', async () => {
    const r = await k8s({ definition: typo('warned'), validate: { fail_on_error: false } });
    expect(r.warnings).toContainEqual(expect.stringMatching(/^ConfigMap .*unknown field "dta"/));
    expect(await stored('warned')).toBeDefined();
  });

  test('warns if the cluster is not at the expected version', async () => {
    const { events } = await scene.run('- k8s: {kind: Namespace, name: "{{ ns }}", validate: {version: "1.2"}}');
    expect(events.find(({ type }) => type === 'warning').problem.message).toContain('and not 1.2');
  });

  test('lets unknown fields pass unless it is strict', async () => {
    expect((await k8s({ definition: typo('lax'), validate: { fail_on_error: true, strict: false } })).changed).toBe(
      true,
    );
  });
});

describe('requests', () => {
  const watched = () => ({ kubeconfig: scene.proxy.kubeconfig });
  const methods = () => scene.proxy.seen(/\/namespaces\//).map(({ method }) => method);
  const many = (prefix, value = 'a') =>
    Array.from({ length: 20 }, (_, n) =>
      configMap(`${prefix}-${19 - n}`, { data: { value } }, { labels: { [prefix]: '' } }),
    );

  test.each([{}, { apply: true }])(
    'a creation costs a read and a write, and a repeat only a read: %j',
    async (more) => {
      const definition = deploymentOf(`cheap${more.apply ? '-applied' : ''}`, scene.ns, { replicas: 0 });
      await k8s({ definition, ...more }, watched());
      expect((await k8s({ definition, ...more }, watched())).changed).toBe(false);
      expect(methods()).toEqual(['GET', 'POST', 'GET']);
    },
  );

  test('many objects are listed once, and written in order', async () => {
    const definition = many('listed');
    await k8s({ definition }, watched());
    expect((await k8s({ definition }, watched())).changed).toBe(false);
    expect(methods()).toEqual(['GET', ...Array(20).fill('POST'), 'GET']);
    const order = scene.proxy.seen(/^POST/).map(({ body }) => JSON.parse(body).metadata.name);
    expect(order).toEqual(definition.map(({ metadata }) => metadata.name));
  });

  test('an object that comes twice among many is read again after its write', async () => {
    await k8s({ definition: many('twice') });
    await k8s({ definition: [...many('twice', 'b'), ...many('twice', 'a')] });
    expect((await stored('twice-0')).data.value).toBe('a');
  });

  test('without the right to list, each is read', async () => {
    scene.proxy.inject('forbidden', /^GET .*\/configmaps(\?|$)/, 99);
    await k8s({ definition: many('unlisted') }, watched());
    expect(await listObjects('v1', 'ConfigMap', scene.ns, 'unlisted')).toHaveLength(20);
  });

  /** Lets a rival write just before our first request of this sort. */
  const racing = (match, rival) =>
    scene.proxy.inject(async (response, forward) => {
      await rival();
      const answer = await forward();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }, match);

  test('an object that someone else has just created is updated', async () => {
    racing(/^POST/, () => createObject(configMap('raced', { data: { theirs: '1' } })));
    const r = await k8s({ definition: configMap('raced', { data: { ours: '2' } }) }, watched());
    expect(r).toMatchObject({ changed: true, method: 'update', result: { data: { theirs: '1', ours: '2' } } });
  });

  test('what a controller writes between the read and the write is no change', async () => {
    const definition = {
      ...configMap('busy'),
      kind: 'Service',
      spec: { type: 'ExternalName', externalName: 'example.test' },
    };
    const args = { definition, apply: true, server_side_apply: { field_manager: 'm' } };
    await k8s(args);
    const conditions = [
      { type: 'Seen', status: 'True', reason: 'R', message: '', lastTransitionTime: '2024-01-01T00:00:00Z' },
    ];
    racing(/^PATCH/, () =>
      patchObject(definition, { metadata: { annotations: { seen: '1' } }, status: { conditions } }, 'status'),
    );
    expect(await k8s(args, watched())).toMatchObject({ changed: false, result: { status: { conditions } } });
  });

  test('a request that cannot be read, and was made before, is no change', async () => {
    scene.proxy.inject(refuseWith(409, 'AlreadyExists'), /^POST/);
    const r = await k8s({ kind: 'TokenReview', name: 'again' }, watched());
    expect(r).toMatchObject({ changed: false, failed: false, warnings: ['TokenReview again already exists.'] });
  });

  test.each([
    ['is repeated', false, 'ours'],
    ['fails if it names its version', true, 'theirs'],
  ])('a replacement that loses a race %s', async (_, pins, winner) => {
    const first = await createObject(configMap(`replaced-${winner}`));
    racing(/^PUT/, () => patchObject(first, { data: { by: 'theirs' } }));
    const metadata = pins ? { resourceVersion: first.metadata.resourceVersion } : {};
    const r = await k8s(
      { definition: configMap(first.metadata.name, { data: { by: 'ours' } }, metadata), force: true },
      watched(),
    );
    expect(r.reason).toBe(pins ? 'Conflict' : undefined);
    expect((await stored(first.metadata.name)).data.by).toBe(winner);
  });
});
