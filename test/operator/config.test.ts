import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { literalValue } from '../../src/data/node.ts';
import { toJson } from '../../src/data/plain.ts';
import { parseDuration } from '../../src/modules/operator/duration.ts';
import { kindSettings } from '../../src/operator/config/settings.ts';
import { readWatches } from '../../src/operator/config/watches.ts';
import { snakeCase, variablesOf } from '../../src/operator/reconcile/variables.ts';
import { ROOT } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

const SEEDED = { seed: 5 };

function read(text, env = {}) {
  const warnings = [];
  const path = join(scratchFolder({ 'watches.yaml': text }), 'watches.yaml');
  return { watches: readWatches(path, env, (problem) => warnings.push(problem)), warnings };
}

const watchWith = (rest) => `- version: v1\n  kind: Widget\n  role: widget\n  ${rest}`;

describe('watches.yaml', () => {
  test('reads a file as people save it', () => {
    const text =
      '\ufeff- Version: v1\r\n  KIND: Widget\r\n  role: r\r\n  managestatus: No\r\n  reconcilePeriod: 1h30m\r\n';
    const expected = { apiVersion: 'v1', kind: 'Widget', manageStatus: false, reconcilePeriodMs: 5_400_000 };
    expect(read(text)).toMatchObject({ watches: [expected], warnings: [] });
  });

  test('knows each key of the schema, with the same default', () => {
    const { properties } = JSON.parse(readFileSync(join(ROOT, 'schemas/watches.json'), 'utf8')).items;
    const optional = Object.keys(properties).filter((key) => !['version', 'kind', 'role'].includes(key));
    const defaults = Object.entries(properties).flatMap(([key, each]) =>
      'default' in each ? [[key, each.default]] : [],
    );
    const { watches, warnings } = read(watchWith(optional.map((key) => `${key}:`).join('\n  ')));
    expect(warnings).toEqual([]);
    expect(watches[0]).toMatchObject(Object.fromEntries(defaults));
  });

  test('warns of a misspelt key, with its line', () => {
    const [{ origin, hint }] = read(watchWith('manageStatsu: false')).warnings;
    expect([origin.line, hint]).toEqual([4, 'did you mean `manageStatus`?']);
  });

  test.each([
    ['$SET-$\u007bSET}', 'x-x'],
    ['$UNSET', '$\u007bUNSET}'],
    ['$$', '$\u007b$}'],
    ['$12', '$\u007b1}2'],
    ['a$ $constructor', 'a$ $\u007bconstructor}'],
  ])('expands %s to %s', (written, expected) => {
    const [{ vars }] = read(watchWith(`vars: {a: '${written}'}`), { SET: 'x' }).watches;
    expect(literalValue(vars.get('a'))).toBe(expected);
  });

  test.each([
    ['- {version: v1, kind: A}', 'needs `playbook` or `role`', 1],
    ['- {kind: A, role: r}', 'needs `version`', 1],
    ['version: v1', 'must be a list', 1],
    [`${watchWith('')}\n${watchWith('')}`, '/v1, Kind=Widget is watched twice', 5],
    [watchWith('reconcilePeriod: 10'), 'must be a duration', 4],
    [watchWith('manageStatus: maybe'), 'must be true or false', 4],
    [watchWith('maxRunnerArtifacts: -1'), 'must be a whole number', 4],
    [watchWith('finalizer: {name: a, vars: {}}'), 'needs `playbook`, `role` or `vars`', 4],
    [watchWith('selector: {matchExpressions: [{key: a, operator: in}]}'), 'not a selector operator', 4],
  ])('refuses %j', (text, message, line) => {
    const located = { message: expect.stringContaining(message), origin: expect.objectContaining({ line }) };
    expect(() => read(text)).toThrow(expect.objectContaining(located));
  });
});

describe('keys of a spec', () => {
  const CASES = `replicaCount replica_count  clusterIPs cluster_ips  s3Bucket s3_bucket  ImageTag _image_tag
    hostIPC host_ip_c  k8sVersion k8s_version  URLPath url_path  useHTTPS use_http_s  x509v3Cert x_509_v3_cert
    URL __url  enableIPv6 enable_ip_v6  aB ab  DB_HOST _db_host  myJSONData my_json_data  dry-run dry_run
    SKIP_TLS _sk_ip__tls  podCIDRs pod_cid_rs  nginx.org/proxyBodySize nginx.org/proxy_body_size`;

  test.each(CASES.split(/\s{2,}/).map((pair) => pair.split(' ')))('%s becomes %s', (key, name) => {
    expect(snakeCase(key)).toBe(name);
  });

  test('lose nothing but case and separators', () => {
    const letters = (text) => text.toLowerCase().replace(/[ _-]/g, '');
    const keys = fc.string({ unit: fc.constantFrom('a', 's', 'B', '1', '_', '-', ' ', '.', 'IP', 'URL', 'HTTP') });
    fc.assert(
      fc.property(keys, (key) => letters(snakeCase(key)) === letters(key)),
      SEEDED,
    );
  });

  test('become variables at every depth, beside the object as it is', () => {
    const spec = { aList: [{ innerKey: 1 }], dryRun: 1, 'dry-run': 2, ansibleHost: 'elsewhere' };
    const object = { apiVersion: 'my-co.io/v1', kind: 'Widget', metadata: { name: 'a' }, spec };
    const watch = { group: 'my-co.io', kind: 'Widget', snakeCaseParameters: true, markUnsafe: true };
    const warnings = [];
    expect(toJson(variablesOf(object, watch, (message) => warnings.push(message)))).toEqual({
      a_list: [{ inner_key: 1 }],
      dry_run: 2,
      ansible_operator_meta: { name: 'a', namespace: '' },
      _my_co_io_widget: object,
      _my_co_io_widget_spec: spec,
    });
    expect(warnings).toEqual([
      'spec.dryRun and spec.dry-run both become `dry_run`; the second is used',
      expect.stringContaining('`ansible_host` from spec is ignored'),
    ]);
  });
});

test('durations add up their parts', () => {
  const property = (h, m, ms) => parseDuration(`${h}h${m}m${ms}ms`) === h * 3_600_000 + m * 60_000 + ms;
  fc.assert(fc.property(fc.nat(999), fc.nat(999), fc.nat(999), property), SEEDED);
  expect(['0', '1.5s', '', '5', '1d', '-1s', '1s '].map(parseDuration)).toEqual([0, 1500, ...Array(5).fill(undefined)]);
});

test("a kind's variables set its limit and verbosity, unless they are bad", () => {
  const warnings = [];
  const env = { WORKER_WIDGET_MY_CO_IO: '3', ANSIBLE_VERBOSITY_WIDGET_MY_CO_IO: '9' };
  const settings = kindSettings({ group: 'my.co.io', kind: 'Widget' }, env, (message) => warnings.push(message));
  expect(settings).toEqual({ maxConcurrentReconciles: 3, verbosity: undefined });
  expect(warnings).toEqual([expect.stringContaining('ANSIBLE_VERBOSITY_WIDGET_MY_CO_IO is ignored')]);
});
