import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { parse, parseAllDocuments, stringify } from 'yaml';
import {
  createNamespace,
  deleteNamespace,
  getObject,
  patchObject,
  testKubeconfig,
  uniqueName,
} from '../support/cluster.ts';
import { runbook, SANDBOX_ENVIRONMENT } from '../support/command.ts';
import { changesIn, runTasks, scratchFolder, warningsIn } from '../support/play.ts';
import { runEach, serve } from './builtin/support.ts';

const describeWith = (program: string) => (spawnSync(program, ['version']).error ? describe.skip : describe);

const isHelm4 = /^v4/.test(String(spawnSync('helm', ['version', '--short']).stdout));

const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 1.0.0\n',
  'chart/templates/values.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {values: {{ toJson .Values | quote }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {password: from-the-chart}
`,
};

/** A helm that writes down its command lines. `before` is shell code that may answer in its place. */
function recordingHelm(before = '') {
  const folder = scratchFolder({ helm: `#!/bin/sh\necho "$*" >> "$0.log"\n${before}\nexec helm "$@"\n` });
  chmodSync(join(folder, 'helm'), 0o755);
  return { binary_path: join(folder, 'helm'), commands: () => readFileSync(join(folder, 'helm.log'), 'utf8') };
}

describeWith('helm')('with helm on PATH', () => {
  let namespace: string;
  beforeAll(async () => {
    namespace = await createNamespace('helm');
  });
  afterAll(() => deleteNamespace(namespace));

  const release =
    (name: string) =>
    (options = {}) => ({ helm: { name, namespace, chart_ref: './chart', ...options } });
  const deployed = async (name: string) =>
    JSON.parse((await getObject('v1', 'ConfigMap', name, namespace))?.data.values ?? null);
  const changes = (results) => results.map(({ changed, failed, msg }) => (failed ? msg : changed));

  test('a release is upgraded only when its values differ, wherever they come from', async () => {
    const helm = release('values');
    const all = { values_files: ['a,b.yaml'], values: { deep: { b: 'y' } }, set_values: [{ value: 'list[0].b=2' }] };
    const { results } = await runEach(
      [
        helm(all),
        helm(all),
        { ...helm(), check_mode: true, diff: true },
        helm({ values: { more: 1 }, reset_values: false, reuse_values: true }),
        helm({ values: { more: 1 }, reset_values: false, reuse_values: true }),
      ],
      { files: { ...CHART, 'a,b.yaml': 'deep: {a: y}\nlist: [{a: 22:22}]\n' } },
    );
    expect(changes(results)).toEqual([true, false, true, true, false]);
    expect(results[2].diff.after.values).toEqual({});
    expect(await deployed('values')).toEqual({ deep: { a: true, b: 'y' }, list: [{ a: '22:22', b: 2 }], more: 1 });
  });

  test('a preview fails on a chart that cannot render, and warns if an earlier task may mend that', async () => {
    const earlier = { k8s: { kind: 'ConfigMap', name: 'looked-up', namespace } };
    const preview = async (template, ...tasks) => {
      const files = { ...CHART, 'chart/templates/broken.yaml': template };
      const { errors, events } = await runTasks(stringify([...tasks, release('broken')()]), {
        files,
        checkMode: true,
      });
      return [...errors.map(({ message }) => `error: ${message}`), ...warningsIn(events)];
    };
    const looking = `{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "looked-up") }}{{ fail "no map" }}{{ end }}`;
    expect(await preview(looking)).toEqual([expect.stringMatching(/^error: .*no map/s)]);
    expect(await preview(looking, earlier)).toEqual([expect.stringMatching(/^the chart does not render/)]);
    expect(await preview('{{ if }}', earlier)).toEqual([expect.stringMatching(/^error: .*parse error/s)]);
  });

  test('a preview lists the objects that the real run then creates, changes and deletes', async () => {
    const space = uniqueName('charted');
    const extra = '{{ if .Values.extra }}{apiVersion: v1, kind: ServiceAccount, metadata: {name: extra}}{{ end }}';
    const files = { ...CHART, 'chart/templates/extra.yaml': extra };
    const helm = (options) => release('listed')({ namespace: space, create_namespace: true, ...options });
    const inside = { k8s: { kind: 'ConfigMap', name: 'own', namespace: space } };
    async function expectForeseen(tasks, expected) {
      const text = tasks.map((task) => `- ${JSON.stringify(task)}`).join('\n');
      const [preview, real] = [
        await runTasks(text, { files, checkMode: true, diffMode: true }),
        await runTasks(text, { files }),
      ];
      expect([changesIn(preview.events), changesIn(real.events)]).toEqual([expected, expected]);
      expect(JSON.stringify(preview.events)).not.toMatch(new RegExp(`from-the-chart|${btoa('from-the-chart')}`));
      return preview.results[0].changes;
    }
    const objects = ['Secret listed', 'ConfigMap listed'];
    const first = [`Namespace ${space}`, 'ServiceAccount extra', ...objects, 'ConfigMap own'];
    await expectForeseen(
      [helm({ values: { extra: true } }), inside],
      first.map((object) => `created ${object}`),
    );
    const upgrade = await expectForeseen([helm()], ['deleted ServiceAccount extra', 'changed ConfigMap listed']);
    expect(upgrade[1].diff).toEqual({
      before: { data: { values: '{"extra":true}' } },
      after: { data: { values: '{}' } },
    });
    await expectForeseen(
      [helm({ state: 'absent' })],
      objects.map((object) => `deleted ${object}`),
    );
    await deleteNamespace(space);
  });

  test('k8s_undo names a release that it cannot roll back', async () => {
    const block = [release('undone')(), { fail: {} }];
    const { events } = await runTasks(`- ${JSON.stringify({ block, rescue: [{ k8s_undo: {} }] })}`, { files: CHART });
    expect(warningsIn(events)).toEqual(['What `helm` did at play.yml:4 is not rolled back.']);
  });

  test('force, history and removal', async () => {
    const helm = release('history');
    const info = (options) => ({ 'community.kubernetes.helm_info': { name: 'history', namespace, ...options } });
    const { results, shown } = await runEach(
      [
        helm(),
        helm({ force: true, atomic: true }),
        info({}),
        helm({ state: 'absent', purge: false }),
        info({}),
        info({ release_state: ['all'] }),
        helm({ state: 'absent' }),
      ],
      { files: CHART },
    );
    expect(changes(results)).toEqual([true, true, false, true, false, false, false]);
    expect(results[2].status).toMatchObject({ revision: '2', manifest: [{ kind: 'Secret' }, { kind: 'ConfigMap' }] });
    expect([results[4].status, results[5].status.status]).toEqual([undefined, 'uninstalled']);
    expect(shown).not.toContain('from-the-chart');
    expect(await deployed('history')).toBeNull();
  });

  test("a chart's dependencies are fetched", async () => {
    const dependencies = [{ name: 'demo', version: '1.0.0', repository: 'file://../chart' }];
    const files = {
      ...CHART,
      'parent/Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies }),
    };
    const helm = (dependency_update) =>
      release('parent')({ chart_ref: './parent', dependency_update, values: { demo: { a: 1 } } });
    const { results } = await runEach([helm(false), helm(true)], { files });
    expect(changes(results)).toEqual([expect.stringContaining('missing in charts'), true]);
    expect(await deployed('parent')).toMatchObject({ a: 1 });
  });

  test('a chart gets the whole numbers of set_values as integers', async () => {
    const set_values = [
      { value: String.raw`a\\.b=20240101,list={1,x},text=1` },
      { value: 'text=1', value_type: 'string' },
    ];
    const template = 'kinds: {{ index .Values "a.b" }} {{ kindOf (first .Values.list) }} {{ kindOf .Values.text }}';
    const files = { ...CHART, 'chart/templates/kinds.yaml': template };
    const { results } = await runEach([{ helm_template: { chart_ref: './chart', set_values } }], { files });
    expect(results[0].stdout).toContain('kinds: 20240101 int64 string');
  });

  test.each([
    [String.raw`a=x\,y`, { a: 'x,y' }],
    [String.raw`a=x\\,y`, { a: 'x,y' }],
    [String.raw`'a=x\,y',b="p\,q"`, { a: 'x,y', b: 'p,q' }],
    [String.raw`a={x\,y,z}`, { a: ['x,y', 'z'] }],
  ])('a backslash keeps the comma in %s', async (value, expected) => {
    const { results } = await runEach([{ helm_template: { chart_ref: './chart', set_values: [{ value }] } }], {
      files: CHART,
    });
    expect(JSON.parse(parseAllDocuments(results[0].stdout).at(-1).toJS().data.values)).toEqual(expected);
  });

  test('a release that failed is deployed again', async () => {
    const later = `${namespace}-later`;
    const files = {
      ...CHART,
      'chart/templates/a.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ${later}}}`,
    };
    const helm = release('failed')();
    const { results } = await runEach(
      [helm, helm, { k8s: { kind: 'Namespace', name: later } }, { ...helm, check_mode: true }, helm, helm],
      { files },
    );
    const refusal = expect.stringContaining('not found');
    expect(changes(results)).toEqual([refusal, refusal, true, true, true, false]);
    expect(await getObject('v1', 'ConfigMap', 'a', later)).toBeDefined();
    await deleteNamespace(later);
  });

  test('a removal that was interrupted is finished', async () => {
    const helm = release('halfway');
    const { directory } = await runEach([helm()], { files: CHART });
    const record = await getObject('v1', 'Secret', 'sh.helm.release.v1.halfway.v1', namespace);
    const stored = JSON.parse(gunzipSync(Buffer.from(atob(record.data.release), 'base64')).toString());
    stored.info.status = 'uninstalling';
    const data = { release: btoa(gzipSync(JSON.stringify(stored)).toString('base64')) };
    await patchObject(record, { metadata: { labels: { status: 'uninstalling' } }, data });
    const { results } = await runEach([helm({ state: 'absent' }), helm({ state: 'absent' })], { directory });
    expect([changes(results), await deployed('halfway')]).toEqual([[true, false], null]);
  });

  describe('a local chart', () => {
    const configMap = (suffix, data) =>
      `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-${suffix}\n${data}\n`;
    const EDITED = {
      'chart/Chart.yaml': CHART['chart/Chart.yaml'],
      'chart/.helmignore': 'notes.txt\n',
      'chart/values.yaml': 'word: old\n',
      'chart/word.txt': 'old',
      'chart/templates/a.yaml': configMap(
        'a',
        'data: {own: old, value: {{ .Values.word }}, file: {{ .Files.Get "word.txt" }}, random: r{{ randAlphaNum 20 }} }',
      ),
      'chart/templates/hook.yaml': configMap('hook', '  annotations: {helm.sh/hook: post-upgrade}\ndata: {own: old}'),
      'chart/templates/secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }}}\nstringData: {key: hidden-{{ randAlphaNum 20 }} }\n`,
      'chart/charts/sub/Chart.yaml': 'apiVersion: v2\nname: sub\nversion: 1.0.0\n',
      'chart/charts/sub/templates/b.yaml': configMap('b', 'data: {own: old}'),
    };
    const edit = (path, regexp = 'old', replace = 'new') => ({ replace: { path: `chart/${path}`, regexp, replace } });
    const byHand = (words) => ({ command: `helm ${words} --namespace ${namespace}` });
    const dataOf = async (name) => (await getObject('v1', 'ConfigMap', name, namespace)).data;
    const PARTS = ['templates/a.yaml', 'values.yaml', 'word.txt', 'templates/hook.yaml', 'charts/sub/templates/b.yaml'];

    test('is deployed after each edit, and not for its random values', async () => {
      const helm = release('edited')();
      const ignored = { copy: { dest: 'chart/notes.txt', content: 'x' } };
      const tasks = [helm, ...PARTS.flatMap((path) => [edit(path), helm]), ignored, helm];
      const { results } = await runEach(tasks, { files: EDITED });
      expect(changes(results)).toEqual([...Array(12).fill(true), false]);
      expect(await dataOf('edited-a')).toMatchObject({ own: 'new', value: 'new', file: 'new' });
      expect([await dataOf('edited-hook'), await dataOf('edited-b')]).toEqual([{ own: 'new' }, { own: 'new' }]);
    });

    test('that somebody else deployed is compared by rendering it', async () => {
      const helm = { ...release('theirs')(), check_mode: true, diff: true };
      const tasks = [
        byHand('install theirs ./chart'),
        helm,
        ...PARTS.flatMap((path) => [edit(path), helm, edit(path, 'new', 'old')]),
        helm,
      ];
      const { results, shown } = await runEach(tasks, { files: EDITED });
      expect(changes(results)).toEqual([true, false, ...Array(15).fill(true), false]);
      expect(results[3].diff).toEqual({
        before: expect.stringContaining('own: old, value'),
        after: expect.stringContaining('own: new, value'),
      });
      expect(shown).not.toMatch(/hidden-\w{20}/);
      expect((await dataOf('theirs-a')).own).toBe('old');
    });

    test("is deployed again over somebody else's edit", async () => {
      const helm = release('undone')();
      const path = 'templates/a.yaml';
      const { results } = await runEach(
        [helm, edit(path), byHand('upgrade undone ./chart'), edit(path, 'new', 'old'), helm],
        { files: EDITED },
      );
      expect([changes(results).at(-1), (await dataOf('undone-a')).own]).toEqual([true, 'old']);
    });

    test('counts as unchanged if it renders its revision, or is edited to no effect', async () => {
      const helm = release('steady')();
      const files = {
        ...CHART,
        'chart/templates/a.yaml': configMap('a', 'data: {revision: r{{ .Release.Revision }} }'),
      };
      const readme = { copy: { dest: 'chart/README.md', content: 'x' } };
      const { results } = await runEach(
        [helm, helm, { file: { path: 'chart/templates/a.yaml', state: 'absent' } }, helm, readme, helm],
        { files },
      );
      expect(changes(results)).toEqual([true, false, true, true, true, false]);
    });

    test('may be an archive, and an edit that breaks it fails the task', async () => {
      const helm = release('packed')({ chart_ref: 'demo-1.0.0.tgz' });
      const pack = { command: 'helm package chart' };
      const tasks = [
        pack,
        helm,
        pack,
        helm,
        edit('values.yaml'),
        pack,
        helm,
        edit('templates/a.yaml', 'old', '[old'),
        pack,
        helm,
      ];
      const { results } = await runEach(tasks, { files: EDITED });
      expect(changes(results).filter((_, index) => tasks[index] === helm)).toEqual([
        true,
        false,
        true,
        expect.stringContaining('YAML'),
      ]);
    });
  });

  test('a release is installed again over its history, and adopts an object only if told to', async () => {
    const helm = release('adopted');
    const { results } = await runEach(
      [
        { k8s: { kind: 'ConfigMap', name: 'adopted', namespace } },
        helm(),
        helm({ take_ownership: true }),
        helm({ state: 'absent', purge: false }),
        helm({ replace: true }),
        helm({ replace: true }),
      ],
      { files: CHART },
    );
    expect(changes(results)).toEqual([true, expect.stringContaining('cannot be imported'), true, true, true, false]);
  });

  test("a kubeconfig without the cluster's authority needs ca_cert, or validate_certs: false", async () => {
    const kubeconfig = parse(readFileSync(testKubeconfig(), 'utf8'));
    const {
      server,
      'certificate-authority': file,
      'certificate-authority-data': data,
    } = kubeconfig.clusters[0].cluster;
    kubeconfig.clusters[0].cluster = { server };
    const info = (options) => ({ helm_info: { name: 'absent', namespace, kubeconfig, ...options } });
    const files = { 'ca.crt': data ? atob(data) : readFileSync(file) };
    const { results } = await runEach([info({}), info({ ca_cert: 'ca.crt' }), info({ validate_certs: false })], {
      files,
    });
    expect(changes(results)).toEqual([
      expect.stringMatching(/cluster unreachable.*certificate authority/s),
      false,
      false,
    ]);
  });

  test("helm's variable for the server's name is obeyed", async () => {
    const environment = { HELM_KUBETLS_SERVER_NAME: 'other.test' };
    const { results } = await runEach([{ helm_info: { name: 'absent', namespace }, environment }]);
    expect(results[0].msg).toMatch(/other\.test.*altnames/);
  });

  test('options that have no effect are named in warnings', async () => {
    const helm = release('warned');
    const { results } = await runEach(
      [
        helm({ dependency_update: true }),
        helm({ reuse_values: true }),
        helm({ reset_then_reuse_values: true }),
        helm({ reuse_values: true, reset_values: false }),
      ],
      { files: CHART },
    );
    expect(results.map(({ warnings }) => warnings)).toEqual([
      [expect.stringContaining('lists no dependencies')],
      [expect.stringMatching(/^`reuse_values` has no effect unless `reset_values` is false/)],
      [expect.stringMatching(/^`reset_then_reuse_values` has no effect/)],
      undefined,
    ]);
  });

  test.each([{ context: 'no-such-context' }, { kubeconfig: 'no-such-file' }])(
    "a failure with %j has helm's fields",
    async (options) => {
      const { results } = await runEach([release('lost')(options)], { files: CHART });
      expect(results[0]).toMatchObject({
        failed: true,
        stdout: '',
        stderr: expect.stringContaining('no-such-'),
        command: expect.stringContaining('helm'),
      });
    },
  );

  test('a deployment counts as a change, although the release cannot be read afterwards', async () => {
    const { binary_path } = recordingHelm('[ $1 = list ] && grep -q ^upgrade "$0.log" && exit 1');
    const { results } = await runEach([release('unread')({ binary_path })], { files: CHART });
    expect(results[0]).toMatchObject({
      failed: true,
      changed: true,
      msg: expect.stringContaining('upgrade succeeded'),
    });
  });

  (isHelm4 ? test : test.skip)(
    'Helm 4 takes back an edited field with force_conflicts, or without server_side',
    async () => {
      const helm = (n, options = {}) => release('conflict')({ values: { n }, ...options });
      const edit = { k8s: { kind: 'ConfigMap', name: 'conflict', namespace, definition: { data: { values: '0' } } } };
      const { results } = await runEach(
        [
          helm(1, { server_side: 'auto' }),
          edit,
          helm(2),
          helm(2, { force_conflicts: true }),
          edit,
          helm(3, { server_side: false }),
          helm(4, { server_side: false, force_conflicts: true }),
        ],
        { files: CHART },
      );
      expect(changes(results)).toEqual([
        true,
        true,
        expect.stringContaining('`force_conflicts: true`'),
        true,
        true,
        true,
        expect.stringContaining('needs server-side apply'),
      ]);
      expect(await deployed('conflict')).toEqual({ n: 3 });
    },
  );

  test.each([{ server_side: true }, { force_conflicts: true }])('Helm 3 refuses %j', async (options) => {
    const { binary_path } = recordingHelm('[ $1 = version ] && echo v3.19.0 && exit');
    const { results } = await runEach([release('old')({ binary_path, ...options })], { files: CHART });
    expect(results[0].msg).toBe(`${Object.keys(options)} requires helm >= 4.0.0`);
  });

  test('the diff plugin decides, where there is one', async () => {
    const { binary_path } = recordingHelm(
      'case $1 in plugin) printf "diff\\t3.9\\n"; exit;; diff) cat answer; exit;; esac',
    );
    const helm = release('plugin')({ binary_path });
    const { results } = await runEach([helm, helm, { shell: 'echo + a line > answer' }, { ...helm, diff: true }], {
      files: { ...CHART, answer: '' },
    });
    expect(changes(results)).toEqual([true, false, true, true]);
    expect(results[3].diff).toEqual({ prepared: '+ a line' });
  });

  test('values and credentials stay off the command line, and off the disk afterwards', async () => {
    const { binary_path, commands } = recordingHelm();
    const TMPDIR = scratchFolder();
    const kubeconfig = parse(readFileSync(testKubeconfig(), 'utf8'));
    const text = 'hidden-value \u0085\u2028😀';
    const options = { binary_path, kubeconfig, values: { a: '{{ text }}' }, set_values: [{ value: 'b=hidden-value' }] };
    const { results } = await runEach(
      [release('hidden')(options), release('hidden')({ binary_path, kubeconfig, api_key: 'hidden-token' })],
      { files: CHART, vars: { text }, env: { TMPDIR, KUBECONFIG: undefined } },
    );
    expect(results[0].status.values).toEqual({ a: text, b: 'hidden-value' });
    expect(commands()).toContain('upgrade');
    expect(commands()).not.toMatch(/hidden-/);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test.each([
    ['raw', 'a.b[1].c=1,d={x,2,true},e=007,f=null,g=,h=FALSE,i[0][1]=-5,j=1.5,k=a=b'],
    ['string', String.raw`a\.b=1,c=x\,y,d={1,2}`],
    ['json', 'a.b={"c":[1,"x,}"]},d=null,e="y"'],
    ['file', 'a=chart/Chart.yaml'],
  ])('set_values of type %s mean what they mean to helm: %s', async (value_type, value) => {
    const { results, directory } = await runEach(
      [{ helm_template: { chart_ref: './chart', set_values: [{ value, value_type }] } }],
      { files: CHART },
    );
    const flag = value_type === 'raw' ? '--set' : `--set-${value_type}`;
    expect(results[0].stdout).toBe(
      execFileSync('helm', ['template', './chart', flag, value], { cwd: directory }).toString(),
    );
  });

  test('a repository with a password', async () => {
    const folder = scratchFolder(CHART);
    const url = `http://${await serve(({ url: path, headers }, response) => {
      if (headers.authorization !== `Basic ${btoa('me:hidden-password')}`) response.writeHead(401).end();
      else response.end(readFileSync(join(folder, path)));
    })}`;
    for (const args of [
      ['package', 'chart'],
      ['repo', 'index', '.'],
    ])
      execFileSync('helm', args, { cwd: folder });
    const { binary_path, commands } = recordingHelm();
    const repository = (options) => ({ helm_repository: { name: 'own', binary_path, ...options } });
    const add = repository({ url, username: 'me', password: 'hidden-password' });
    const { results } = await runEach([
      add,
      add,
      repository({ url: `${url}/other` }),
      release('remote')({ chart_ref: 'own/demo', chart_version: '1.0.0', update_repo_cache: true }),
      repository({ state: 'absent' }),
      repository({ state: 'absent' }),
    ]);
    expect(changes(results)).toEqual([true, false, expect.stringContaining('force_update'), true, true, false]);
    expect(commands()).not.toContain('hidden-password');
    expect(await deployed('remote')).toEqual({});
  });

  describe('beside another cluster', () => {
    let requests = 0;
    let decoy: string;
    let both: string;
    beforeAll(async () => {
      decoy = `http://${await serve((_, response) => response.writeHead(403).end(String(++requests)))}`;
      const config = {
        'current-context': 'decoy',
        contexts: [{ name: 'decoy', context: { cluster: 'decoy' } }],
        clusters: [{ name: 'decoy', cluster: { server: decoy } }],
      };
      both = `${join(scratchFolder({ config: JSON.stringify(config) }), 'config')}:${testKubeconfig()}`;
    });
    beforeEach(() => {
      requests = 0;
    });

    /** The result of a `helm_info` task for each set of options, in a run with these flags. */
    async function infoUnder(flags, optionSets = [{}], environment = {}) {
      const tasks = optionSets.map((options) => ({
        helm_info: { release_name: 'absent', release_namespace: namespace, ...options },
        environment,
        ignore_errors: true,
      }));
      const cwd = scratchFolder({ 'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]) });
      const env = { KUBECONFIG: undefined, ...SANDBOX_ENVIRONMENT };
      const { stdout } = await runbook(['play', 'play.yml', '--output', 'json', ...flags], { cwd, env });
      const events = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      return events.filter(({ type }) => type === 'result').map(({ result }) => result);
    }
    const NO_RELEASE = { changed: false, failed: false };

    test('--kubeconfig and --context reach helm', async () => {
      const context = parse(readFileSync(testKubeconfig(), 'utf8'))['current-context'];
      expect([await infoUnder(['--kubeconfig', both, '--context', context]), requests]).toEqual([[NO_RELEASE], 0]);
      expect(await infoUnder(['--kubeconfig', both])).toMatchObject([{ failed: true }]);
      expect(requests).toBeGreaterThan(0);
    });

    test('under --sandbox nothing leads to it', async () => {
      const refusal = { failed: true, msg: expect.stringMatching(/only the sandbox|no context `decoy`/) };
      const optionSets = [{ kubeconfig: both }, { host: decoy }, { context: 'decoy' }];
      expect(await infoUnder(['--sandbox'], optionSets)).toMatchObject([refusal, refusal, refusal]);
      const variables = { KUBECONFIG: both, HELM_KUBEAPISERVER: decoy, K8S_AUTH_HOST: decoy };
      expect([await infoUnder(['--sandbox'], [{}], variables), requests]).toEqual([[NO_RELEASE], 0]);
    });
  });
});

describeWith('kustomize')('with kustomize on PATH', () => {
  test('the lookup builds a folder, masks its Secrets, and says why it cannot', async () => {
    const files = {
      'my overlay/kustomization.yaml': 'secretGenerator: [{name: login, literals: [password=from-the-overlay]}]',
    };
    const build = (dir) => ({ debug: { msg: `{{ lookup('kubernetes.core.kustomize', dir='${dir}') }}` } });
    const { results, shown } = await runEach([build('my overlay'), build('absent')], { files });
    expect(parse(results[0].msg)).toMatchObject({ kind: 'Secret', data: { password: btoa('from-the-overlay') } });
    expect(shown).not.toContain(btoa('from-the-overlay'));
    expect(results[1].msg).toMatch(/kustomize command failed.*absent/);
  });
});
