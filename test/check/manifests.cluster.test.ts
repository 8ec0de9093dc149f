import { createObject, deleteObject, eventually, getObject, uniqueName } from '../support/cluster.ts';
import { checkFiles, playbook, startingWith } from './support.ts';

const check = (tasks: string, files = {}) => checkFiles({ 'p.yml': playbook(tasks), ...files }, 'p.yml', '--cluster');

const definitionOf = (group: string, kind: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: ROOT } }],
  },
});

const SPEC = {
  size: { type: 'integer' },
  mode: { type: 'string', enum: ['Fast', 'Safe'] },
  port: { 'x-kubernetes-int-or-string': true },
  values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties: { known: { type: 'boolean' } } },
  inner: { type: 'object', 'x-kubernetes-embedded-resource': true, properties: { spec: { type: 'object' } } },
};
const ROOT = { type: 'object', properties: { spec: { type: 'object', properties: SPEC } } };

const objectsOf = (group: string, kind: string) => `
- k8s:
    definition:
      - apiVersion: ${group}/v1
        kind: ${kind}
        metadata: {name: a, lables: {}}
        spec: {szie: 1, mode: fast, values: {known: 1}}
      - apiVersion: ${group}/v1
        kind: ${kind}
        spec: {size: 1, port: http, values: {free: [1]}, inner: {apiVersion: v1, kind: Pod, metadata: {name: a}}}`;

const faultsOf = (kind: string) => [
  `p.yml:7 error: \`metadata\` of ${kind} has no field \`lables\` (did you mean \`labels\`?)`,
  `p.yml:8 error: \`spec\` of ${kind} has no field \`szie\` (did you mean \`size\`?)`,
  `p.yml:8 error: \`spec.mode\` of ${kind} must be one of \`Fast\`, \`Safe\` (did you mean \`Fast\`?)`,
  `p.yml:8 error: \`spec.values.known\` of ${kind} must be true or false, but is a whole number`,
];

test('faults are reported at their own lines, wherever the manifest is written', async () => {
  const { lines, examined } = await check(
    `
- k8s:
    definition:
      apiVersion: apps/v1
      kind: Deployment
      spec:
        replicas: "two"
        template:
          spec:
            contianers: []
- k8s:
    inline: |
      kind: Pod
      metadata:
        name: {{ name }}
      spec:
        containers:
          - resources: {limits: {memory: 512mb}}
- k8s: {src: list.yml}
- k8s: {template: t.j2}
- k8s_service: {name: a, namespace: b, definition: {spec: {prots: []}}}`,
    {
      'files/list.yml':
        'kind: Namespace\r\n---\r\nkind: ConfigMapList\r\nitems:\r\n- data: {a: 1}\r\n- immutable: "{{ x }}"',
      'templates/t.j2': 'kind: Service\nmetadata: {name: "{{ a["b"] }}"}\nspec:\n  ports: {port: 1}',
    },
  );
  expect(lines).toEqual([
    'files/list.yml:5 error: `data.a` of ConfigMap must be text, but is a whole number (put it in quotes)',
    'files/list.yml:6 error: `immutable` of ConfigMap must be true or false, but is text',
    'p.yml:8 error: `spec.replicas` of Deployment must be a whole number, but is text',
    'p.yml:11 error: `spec.template.spec` of Deployment has no field `contianers` (did you mean `containers`?)',
    'p.yml:19 error: `spec.containers[0].resources.limits.memory` of Pod must be a quantity, such as `250m` or `512Mi`',
    'p.yml:22 error: `spec` of Service has no field `prots` (did you mean `ports`?)',
    'templates/t.j2:4 error: `spec.ports` of Service must be a list, but is a mapping',
  ]);
  expect(examined.manifests).toBe(7);
});

test('what the server accepts raises no alarm', async () => {
  const { lines, examined } = await check(`
- k8s:
    kind: deployment
    definition:
      api_version: apps/v1
      name: stray
      namespace: stray
      metadata: {name: 2024, creationTimestamp: null, labels: {"{{ key }}": 1}, annotations: {day: 2024-01-02}}
      spec:
        replicas: "{{ count }}"
        strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}, $retainKeys: [rollingUpdate]}
        template:
          spec:
            volumes: "{{ volumes }}"
            containers:
              - "{{ sidecar }}"
              - {name: a, imagePullPolicy: "", resources: {limits: {cpu: 0.5, memory: 1e9, a/b: 1}}}
- k8s: {definition: {apiVersion: apps/v1, kind: ControllerRevision, revision: 1.0, data: {any: thing}}}
- k8s: {state: absent, definition: {kind: Pod, whatever: 1}}
- k8s: {definition: {apiVersion: "{{ version }}", kind: Pod, whatever: 1}}
- k8s: {definition: "kind: Pod\\n{% if x %}\\nwhatever: 1\\n{% endif %}"}`);
  expect([lines, examined.manifests]).toEqual([[], 2]);
});

test('a kind that is not served is an error only if it never can be', async () => {
  const { lines } = await check(`
- k8s: {definition: {apiVersion: apps/v1, kind: Deploymnet}}
- k8s: {definition: {apiVersion: extensions/v1beta1, kind: Ingress}}
- k8s: {definition: {apiVersion: later.test/v1, kind: Later}}
- k8s: {definition: {apiVersion: later.test/v1, kind: Later}}`);
  expect(lines).toEqual(
    startingWith([
      'p.yml:3 error: the server does not serve Deploymnet of apps/v1 (did you mean `Deployment`?)',
      'p.yml:4 error: the server does not serve Ingress of extensions/v1beta1 (it serves Ingress as networking.k8s.io/v1)',
      'p.yml:5 warning: the server does not serve Later',
    ]),
  );
});

test("a custom kind is held against the server's definition", async () => {
  const definition = await createObject(definitionOf(`${uniqueName()}.test`, 'Served'));
  try {
    const { lines } = await eventually(async () => {
      const report = await check(objectsOf(definition.spec.group, 'Served'));
      return report.examined.manifests > 0 && report;
    });
    expect(lines).toEqual(faultsOf('Served'));
  } finally {
    await deleteObject(definition);
  }
});

test("or against the playbook's own, which is not created", async () => {
  const definition = definitionOf(`${uniqueName()}.test`, 'Own');
  const tasks = `${objectsOf(definition.spec.group, 'Own')}\n- k8s: {src: crd.json}`;
  expect((await check(tasks, { 'crd.json': JSON.stringify(definition) })).lines).toEqual(faultsOf('Own'));
  expect(await getObject(definition.apiVersion, definition.kind, definition.metadata.name)).toBeUndefined();
});
