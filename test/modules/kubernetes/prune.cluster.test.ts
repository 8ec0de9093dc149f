import { setScene } from '../../operator/scene.ts';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  deleteObject,
  eventually,
  getObject,
  listObjects,
  patchObject,
  targetOf,
  testClient,
  uniqueName,
} from '../../support/cluster.ts';
import { runbook } from '../../support/command.ts';
import { changesIn, runPlaybook, scratchFolder, warningsIn } from '../../support/play.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene({ isFresh: true });
const labels = { release: 'shop' };

const mapOf = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: scene.ns, labels, ...metadata },
});
const declare = (name = 'kept', keywords = '') =>
  `- {k8s: {kind: ConfigMap, name: "${name}", namespace: "{{ ns }}", definition: {metadata: {labels: {release: shop}}}}, ${keywords}}`;
const prune = (options = '', keywords = '') =>
  `- {k8s_prune: {namespace: "{{ ns }}", label_selectors: [release=shop], ${options}}, register: pruned, ${keywords}}`;
const lines = (...tasks) => tasks.join('\n');
const maps = async (namespace = scene.ns) =>
  (await listObjects('v1', 'ConfigMap', namespace, 'release')).map(({ metadata }) => metadata.name);
const playOf = (tasks, keywords = '', hosts = 'all') =>
  `- hosts: ${hosts}\n  connection: local\n  gather_facts: false\n  ${keywords}\n  tasks:\n${lines(...tasks).replace(/^/gm, '  ')}\n`;
const runOn = (hosts, playbook, files = {}) =>
  runPlaybook(playbook, { inventory: [hosts], files, vars: { ns: scene.ns } });
const inFlow = (...tasks) => `[${tasks.map((task) => task.slice(2))}]`;
const namesIn = ({ resources }) => resources.map(({ kind, metadata }) => `${kind} ${metadata.name}`);

async function createAs(fieldManager, object) {
  const target = await targetOf(object.apiVersion, object.kind, object.metadata.name, scene.ns);
  return (await testClient()).create(target, object, { fieldManager });
}

// The test's client is runbook's, so this is what an earlier run left.
beforeEach(() => createObject(mapOf('old')));

test('deletes what is no longer declared, of any kind, as its preview said', async () => {
  const web = deploymentOf('web', scene.ns);
  await createObject({ ...web, metadata: { ...web.metadata, labels } });
  await createObject(mapOf('other', { labels: { release: 'other' } }));
  const tasks = lines(declare(), prune('wait: true'));

  const preview = await scene.run(tasks, { checkMode: true, diffMode: true });
  expect(changesIn(preview.events)).toEqual([
    'created ConfigMap kept',
    'deleted ConfigMap old',
    'deleted Deployment web',
  ]);
  expect(preview.results[1].changes[1].diff).toMatchObject({ before: { spec: { replicas: 1 } }, after: {} });
  expect(await maps()).toEqual(['old', 'other']);

  const real = await scene.run(tasks);
  expect(changesIn(real.events)).toEqual(changesIn(preview.events));
  expect(namesIn(real.variables.pruned)).toEqual(['ConfigMap old', 'Deployment web']);
  expect(warningsIn(real.events)).toEqual([]);
  expect(await maps()).toEqual(['kept', 'other']);
  expect(await getObject('apps/v1', 'Deployment', 'web', scene.ns)).toBeUndefined();
  expect((await scene.play(tasks)).pruned).toMatchObject({ changed: false, resources: [] });
});

test('gets through when a fifth of the requests fail', async () => {
  scene.proxy.injectAtRandom({ seed: 1 });
  await scene.play(lines(declare(), prune()), { kubeconfig: scene.proxy.kubeconfig });
  expect(await maps()).toEqual(['kept']);
});

describe('leaves an object', () => {
  test.each([
    ['k8s_info', '- k8s_info: {kind: ConfigMap, name: once, namespace: "{{ ns }}"}'],
    ['a field selector', '- k8s_info: {kind: cm, field_selectors: [metadata.name=once]}'],
    ['a lookup', `- set_fact: {found: "{{ query('k8s', kind='ConfigMap', resource_name='once', namespace=ns) }}"}`],
    ['wait_for', '- wait_for: {kind: ConfigMap, name: once, namespace: "{{ ns }}"}'],
    [
      'a definition that is filtered out',
      '- k8s: {kind: cm, name: once, namespace: "{{ ns }}", label_selectors: [a=b]}',
    ],
    ['a patch', '- k8s: {state: patched, kind: ConfigMap, name: once, namespace: "{{ ns }}"}'],
  ])('that was read by its name, by %s, but not one that a selector found', async (_, read) => {
    await createObject(mapOf('once'));
    await scene.play(lines(declare(), read, '- k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}', prune()));
    expect(await maps()).toEqual(['kept', 'once']);
  });

  test.each([
    ['k8s_info', '- k8s_info: {kind: ConfigMap, name: once, namespace: "{{ ns }}", metadata_only: true}'],
    ['a lookup', `- set_fact: {found: "{{ query('k8s', kind='ConfigMap', resource_name='once', namespace=ns) }}"}`],
    ['wait_for', '- wait_for: {kind: ConfigMap, name: once, namespace: "{{ ns }}"}'],
    ['a definition that is filtered out', '- k8s: {definition: DEFINITION, label_selectors: [a=b]}'],
  ])('that owns one which was read by its name, by %s', async (_, read) => {
    const ownedBy = ({ metadata: { name, uid } }) => ({
      ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }],
    });
    const once = mapOf('once', ownedBy(await createObject(mapOf('owner'))));
    await createObject(once);
    await createObject(mapOf('listed', ownedBy(await createObject(mapOf('leftover')))));
    const list = '- k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}';
    await scene.play(lines(declare(), read.replace('DEFINITION', JSON.stringify(once)), list, prune()));
    // The garbage collector may not have deleted `listed` yet.
    expect((await maps()).filter((name) => name !== 'listed')).toEqual(['kept', 'once', 'owner']);
  });

  test('that another host declared, or that was declared under another address of the cluster', async () => {
    const proxied = `- k8s: {kubeconfig: "${scene.proxy.kubeconfig}", definition: ${JSON.stringify(mapOf('proxied'))}}`;
    const { status } = await runOn('a,b', playOf([declare('{{ inventory_hostname }}'), proxied, prune()]));
    expect([status, await maps()]).toEqual(['ok', ['a', 'b', 'proxied']]);
  });

  test('that no k8s task wrote', async () => {
    const managers = { ansible: 'OpenAPI-Generator', applied: 'team', kubectl: 'kubectl-create', helm: 'helm' };
    for (const [name, manager] of Object.entries(managers)) await createAs(manager, mapOf(name));
    const annotations = { 'meta.helm.sh/release-name': 'shop' };
    await patchObject(await createAs('helm', mapOf('patched', { annotations })), { data: { a: 'b' } });
    const web = deploymentOf('web', scene.ns);
    await patchObject(
      await createAs('kubectl', { ...web, metadata: { name: 'web', labels } }),
      { spec: { replicas: 0 } },
      'scale',
    );

    const apply = `- k8s: {apply: true, server_side_apply: {field_manager: team}, definition: ${JSON.stringify(mapOf('kept'))}}`;
    const { pruned } = await scene.play(lines(apply, prune()));
    expect(namesIn(pruned)).toEqual(['ConfigMap ansible', 'ConfigMap applied', 'ConfigMap old']);
    expect(await maps()).toEqual(['helm', 'kept', 'kubectl', 'patched']);
  });

  test('that something owns', async () => {
    const { metadata } = await createObject(mapOf('owner', { labels: {} }));
    const reference = { apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: metadata.uid };
    await createObject(mapOf('controlled', { ownerReferences: [{ ...reference, controller: true }] }));
    await createObject(mapOf('referring', { ownerReferences: [reference] }));
    await createObject(mapOf('annotated', { annotations: { 'operator-sdk/primary-resource': 'a/b' } }));
    await scene.play(lines(declare(), prune()));
    expect(await maps()).toEqual(['annotated', 'controlled', 'kept', 'referring']);
  });

  test('that holds data, unless `kinds` names it and the run has nothing in it', async () => {
    const own = { release: scene.ns };
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await createObject({ ...mapOf('data', { labels: own }), kind: 'PersistentVolumeClaim', spec });
    const spare = await createNamespace();
    for (const name of [spare, scene.ns])
      await patchObject(await getObject('v1', 'Namespace', name), { metadata: { labels: own } });
    const run = async (options) =>
      namesIn(
        (await scene.play(lines(declare(), prune(options)).replace(/release(.+?)shop/g, `release$1${scene.ns}`)))
          .pruned,
      );

    expect(await run('')).toEqual([]);
    expect(await run('kinds: [pvc, v1/Namespace]')).toEqual(['PersistentVolumeClaim data', `Namespace ${spare}`]);
    expect((await getObject('v1', 'Namespace', scene.ns)).status.phase).toBe('Active');
  });

  test('in a namespace where the run declared nothing, if the task names none', async () => {
    const other = await createNamespace();
    await createObject(mapOf('old', { namespace: other }));
    await scene.play(lines(declare(), '- k8s_prune: {label_selectors: [release=shop], kinds: [configmaps]}'));
    expect([await maps(), await maps(other)]).toEqual([['kept'], ['old']]);
    await deleteNamespace(other);
  });
});

describe('fails, and deletes nothing', () => {
  const INVALID = '{kind: ConfigMap, name: Not_Valid, namespace: "{{ ns }}"}';
  const selecting = (selectors) => `- k8s_prune: {namespace: "{{ ns }}", label_selectors: ${selectors}}`;

  test.each([
    ['no selector', [selecting('[]')], /demands a label/],
    ['a selector that only excludes', [selecting(`"{{ ['release!=x', '!other'] }}"`)], /demands a label/],
    ['a blank selector', [selecting(`["{{ '' }}"]`)], /blank/],
    ['a blank namespace', [prune().replace('{{ ns }}', "{{ '' }}")], /`namespace` of `k8s_prune` is blank/],
    ['no kinds', [prune('kinds: "{{ [] }}"')], /`kinds` of `k8s_prune` is blank/],
    ['an unknown kind', [prune('kinds: [ConfigMap, Deploymnet]')], /no kind `Deploymnet`/],
    ['an ignored failure', [`- {k8s: ${INVALID}, ignore_errors: true}`, prune()], /earlier write failed/],
    ['a forgiven failure', [`- {k8s: ${INVALID}, failed_when: false}`, prune()], /earlier write failed/],
    ['continue_on_error', [`- k8s: ${INVALID.replace('{', '{continue_on_error: true, ')}`, prune()], /earlier write/],
    [
      'a template that is missing',
      ['- {k8s: {template: "{{ ns }}.j2"}, ignore_errors: true}', prune()],
      /earlier write/,
    ],
    ['an undefined variable', [declare('{{ nope }}', 'ignore_errors: true'), prune()], /play.yml:5 failed before/],
    [
      'a rescued block',
      [`- {block: [fail: {}, ${declare('old').slice(2)}], rescue: [debug: {}]}`, prune()],
      /not reached/,
    ],
    ['an undo', [`- {block: [${declare('new').slice(2)}, fail: {}], rescue: [k8s_undo: {}]}`, prune()], /k8s_undo/],
    [
      'a write that is under way',
      [
        `- {k8s: {definition: {kind: ConfigMap, metadata: {name: x, namespace: "{{ ns }}"}}, wait: true, wait_timeout: 2, wait_condition: {type: X}}, async: 9, poll: 0}`,
        prune(),
      ],
      /still under way/,
    ],
  ])('with %s', async (_, tasks, message) => {
    const { errors } = await scene.run(lines(declare(), ...tasks));
    expect(errors.at(-1).message).toMatch(message);
    expect(await maps()).toContain('old');
  });

  test.each([
    ['--tags', 'a'],
    ['--skip-tags', 'b'],
    ['--start-at-task', 'First'],
    ['--limit', 'localhost'],
  ])('with %s', async (flag, value) => {
    const tasks = lines(declare('kept', 'name: First'), prune()).replace(/^/gm, '  ');
    const cwd = scratchFolder({
      'play.yml': `- hosts: localhost\n  gather_facts: false\n  tags: a\n  tasks:\n${tasks}`,
    });
    const { status, stdout } = await runbook(['play', 'play.yml', '-e', `ns=${scene.ns}`, flag, value], { cwd });
    expect([status, stdout]).toEqual([2, expect.stringContaining(`${flag} makes this a partial run`)]);
    expect(await maps()).toEqual(['kept', 'old']);
  });

  const OWN = declare('{{ inventory_hostname }}');
  const FAIL = `- {fail: {}, when: inventory_hostname == 'old'}`;
  const MEND = 'rescue: [debug: {}]';
  const CLEARING = playOf([FAIL, OWN, '- meta: clear_host_errors']);
  const READ = `- set_fact: {found: "{{ query('k8s', kind='cm', resource_name='old', namespace=ns) }}"}`;

  test.each([
    ['another host has failed', () => playOf([FAIL, OWN, prune()]), /the host `old` has failed/],
    ['its failure was cleared', () => CLEARING + playOf([prune()]), /the host `old` has failed/],
    ['it awaits its rescue', () => playOf([`- {block: ${inFlow(FAIL, OWN, prune())}, ${MEND}}`]), /not reached/],
    [
      'it is in an `always` on its way there',
      () => playOf([`- {block: [{block: ${inFlow(FAIL, OWN)}, always: ${inFlow(prune())}}], ${MEND}}`]),
      /not reached/,
    ],
    [
      'it failed again in an `always`',
      () => playOf([`- {block: [{block: ${inFlow(FAIL, OWN)}, always: ${inFlow(FAIL)}}], ${MEND}}`, prune()]),
      /not reached/,
    ],
    [
      "it failed in a role's dependency",
      () => playOf([`- {block: [import_role: {name: app}], ${MEND}}`, prune()]),
      /main.yml:1 was not reached/,
    ],
    [
      'it failed in an earlier item of an include',
      () => playOf([`- {block: [{include_tasks: "{{ item }}", loop: [fail.yml, own.yml]}], ${MEND}}`, prune()]),
      /own.yml:1 was not reached/,
    ],
    [
      'a lookup was not reached',
      () => playOf([declare(), `- {block: ${inFlow('- fail: {}', READ)}, ${MEND}}`, prune()]),
      /`set_fact` at .* not reached/,
    ],
    [
      'its rescue ended it',
      () => playOf([`- {block: ${inFlow(FAIL)}, rescue: [meta: end_host]}`, OWN, prune()]),
      /`end_host` at .* after a failure/,
    ],
    [
      'its play names no known host',
      () => playOf([OWN], '', 'odl') + playOf([OWN, prune()], '', 'kept'),
      /lacks the hosts/,
    ],
    ['it is in a later batch', () => playOf([OWN, prune()], 'serial: 1'), /`old` is in a later batch/],
  ])('when a host has not declared its object, because %s', async (_, playbook, message) => {
    const files = {
      'roles/base/tasks/main.yml': FAIL,
      'roles/app/meta/main.yml': 'dependencies: [base]',
      'roles/app/tasks/main.yml': OWN,
      'fail.yml': FAIL,
      'own.yml': OWN,
    };
    const { results } = await runOn('kept,old', playbook(), files);
    const prunes = results.filter(({ task }) => task.action === 'k8s_prune');
    expect(prunes[0].result.msg).toMatch(message);
    expect(await maps()).toEqual(['kept', 'old']);
  });

  test('if the run declared nothing that matches there, unless `allow_empty` is set', async () => {
    const other = await createNamespace();
    const elsewhere = declare().replace('{{ ns }}', other);
    expect((await scene.run(lines(elsewhere, prune()))).errors[0].message).toContain('declared no object');
    expect(await maps()).toEqual(['old']);
    await scene.play(prune('allow_empty: true'));
    expect(await maps()).toEqual([]);
    await deleteNamespace(other);
  });
});

test('is not held up by a failure that a retry mended, nor by one that left no task out', async () => {
  scene.proxy.inject('forbidden', /^POST/);
  const probe = '- {block: [k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}, fail: {}], rescue: [debug: {}]}';
  const tasks = lines(declare('kept', 'retries: 1, delay: 0'), probe, prune('', 'check_mode: true'), prune());
  const { status } = await scene.run(tasks, { kubeconfig: scene.proxy.kubeconfig });
  expect([status, await maps()]).toEqual(['ok', ['kept']]);
});

test('nor by a group that is empty, nor by a later batch that prunes other objects', async () => {
  const ofHost = (task) =>
    task.replace(/release(: |=)shop/, 'release$1{{ release }}').replace(/(release=)?\{\{ release \}\}/, '"$&"');
  await createObject(mapOf('b', { labels: { release: 'other' } }));
  const { status } = await runOn(
    'hosts.ini',
    playOf([declare()], '', 'spare') + playOf([declare('{{ inventory_hostname }}'), prune()].map(ofHost), 'serial: 1'),
    { 'hosts.ini': 'a release=shop\nb release=other\n[spare]\n' },
  );
  expect([status, await maps()]).toEqual(['ok', ['a', 'b']]);
});

test('says which kinds it may not list', async () => {
  const user = uniqueName('user');
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const metadata = { name: user, namespace: scene.ns };
  await createObject({
    apiVersion,
    kind: 'Role',
    metadata,
    rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }],
  });
  await createObject({
    apiVersion,
    kind: 'RoleBinding',
    metadata,
    roleRef: { kind: 'Role', name: user },
    subjects: [{ kind: 'User', name: user }],
  });
  const env = { K8S_AUTH_IMPERSONATE_USER: user };
  await eventually(async () => (await scene.run(declare(), { env })).status === 'ok');

  const named = await scene.run(lines(declare(), prune('kinds: [ConfigMap, Secret]')), { env });
  expect([named.errors[0].message, await maps()]).toEqual([
    expect.stringContaining('may not list secrets'),
    ['kept', 'old'],
  ]);
  const { events, variables } = await scene.run(lines(declare(), prune()), { env });
  expect(variables.pruned.forbidden).toEqual(expect.arrayContaining(['deployments.apps', 'secrets']));
  expect(warningsIn(events)).toEqual([expect.stringContaining('may not list')]);
  expect(await maps()).toEqual(['kept']);
});

test('in an operator, reaches what the resource owns in any namespace, also from a finalizer', async () => {
  const tasks = `
- k8s: {kind: ConfigMap, name: "{{ ansible_operator_meta.name }}-{{ item.0 }}", namespace: "{{ item.1 }}", definition: {metadata: {labels: {release: shop}}}}
  loop: "{{ parts | product([ansible_operator_meta.namespace, '${scene.ns}']) }}"
- k8s_prune: {label_selectors: [release=shop], kinds: [ConfigMap], allow_empty: true}`;
  const operator = await setScene(tasks, { watch: { finalizer: { name: 'example.test/prune', vars: { parts: [] } } } });
  await operator.start();
  for (const name of ['a', 'b']) await operator.create('Widget', name, { spec: { parts: ['x', 'y'] } });
  await Promise.all([operator.reaches('a'), operator.reaches('b')]);

  await operator.patch('Widget', 'a', { spec: { parts: ['x'] } });
  await operator.settles('a', 2);
  expect([await maps(operator.namespace), await maps()]).toEqual([
    ['a-x', 'b-x', 'b-y'],
    ['a-x', 'b-x', 'b-y', 'old'],
  ]);
  await deleteObject(await operator.get('Widget', 'b'));
  await eventually(async () => !(await operator.get('Widget', 'b')));
  expect(await maps()).toEqual(['a-x', 'old']);
});
