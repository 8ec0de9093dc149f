import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { accountWith } from '../support/account.ts';
import { createNamespace, createObject, deleteNamespace, deleteObject } from '../support/cluster.ts';
import { runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const PLAYBOOK = `
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - k8s: {kind: Namespace, name: "{{ ns }}", definition: {metadata: {labels: {version: "v{{ version }}"}}}}
    - k8s: {kind: ConfigMap, name: settings, apply: true, definition: {data: {version: "v{{ version }}"}}}
    - k8s: {kind: Secret, name: login, force: true, definition: {stringData: {version: "v{{ version }}"}}}
    - k8s: {kind: Service, name: web, apply: true, server_side_apply: {field_manager: m}, definition: {spec: {ports: [{port: 80}]}}}
    - k8s: {kind: PersistentVolumeClaim, name: old, state: absent, wait: true}
    - k8s:
        definition:
          - {kind: Role, apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: app}, rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]}
          - {kind: RoleBinding, apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: app}, roleRef: {kind: Role, name: app}}
    - k8s:
        wait: true
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            selector: {matchLabels: {app: web}}
            template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "app:{{ version }}"}]}}
    - k8s_scale: {kind: Deployment, api_version: apps/v1, name: web, replicas: "{{ version }}", wait: true}
    - k8s_info: {kind: Pod, label_selectors: [app=web]}
`;

const MADE = ['v1 ConfigMap settings', 'v1 Secret login', 'v1 Service web', 'apps/v1 Deployment web'].concat(
  ['Role', 'RoleBinding'].map((kind) => `rbac.authorization.k8s.io/v1 ${kind} app`),
);

const namespaces = [];
afterAll(() => Promise.all(namespaces.map(deleteNamespace)));

test.each([
  { name: 'a first run', runs: [[]] },
  { name: 'a converged run', runs: [[], []] },
  { name: 'a preview', runs: [['--check']] },
])('the rights from $name are enough to install and to upgrade, and allow no more', async ({ runs }) => {
  const [cwd, ns] = [scratchFolder({ 'play.yml': PLAYBOOK }), await createNamespace()];
  namespaces.push(ns);
  const deploy = async (version, flags, kubeconfig?) => {
    const args = ['play', 'play.yml', '-e', `ns=${ns} version=${version}`, ...flags];
    const { status, stdout, stderr } = await runbook(args, { cwd, kubeconfig });
    expect({ status, ...(status !== 0 && { stdout, stderr }) }).toEqual({ status: 0 });
  };
  for (const flags of runs) await deploy(1, ['--rbac-out', 'rights.yml', ...flags]);
  const roles = parseAllDocuments(readFileSync(join(cwd, 'rights.yml'), 'utf8')).map((document) => document.toJS());
  expect(roles.map(({ kind }) => kind)).toEqual(['ClusterRole', 'Role']);
  expect(roles[0].rules).toEqual([{ apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'create', 'patch'] }]);

  for (const [apiVersion, kind, name] of MADE.map((made) => made.split(' '))) {
    await deleteObject({ apiVersion, kind, metadata: { name, namespace: ns } });
  }
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await createObject({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'old', namespace: ns },
    spec,
  });
  const kubeconfig = await accountWith(roles, ns);
  for (const version of [1, 2]) await deploy(version, [], kubeconfig);

  const { errors } = await runTasks(`- k8s_info: {kind: Secret, namespace: ${ns}}`, { kubeconfig });
  expect(errors[0].message).toContain('cannot list resource "secrets"');
});
