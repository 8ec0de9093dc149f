import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { setScene } from '../operator/scene.ts';
import { createNamespace, deleteNamespace, getObject, testKubeconfig } from '../support/cluster.ts';
import { SANDBOX_ENVIRONMENT } from '../support/command.ts';
import { actionPlugin, command, handOver, playOf, pythonModule, WITH_ANSIBLE, withAnsible } from './support.ts';

/** Makes a ConfigMap with Python's own client. */
const MAKE_MAP = {
  'library/make_map.py': pythonModule(`
from kubernetes import client, config
config.load_kube_config(os.environ.get('K8S_AUTH_KUBECONFIG'), os.environ.get('K8S_AUTH_CONTEXT'))
body = dict(metadata=dict(name=text['name']), data=text.get('data'))
try:
    client.CoreV1Api().create_namespaced_config_map(text['namespace'], body)
except client.ApiException as error:
    if error.status != 409: raise
module.exit_json(credentials=sorted(name for name in os.environ if name.startswith('K8S_AUTH')))`),
};

withAnsible('Python reaches the cluster of the run', () => {
  test('but k8s_prune cannot know what it declared, and deletes nothing', async () => {
    const namespace = await createNamespace('handoff');
    const map = (name) =>
      `- k8s: {kind: ConfigMap, name: ${name}, namespace: ${namespace}, definition: {metadata: {labels: {a: b}}}}`;
    const files = { 'library/k8s_map.py': MAKE_MAP['library/make_map.py'] };
    const tasks = `${map('kept')}
- k8s_map: {text: {name: old, namespace: ${namespace}}}
- k8s_prune: {namespace: ${namespace}, label_selectors: [a=b]}`;
    await handOver(map('old'));
    expect((await handOver(tasks, { files })).errors[0].message).toContain(
      '`k8s_map` at play.yml:5 was handed to Ansible',
    );
    expect(await getObject('v1', 'ConfigMap', 'old', namespace)).toBeDefined();
    await deleteNamespace(namespace);
  });

  test('that of --kubeconfig and --context', async () => {
    const namespace = await createNamespace('handoff');
    const config = parse(readFileSync(testKubeconfig(), 'utf8'));
    const files = {
      ...MAKE_MAP,
      config: JSON.stringify({ ...config, 'current-context': 'absent' }),
      'play.yml': playOf(`- make_map: {text: {name: made, namespace: ${namespace}}}`),
    };
    const args = ['play', 'play.yml', '--kubeconfig', 'config', '--context', config['current-context']];
    expect(await command(args, files, { env: { KUBECONFIG: 'absent' } })).toMatchObject({ status: 0 });
    expect(await getObject('v1', 'ConfigMap', 'made', namespace)).toBeDefined();
    await deleteNamespace(namespace);
  });

  test('with --sandbox, only the sandbox', async () => {
    const real = testKubeconfig();
    const files = {
      ...MAKE_MAP,
      'play.yml': playOf(`
- make_map: {text: {name: sandboxed, namespace: default}}
  environment: {KUBECONFIG: ${real}, K8S_AUTH_KUBECONFIG: ${real}, K8S_AUTH_API_KEY: token}
  register: made
- assert:
    that:
      - made.credentials == ['K8S_AUTH_KUBECONFIG']
      - query('k8s', kind='ConfigMap', namespace='default', resource_name='sandboxed') | length == 1
- make_map: {kubeconfig: ${real}}`),
    };
    const env = { ...SANDBOX_ENVIRONMENT, K8S_AUTH_KUBECONFIG: real };
    const { stdout } = await command(['play', 'play.yml', '--sandbox'], files, { env });
    expect(stdout).toMatch(/reaches no other cluster.*ok=2 /s);
    expect(await getObject('v1', 'ConfigMap', 'sandboxed', 'default')).toBeUndefined();
  });
});

withAnsible('in an operator', () => {
  test("what Python creates gets its owner, and a reconcile sees nothing of another's", async () => {
    const scene = await setScene(
      `
- {remember: {}, register: remembered}
- make_map:
    text:
      name: "{{ ansible_operator_meta.name }}"
      namespace: "{{ ansible_operator_meta.namespace }}"
      data: {seen: "{{ remembered.seen }}"}`,
      {
        files: {
          'roles/widget/library/make_map.py': MAKE_MAP['library/make_map.py'],
          'roles/widget/action_plugins/remember.py': actionPlugin(`
seen = os.__dict__.setdefault('seen', [])
seen += [task_vars[name] for name in ('first', 'second') if name in task_vars]
return dict(seen=','.join(seen))`),
        },
      },
    );
    await scene.start({ env: WITH_ANSIBLE });
    for (const name of ['first', 'second']) {
      const { metadata } = await scene.create('Widget', name, { spec: { [name]: `of ${name}` } });
      await scene.reaches(name);
      expect(await scene.get('ConfigMap', name)).toMatchObject({
        metadata: { ownerReferences: [{ uid: metadata.uid }] },
        data: { seen: `of ${name}` },
      });
    }
  });
});
