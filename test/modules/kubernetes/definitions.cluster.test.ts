import { once } from 'node:events';
import { createServer } from 'node:http';
import { getObject, listObjects, uniqueName } from '../../support/cluster.ts';
import { crdOf, useScene } from './scene.ts';

const scene = useScene();

test.each([
  ['a template that renders nothing', `definition: "{{ lookup('template', 'empty.j2') }}"`],
  ['the same, through from_yaml', `definition: "{{ lookup('template', 'empty.j2') | from_yaml }}"`],
  ['the same, beside a kind', `kind: ConfigMap, definition: "{{ lookup('template', 'empty.j2') }}"`],
  ['an empty template', 'template: empty.j2'],
  ['empty text', 'definition: ""'],
  ['only a comment', 'definition: "# nothing"'],
  ['an empty list', 'definition: []'],
  ['a List with no items', 'definition: {kind: List}'],
])('%s holds no object', async (_, options) => {
  const files = { 'templates/empty.j2': '{% if false %}\nkind: Secret\n{% endif %}\n' };
  const { r } = await scene.play(`- {k8s: {${options}}, register: r}`, { files });
  expect(r).toEqual({ changed: false, failed: false, result: { results: [] } });
});

test.each([
  ['definition: [7]', 'must be a mapping'],
  ['definition: {kind: Secret, metadata: text}', 'must be a mapping'],
  ['definition: {kind: Secret, metadata: {name: {a: b}}}', '`metadata.name` must be text'],
  ['apply: true, definition: {kind: Namespace, metadata: {name: "{{ ns }}", annotations: text}}', 'must be a mapping'],
  ['definition: "kind: Pod\\nspec: ["', '<definition>:2:'],
  ['name: orphan', 'has no kind'],
  ['kind: ConfigMap, name: homeless', 'Namespace is required'],
  ['kind: ConfigMap, state: absent, delete_all: true', 'needs a `namespace`'],
  ['src: none.yml', "Could not find or access 'none.yml'"],
])('%s is refused', async (options, message) => {
  const { r } = await scene.play(`- {k8s: {${options}}, register: r, ignore_errors: true}`);
  expect(r).toMatchObject({ failed: true, msg: expect.stringContaining(message) });
});

test('loose spellings of a definition are accepted', async () => {
  await scene.play(`
    - k8s:
        namespace: "{{ ns }}"
        definition:
          - {api_version: rbac.authorization.k8s.io/v1, kind: Role, name: stray, metadata: {name: loose}}
          - {kind: configmap, metadata: {name: 2024, namespace: null}}`);
  expect(await getObject('rbac.authorization.k8s.io/v1', 'Role', 'loose', scene.ns)).toBeDefined();
  expect(await getObject('v1', 'ConfigMap', '2024', scene.ns)).toBeDefined();
});

test('src may be a URL, and may have a BOM and CRLF', async () => {
  const server = createServer(({ url }, response) =>
    response.writeHead(url === '/ok' ? 200 : 404).end('\ufeffkind: ConfigMap\r\nmetadata: {name: fetched}\r\n'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { r } = await scene
    .play(
      `- {k8s: {src: "{{ url }}/{{ item }}", namespace: "{{ ns }}"}, loop: [ok, gone], register: r, ignore_errors: true}`,
      { vars: { url: `http://127.0.0.1:${server.address().port}` } },
    )
    .finally(() => server.close());
  expect(r.results[0].result.metadata.name).toBe('fetched');
  expect(r.results[1].msg).toContain('404');
});

test.each([
  ['is refused', '{kind: secret, metadata: {name: Bad_Name}, stringData: {word: open-sesame-1}}'],
  ['follows a broken object', '[{kind: Phantom}, {kind: Secret, stringData: {word: open-sesame-1}}]'],
  ['does not parse', '"kind: Secret\\nstringData: {word: open-sesame-1]"'],
])('a Secret that %s is not shown', async (_, definition) => {
  const shows = definition.startsWith('"') ? '' : '- debug: {msg: "{{ given }}"}';
  const { results } = await scene.run(`
    - set_fact: {given: ${definition}}
      no_log: true
    - {k8s: {namespace: "{{ ns }}", definition: "{{ given }}"}, ignore_errors: true}
    ${shows}`);
  expect(results[1].status).toBe('failed');
  const shown = results.map(({ result, problem }) => [result, problem?.message, problem?.origin?.lineText]);
  expect(JSON.stringify(shown)).not.toContain('open-sesame-1');
});

test.each(['secret', 'Secrets', 'SECRET'])('the values of a %s are masked, although it is never sent', async (kind) => {
  const { results } = await scene.run(`
    - {k8s: {definition: {kind: ${kind}, data: {word: ${btoa('open-sesame-1')}}}}, ignore_errors: true}
    - debug: {msg: open-sesame-1}`);
  expect(results.map(({ status }) => status)).toEqual(['failed', 'ok']);
  expect(JSON.stringify(results[1].result)).not.toContain('open-sesame-1');
});

test('under no_log, a failure still names its object and its kind', async () => {
  const { events } = await scene.run(`- {k8s: {kind: Secret, name: Bad_Name, namespace: "{{ ns }}"}, no_log: true}`);
  const { problem } = events.find(({ type }) => type === 'result');
  expect(problem.message).toContain(`Secret ${scene.ns}/Bad_Name: Unprocessable Entity`);
});

test('Secrets that differ only in stringData get different hashes', async () => {
  await scene.play(`
    - k8s:
        append_hash: true
        namespace: "{{ ns }}"
        definition: {kind: Secret, metadata: {name: hashed, labels: {hashed: ""}}, stringData: {word: "{{ item }}"}}
      loop: [one, two]`);
  expect(await listObjects('v1', 'Secret', scene.ns, 'hashed')).toHaveLength(2);
});

test('a kind that ends in List can be used straight after its definition, and replaced', async () => {
  const group = `${uniqueName()}.example.test`;
  const { made, replaced } = await scene.play(
    `
    - k8s: {definition: ["{{ crd }}", "{{ list }}"], namespace: "{{ ns }}"}
      register: made
    - k8s: {definition: "{{ list | combine({'spec': {'b': 2}}) }}", namespace: "{{ ns }}", force: true}
      register: replaced
    - k8s: {state: absent, api_version: apiextensions.k8s.io/v1, kind: crd, name: "{{ crd.metadata.name }}"}`,
    {
      vars: {
        crd: crdOf(group, 'AllowList'),
        list: { apiVersion: `${group}/v1`, kind: 'AllowList', metadata: { name: 'a' }, spec: { a: 1 } },
      },
    },
  );
  expect(made.result.results[1].result.spec).toEqual({ a: 1 });
  expect(replaced.result.spec).toEqual({ b: 2 });
});

test.each(['Deployment', 'deployments', 'deployment', 'deploy'])('v1 finds %s', async (kind) => {
  const { r } = await scene.play(`- {k8s_info: {kind: ${kind}, namespace: "{{ ns }}"}, register: r}`);
  expect(r.api_found).toBe(true);
});

test.each(['community.kubernetes.k8s', 'community.okd.k8s', 'k8s_facts', 'community.kubernetes.k8s_info'])(
  '%s is still a name',
  async (name) => {
    const { r } = await scene.play(`- {${name}: {kind: Namespace, name: "{{ ns }}"}, register: r}`);
    expect((r.result ?? r.resources[0]).metadata.name).toBe(scene.ns);
  },
);
