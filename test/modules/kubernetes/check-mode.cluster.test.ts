import { getObject, uniqueName } from '../../support/cluster.ts';
import { crdOf, deploymentOf, useScene } from './scene.ts';

const scene = useScene();

describe('on an empty cluster', () => {
  const preview = (tasks) => {
    const space = uniqueName('imagined');
    const group = `${space}.example.test`;
    const vars = { space, crd: crdOf(group, 'Kettle'), api: `${group}/v1`, web: deploymentOf('web', space) };
    const setup = '- k8s: {definition: [{kind: Namespace, metadata: {name: "{{ space }}"}}, "{{ crd }}"]}';
    return scene.play(`${setup}\n${tasks.replace(/^ {6}/gm, '')}`, {
      vars,
      checkMode: true,
      kubeconfig: scene.proxy.kubeconfig,
    });
  };
  afterEach(() => expect(scene.proxy.realWrites()).toEqual([]));

  test('a namespace can be used, with the defaults and the validation of the server', async () => {
    const { made, invalid, named } = await preview(`
      - {k8s: {definition: "{{ web }}", wait: true}, register: made}
      - {k8s: {kind: Secret, name: Bad_Name, namespace: "{{ space }}"}, register: invalid, ignore_errors: true}
      - {set_fact: {name: "{{ space }}"}, register: named}`);
    expect(made).toMatchObject({
      changed: true,
      method: 'create',
      result: { metadata: { namespace: named.ansible_facts.name } },
    });
    expect(made.result.spec.strategy.type).toBe('RollingUpdate');
    expect(invalid.reason).toBe('Unprocessable Entity');
    expect(await getObject('v1', 'Namespace', made.result.metadata.namespace)).toBeUndefined();
  });

  test('a namespace that nothing creates is still missing', async () => {
    const { r } = await preview(
      '- {k8s: {kind: Secret, name: a, namespace: "{{ space }}-not"}, register: r, ignore_errors: true}',
    );
    expect(r.reason).toBe('Not Found');
  });

  test('a kind can be used, and later tasks find its objects', async () => {
    const { made, listed, established, deleted, looked } = await preview(`
      - k8s: {api_version: "{{ api }}", kind: kettles, name: k, namespace: "{{ space }}", definition: {spec: {litres: "{{ item }}"}}}
        loop: [1, 1, 2]
        register: made
      - {k8s_info: {api_version: "{{ api }}", kind: Kettle, field_selectors: [metadata.name=k]}, register: listed}
      - k8s_info: {kind: crd, name: "{{ crd.metadata.name }}", wait: true, wait_condition: {type: Established}}
        register: established
      - k8s: {api_version: "{{ api }}", kind: Kettle, name: k, namespace: "{{ space }}", state: absent}
        loop: [1, 2]
        register: deleted
      - {set_fact: {found: "{{ query('k8s', api_version=api, kind='Kettle') }}"}, register: looked}`);
    expect(made.results.map(({ changed }) => changed)).toEqual([true, false, true]);
    expect(listed).toMatchObject({ api_found: true, resources: [{ kind: 'Kettle', spec: { litres: 2 } }] });
    expect(established.resources).toHaveLength(1);
    expect(deleted.results.map(({ changed }) => changed)).toEqual([true, false]);
    expect(looked.ansible_facts.found).toEqual([]);
  });

  test('what was applied can be scaled and patched, and is not waited for', async () => {
    const { scaled, patched, pods } = await preview(`
      - k8s: {definition: "{{ web }}", apply: true, server_side_apply: {field_manager: m}}
      - {k8s_scale: {definition: "{{ web }}", replicas: 3}, register: scaled}
      - k8s_json_patch: {kind: Deployment, name: web, namespace: "{{ space }}", patch: [{op: add, path: /spec/paused, value: true}]}
        register: patched
      - {k8s_info: {kind: Pod, namespace: "{{ space }}", wait: true}, register: pods}`);
    expect(scaled.changed).toBe(true);
    expect(patched).toMatchObject({ changed: true, result: { spec: { replicas: 3, paused: true } } });
    expect(pods.resources).toEqual([]);
  });
});

test.each([
  ['patch', {}],
  ['force', { force: true }],
  ['apply', { apply: true }],
  ['server-side', { apply: true, server_side_apply: { field_manager: 'm' } }],
])('changed predicts the real run for stringData: %s', async (name, options) => {
  const { r } = await scene.play(
    `
    - k8s: "{{ options | combine({'kind': 'Secret', 'namespace': ns, 'definition': {'stringData': {'word': item.0}}}) }}"
      check_mode: "{{ item.1 }}"
      loop: "{{ ['first', 'first', 'second'] | product([true, false]) | list }}"
      register: r`,
    { vars: { options: { name, ...options } } },
  );
  expect(r.results.map(({ changed }) => changed)).toEqual([true, true, false, false, true, true]);
});
