import { createObject, eventually, getObject, listObjects } from '../../support/cluster.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const stored = (kind, name) => getObject('v1', kind, name, scene.ns);
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;

describe('k8s_rollback', () => {
  const release = async (kind, name, image, records) => {
    const { spec, metadata, ...rest } = deploymentOf(name, scene.ns, {
      replicas: kind === 'Deployment' ? 0 : undefined,
    });
    spec.template.spec = { nodeSelector: { nowhere: '' }, containers: [{ name: 'main', image }] };
    const definition = { ...rest, kind, metadata: { ...metadata, annotations: { kept: 'yes' } }, spec };
    await scene.play('- k8s: {definition: "{{ definition }}"}', { vars: { definition } });
    const history = () =>
      listObjects('apps/v1', kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', scene.ns, `app=${name}`);
    if (records) await eventually(async () => (await history()).length === records);
  };

  test.each(['Deployment', 'DaemonSet'])('a %s gets its own last template, and keeps its annotations', async (kind) => {
    const name = kind.toLowerCase();
    await release(kind, `another-${name}`, 'other:1', 1);
    await release(kind, name, 'app:1', 1);
    await release(kind, name, 'app:2', 2);
    await release(kind, name, 'app:3');
    const rollBack = `- {k8s_rollback: {kind: ${kind}, namespace: "{{ ns }}", field_selectors: [metadata.name=${name}]}, register: r}`;

    expect(imageOf((await scene.play(rollBack, { checkMode: true })).r.rollback_info[0].resources)).toBe('app:2');
    expect(imageOf(await stored(kind, name))).toBe('app:3');
    await scene.play(rollBack);
    const after = await stored(kind, name);
    expect([imageOf(after), after.metadata.annotations.kept]).toEqual(['app:2', 'yes']);
  });
});

describe('k8s_scale', () => {
  test('scales every match that meets the precondition', async () => {
    for (const replicas of [0, 1]) {
      const { metadata, ...rest } = deploymentOf(`scaled-${replicas}`, scene.ns, { replicas });
      await createObject({ ...rest, metadata: { ...metadata, labels: { scaled: '' } } });
    }
    const { r } = await scene.play(`
      - k8s_scale: {kind: deploy, namespace: "{{ ns }}", label_selectors: [scaled], replicas: 2, current_replicas: 1, wait: false}
        register: r`);
    expect(r.results.map(({ changed }) => changed)).toEqual([false, true]);
    expect((await listObjects('apps/v1', 'Deployment', scene.ns, 'scaled')).map(({ spec }) => spec.replicas)).toEqual([
      0, 2,
    ]);
  });

  test("sets a Job's parallelism", async () => {
    const { metadata, spec } = deploymentOf('job', scene.ns);
    const template = { spec: { ...spec.template.spec, restartPolicy: 'Never' } };
    await createObject({ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { suspend: true, template } });
    await scene.play('- k8s_scale: {kind: Job, name: job, namespace: "{{ ns }}", replicas: 4}');
    expect((await stored('Job', 'job')).spec.parallelism).toBe(4);
  });

  test('refuses a kind with no count', async () => {
    const { r } = await scene.play(
      '- {k8s_scale: {kind: Namespace, name: "{{ ns }}", replicas: 1}, register: r, ignore_errors: true}',
    );
    expect(r.msg).toContain('cannot be scaled');
  });
});

test('k8s_service leaves alone what it is not given', async () => {
  await scene.play(`
    - k8s_service: {name: front, namespace: "{{ ns }}", selector: {app: front}, ports: [{port: 80}]}
    - k8s_service: {name: front, namespace: "{{ ns }}", ports: [{port: 80, targetPort: 81}]}`);
  expect((await stored('Service', 'front')).spec).toMatchObject({
    selector: { app: 'front' },
    ports: [{ targetPort: 81 }],
  });
});

test('k8s_json_patch hides fields after a wait too', async () => {
  const { r } = await scene.play(`
    - k8s: {kind: ConfigMap, name: notes, namespace: "{{ ns }}"}
    - k8s_json_patch:
        {kind: ConfigMap, name: notes, namespace: "{{ ns }}", wait: true, hidden_fields: [data], patch: [{op: add, path: /data, value: {a: b}}]}
      register: r`);
  expect([r.changed, r.result.data, (await stored('ConfigMap', 'notes')).data]).toEqual([true, undefined, { a: 'b' }]);
});

test('k8s_cluster_info leaves out the password', async () => {
  const { r } = await scene.play(
    '- {k8s_cluster_info: {host: "{{ host }}", username: me, password: open-sesame}, register: r}',
    {
      vars: { host: scene.proxy.url },
    },
  );
  expect(r.connection).toMatchObject({ host: scene.proxy.url, username: 'me' });
  expect(JSON.stringify(r)).not.toContain('open-sesame');
});

describe('the k8s lookup', () => {
  const lookUp = async (keywords) =>
    (await scene.play(`- {set_fact: {found: "{{ query('k8s', ${keywords}) }}"}, register: r, ignore_errors: true}`)).r;

  test('lists the API groups', async () => {
    expect((await lookUp("cluster_info='api_groups'")).ansible_facts.found).toEqual([
      expect.arrayContaining(['', 'apps']),
    ]);
  });

  test('finds what a definition names', async () => {
    const { ansible_facts } = await lookUp("resource_definition={'kind': 'Namespace', 'metadata': {'name': ns}}");
    expect(ansible_facts.found).toMatchObject([{ status: { phase: 'Active' } }]);
  });

  test.each([
    ["kind='Secret', impersonate_user='stranger', verify_ssl='yes'", 'stranger'],
    ["kind='Phantom'", 'Failed to find exact match'],
    ["kind='Pod', label_selector='a in b'", 'invalid label selector'],
    ["cluster_info='nodes'", 'must be `version` or `api_groups`'],
    ["namespace='default'", 'needs `kind`'],
  ])('fails on %s', async (keywords, message) => {
    expect((await lookUp(keywords)).msg).toContain(message);
  });
});
