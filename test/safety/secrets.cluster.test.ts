// One secret comes in by each route, and each is sent to every kind of output.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { play } from '../../src/index.ts';
import { createNamespace, createObject, deleteNamespace, getObject, uniqueName } from '../support/cluster.ts';
import { isOnPath, runbook } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';
import { leaksIn, planted, plantedWord, sealed, VAULT_PASSWORD } from './planted.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const vaultOf = (route) => sealed(`${route}: ${JSON.stringify(planted(route))}\n`);

/** Ordinary variables, until a task uses them as secrets. */
const GIVEN = {
  ...Object.fromEntries(['data', 'stringData', 'applied', 'patch', 'body'].map((route) => [route, planted(route)])),
  ...Object.fromEntries(['apiKey', 'password', 'bearer', 'header'].map((route) => [route, plantedWord(route)])),
};
const VAULTS = ['varsFiles', 'includeVars', 'groupVars', 'extraVars'];
const EXPECTED = {
  ...GIVEN,
  ...Object.fromEntries(
    [...VAULTS, 'inline', 'lookedUp', 'read', 'listed', 'stored'].map((route) => [route, planted(route)]),
  ),
  token: plantedWord('token'),
  vaultPassword: VAULT_PASSWORD,
};

const PLAYBOOK = `
- name: Deploy with {{ extraVars }}
  hosts: localhost
  gather_facts: false
  vars_files: [vault.yml, given.json]
  vars:
    inline: !vault ${JSON.stringify(sealed(planted('inline')))}
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  handlers:
    - {name: "Restart {{ varsFiles }}", debug: {msg: restarted}}
  tasks:
    - include_vars: included.yml
    - k8s:
        kind: Secret
        name: "{{ id }}"
        definition: {data: {a: "{{ data | b64encode }}"}, stringData: {b: "{{ stringData }}"}}
      notify: Restart {{ varsFiles }}
    - k8s: {kind: Secret, name: "{{ id }}", apply: true, definition: {stringData: {c: "{{ applied }}"}}}
    - k8s_json_patch: {kind: Secret, name: "{{ id }}", patch: [{op: replace, path: /data/a, value: "{{ patch | b64encode }}"}]}
    - k8s_info: {kind: Secret, name: read, api_key: "{{ apiKey }}"}
      register: found
    - uri:
        url: "{{ echo }}"
        method: POST
        user: me
        password: "{{ password }}"
        force_basic_auth: true
        body_format: form-urlencoded
        body: {client_secret: "{{ body }}"}
    - uri: {url: "{{ echo }}", headers: {Authorization: "Bearer {{ bearer }}", X-Api-Key: "{{ header }}"}}
    - set_fact:
        lookedUp: "{{ (lookup('file', 'looked-up.yml') | from_yaml).lookedUp }}"
        read: "{{ found.resources[0].data.word | b64decode }}"
        listed: "{{ query('k8s', kind='Secret', namespace=ns, label_selector='listed')[0].data.word | b64decode }}"
        stored: "{{ lookup('password', 'stored') }}"
        token: "{{ (lookup('file', lookup('env', 'KUBECONFIG')) | from_json).users[0].user.token }}"
        vaultPassword: "{{ lookup('file', 'password') }}"
    - set_fact:
        every: {${Object.keys(EXPECTED).map((route) => `${route}: "{{ ${route} }}"`)}}
        drawn: "{{ lookup('password', '/dev/null length=30 chars=Z') }} {{ lookup('random_string', length=20, override_all='Q') }}"

    - name: Show {{ every }} {{ drawn }}
      debug:
        msg: "{{ [item, 'a' ~ item ~ 'z', item | b64encode, ('a:' ~ item) | b64encode, item | urlencode, [item] | to_json, [item] | string] }}"
      loop: "{{ every.values() }}"
    - debug: {var: every}
    - include_tasks: nothing.yml
      loop: ["{{ every }}"]
    - {debug: {msg: skipped}, when: false, loop: [{kind: Secret, stringData: {a: PLANTEDskipped}}]}
    - debug: {msg: "{{ lookup('url', echo, headers={'X-Token': 'PLANTED' ~ 'lookup'}) }}"}
    - {uri: {url: "htp://me:PLANTEDurl@127.0.0.1"}, ignore_errors: true}
    - command: {argv: [sh, -c, 'printf %s "$0"; printf %s "$0" >&2; exit 1', "{{ every | to_json }}"]}
      ignore_errors: true
    - debug: {msg: "{{ every[item] }}"}
      loop: "{{ every.values() }}"
      loop_control: {label: "of {{ item }}"}
      ignore_errors: true
    - {fail: {msg: ${GIVEN.password}}, ignore_errors: true}
    - {assert: {that: false, fail_msg: "{{ every }}"}, ignore_errors: true, delegate_to: "{{ token }}", connection: local}
    - copy: {dest: "{{ playbook_dir }}/copy", content: "{{ every.values() | join('\\n') }}"}
    - k8s: {kind: ConfigMap, name: "{{ id }}", definition: {"{{ bearer }}": unknown}}
    - k8s: {kind: ConfigMap, name: "{{ id }}", apply: true, definition: {data: "{{ every }}"}}
    - k8s: {kind: ConfigMap, name: "{{ id }}", definition: {metadata: {labels: "{{ every }}"}}}
      ignore_errors: true
    - set_fact: {kept: "{{ every }}"}
      register: last
`;

const echo = createServer(async (request, response) => {
  const body = (await request.toArray()).join('');
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...request.headers, body }));
});
let ns, proxy;

beforeAll(async () => {
  [ns, proxy] = await Promise.all([
    createNamespace(),
    FaultProxy.start(),
    once(echo.listen(0, '127.0.0.1'), 'listening'),
  ]);
  for (const name of ['read', 'listed']) {
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ stringData: { old: planted('earlier') } }),
    };
    const metadata = { name, namespace: ns, labels: { [name]: '' }, annotations };
    await createObject({ apiVersion: 'v1', kind: 'Secret', metadata, data: { word: base64(planted(name)) } });
  }
});
afterAll(() => Promise.all([deleteNamespace(ns), proxy.close(), echo.close()]));

function project() {
  const id = uniqueName();
  const cwd = scratchFolder({
    'play.yml': PLAYBOOK,
    'nothing.yml': '[]',
    'given.json': JSON.stringify({ ...GIVEN, id, ns, echo: `http://127.0.0.1:${echo.address().port}` }),
    'vault.yml': vaultOf('varsFiles'),
    'vars/included.yml': vaultOf('includeVars'),
    'group_vars/all.yml': vaultOf('groupVars'),
    'extra.yml': vaultOf('extraVars'),
    'looked-up.yml': vaultOf('lookedUp'),
    stored: planted('stored'),
    password: VAULT_PASSWORD,
    kubeconfig: JSON.stringify(proxy.config({ token: EXPECTED.token })),
  });
  return { id, cwd, kubeconfig: `${cwd}/kubeconfig` };
}

async function outputOf(flags, place = project()) {
  const args = ['play', 'play.yml', '--diff', '-e', '@extra.yml', '--vault-password-file', 'password', ...flags];
  const { status, stdout, stderr } = await runbook(args, place);
  expect({ status, ...(status !== 0 && { stdout, stderr }) }).toEqual({ status: 0 });
  return stdout + stderr;
}

test.each(['-o plain', '-o plain -v', '-o plain -vvvv', '-o tree', '-o tree -vvv', '-o json'])(
  'no secret is in the output of %s',
  async (flags) => {
    const place = project();
    const output = await outputOf(flags.split(' '), place);
    expect(leaksIn(output)).toEqual([]);
    expect(output).not.toMatch(/Z{30}|Q{20}/);
    for (const shown of ['Deploy with ********', 'Restart ********', 'unknown field']) expect(output).toContain(shown);
    expect((await getObject('v1', 'ConfigMap', place.id, ns)).data).toEqual(EXPECTED);
    expect((await getObject('v1', 'Secret', place.id, ns)).data.b).toBe(base64(GIVEN.stringData));
  },
);

test('--show-secrets shows them all', async () => {
  const output = await outputOf(['--show-secrets', '-v']);
  for (const secret of [...Object.values(EXPECTED), planted('earlier')]) expect(output).toContain(secret.split(' ')[0]);
  expect(output).toMatch(/Z{30} Q{20}/);
});

test("the library's events hold no secret, and what it registers is true", async () => {
  const { cwd, kubeconfig } = project();
  const events = [];
  const { status, registered } = await play('play.yml', {
    cwd,
    env: testEnvironment(cwd, kubeconfig),
    vaultPassword: VAULT_PASSWORD,
    extraVars: { extraVars: planted('varsFiles') },
    diff: true,
    onEvent: (event) => events.push(event),
  });
  expect(status).toBe('ok');
  expect(leaksIn(JSON.stringify(events))).toEqual([]);
  expect(registered.localhost.last.ansible_facts.kept).toEqual({ ...EXPECTED, extraVars: planted('varsFiles') });
});

(isOnPath('helm') ? test : test.skip)(
  "a chart's secret values are masked in previews, upgrades and reports",
  async () => {
    const cwd = scratchFolder({
      'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n',
      'chart/templates/secret.yaml':
        'apiVersion: v1\nkind: Secret\nmetadata: {name: chart}\ndata: {word: {{ .Values.word | b64enc }} }\n',
      'play.yml': `
- hosts: localhost
  gather_facts: false
  tasks:
    - helm:
        {name: chart, chart_ref: ./chart, release_namespace: ${ns}, values: {word: "PLANTED{{ n }}", adminPassword: "{{ n }}PLANTED", size: ordinary}}
    - helm_info: {name: chart, release_namespace: ${ns}}`,
    });
    for (const flags of ['-e n=first', '-e n=previewed --check', '-e n=second']) {
      const { status, stdout, stderr } = await runbook(['play', 'play.yml', '-vvv', '--diff', ...flags.split(' ')], {
        cwd,
      });
      expect(leaksIn(stdout + stderr)).toEqual([]);
      expect(stdout).toContain('ordinary');
      expect(status).toBe(0);
    }
    expect((await getObject('v1', 'Secret', 'chart', ns)).data.word).toBe(base64('PLANTEDsecond'));
  },
);

test('under no_log, a failure gives its place, its object and the kind of error', async () => {
  const cwd = scratchFolder({
    'play.yml': `- hosts: localhost
  gather_facts: false
  no_log: true
  ignore_errors: true
  tasks:
    - k8s: {kind: ConfigMap, name: bad, namespace: ${ns}, definition: {data: {PLANTED key: a}}}
    - k8s_info: {kind: Secret, name: read, namespace: ${ns}, impersonate_user: PLANTED}
    - k8s: {kind: ConfigMap, name: slow, namespace: ${ns}, wait: true, wait_timeout: 1, wait_condition: {type: PLANTED}}
    - command: sh -c 'echo PLANTED; exit 3'
    - uri: {url: "${proxy.url}/PLANTED"}
    - k8s_exec: {pod: gone, namespace: ${ns}, command: PLANTED}
    - k8s_log: {name: gone, namespace: ${ns}}
    - debug: {msg: "{{ item.PLANTED }}"}
      loop: [PLANTED]`,
  });
  for (const format of ['plain', 'tree', 'json']) {
    const { stdout, stderr } = await runbook(['play', 'play.yml', '-vvv', '-o', format], { cwd });
    expect(leaksIn(stdout + stderr)).toEqual([]);
    if (format !== 'plain') continue;
    const failures = [...new Set(stdout.match(/^play\.yml.*/gm))];
    expect(failures.map((line) => line.replace(/:\d+: error: the task failed/, ''))).toEqual([
      `play.yml:6: ConfigMap ${ns}/bad: Unprocessable Entity`,
      `play.yml:7: Secret ${ns}/read: Forbidden`,
      `play.yml:8: ConfigMap ${ns}/slow: timeout error`,
      'play.yml:9: it exited with 3',
      'play.yml:10: the server answered 404',
      `play.yml:11: Pod ${ns}/gone: Not Found`,
      `play.yml:12: Pod ${ns}/gone: Not Found`,
      'play.yml:13: a variable is undefined',
    ]);
  }
});

test('control characters from the cluster reach no terminal', async () => {
  const text = '\u001b]0;title\u0007\u001b[2J\u009b31m\r\u202e';
  await createObject({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'loud', namespace: ns },
    data: { text },
  });
  const cwd = scratchFolder({
    'play.yml': `
- hosts: localhost
  gather_facts: false
  vars: {text: "{{ lookup('k8s', kind='ConfigMap', namespace='${ns}', resource_name='loud').data.text }}"}
  tasks:
    - {name: "{{ text }}", debug: {msg: "{{ item }}"}, loop: ["{{ text }}"]}
    - k8s: {kind: ConfigMap, name: loud, namespace: ${ns}, definition: {data: {text: quiet}, "{{ text }}": unknown}}
    - fail: {msg: "{{ text }}"}`,
  });
  for (const format of ['plain', 'tree', 'json']) {
    const { stdout, stderr } = await runbook(['play', 'play.yml', '-v', '--check', '--diff', '-o', format], { cwd });
    expect(stdout).toContain('\\u001b[2J');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
});

test("a Secret's plain words are masked as its values, and nowhere else", async () => {
  const cwd = scratchFolder({
    'play.yml': `
- hosts: localhost
  gather_facts: false
  tasks:
    - k8s:
        apply: true
        definition:
          {kind: Secret, metadata: {name: db, namespace: ${ns}}, stringData: {username: postgres, env: production, state: changed}}
    - debug: {msg: "deploying postgres:16 to production"}
    - command: "true"`,
  });
  const { stdout } = await runbook(['play', 'play.yml', '-o', 'json', '--diff'], { cwd });
  const [secret, message, command] = stdout.match(/^\{"type":"result".*/gm);
  expect(JSON.parse(secret).result.result.data).toEqual({ username: '********', env: '********', state: '********' });
  expect(secret).not.toMatch(/postgres|production/);
  expect(JSON.parse(message).result.msg).toBe('deploying postgres:16 to production');
  expect(JSON.parse(command).result.changed).toBe(true);
});
