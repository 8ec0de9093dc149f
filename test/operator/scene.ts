// A namespace and a project for each test, and operators that end with it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { startOperator } from '../../src/index.ts';
import { Connections } from '../../src/kube/connections.ts';
import { accountWith } from '../support/account.ts';
import { eventually, testClient, testKubeconfig, uniqueName } from '../support/cluster.ts';
import { COMMAND } from '../support/command.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

const cleanups = [];
export const afterTest = (cleanup) => cleanups.push(cleanup);
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A new kind takes two seconds to serve, so the tests of a file share one. */
const SHARED_GROUP = `${uniqueName('operator')}.test`;
let removeSharedCrd: (() => Promise<unknown>) | undefined;
afterAll(() => removeSharedCrd?.());

/** A task that keeps a ConfigMap named after the resource, plus a suffix. */
export const configMapTask = (data = '{size: "{{ size | default(1) | string }}"}', suffix = '', options = '') => `
- name: Keep the map${suffix}
  k8s:
    kind: ConfigMap
    name: "{{ ansible_operator_meta.name }}${suffix}"
    namespace: "{{ ansible_operator_meta.namespace }}"
    definition: {data: ${data}}
    ${options}
`;

/** A task that lasts until the resource's ConfigMap `<name>-gate` exists. */
export const GATE_TASK = `
- name: Wait at the gate
  k8s_info: {kind: ConfigMap, name: "{{ ansible_operator_meta.name }}-gate", namespace: "{{ ansible_operator_meta.namespace }}"}
  register: gate
  until: gate.resources | length > 0
  retries: 1000
  delay: 0.1
`;

export const ANY_OBJECT = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export const crdOf = (group, scope = 'Namespaced', schema = ANY_OBJECT, kind = 'Widget') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: schema },
      },
    ],
  },
});

export const conditionOf = (object, type) => object?.status?.conditions?.find((each) => each.type === type);

class Scene {
  group = `${uniqueName('operator')}.test`;
  namespace = uniqueName('operator');
  /** What the operators of this scene have logged. */
  log = [];
  client;
  kubeconfig;
  directory;
  /** Each gives the metrics of an operator, or nothing once it has stopped. */
  #scrapers = [];

  async target(kind, name, namespace = this.namespace) {
    const apiVersion = kind === 'Widget' ? `${this.group}/v1` : 'v1';
    return { resource: await eventually(() => this.client.findResource(apiVersion, kind)), name, namespace };
  }

  async create(kind, name, { metadata, ...content } = {}) {
    const target = await this.target(kind, name, metadata?.namespace);
    const { apiVersion } = target.resource;
    return this.client.create(target, { apiVersion, kind, metadata: { name, ...metadata }, ...content });
  }

  async get(kind, name, namespace?) {
    return this.client.get(await this.target(kind, name, namespace));
  }

  async patch(kind, name, patch, { subresource, namespace } = {}) {
    return this.client.patch({ ...(await this.target(kind, name, namespace)), subresource }, 'merge', patch);
  }

  async delete(kind, name, namespace?) {
    return this.client.delete(await this.target(kind, name, namespace));
  }

  async installCrd(scope?, schema?) {
    const crd = crdOf(this.group, scope, schema);
    await this.create(crd.kind, crd.metadata.name, { spec: crd.spec });
    const remove = () => this.delete(crd.kind, crd.metadata.name);
    if (this.group === SHARED_GROUP) removeSharedCrd = remove;
    else afterTest(remove);
    await this.target('Widget');
  }

  /** The Widget, once this condition of it is true. */
  reaches(name, type = 'Successful') {
    return eventually(async () => {
      const widget = await this.get('Widget', name);
      return conditionOf(widget, type)?.status === 'True' && widget;
    });
  }

  /** The Events that are about this Widget, oldest first. */
  async events(name) {
    const query = { ...(await this.target('Event')), fieldSelector: `involvedObject.name=${name}` };
    const { items } = await this.client.list(query);
    return items.sort((one, other) => one.metadata.resourceVersion - other.metadata.resourceVersion);
  }

  /** A kubeconfig for a new account that has these rules in this namespace. */
  accountWith(rules) {
    return accountWith([{ kind: 'Role', metadata: { namespace: this.namespace }, rules }], this.namespace);
  }

  logged(msg, name?) {
    return this.log.filter((entry) => entry.msg === msg && (name === undefined || entry.name === name));
  }

  triggers(name) {
    return this.logged('reconcile started', name).map(({ trigger }) => trigger);
  }

  /** Waits for this many reconciles to end, and then until no operator has anything queued or running. */
  async settles(name, count) {
    const ended = () => this.log.filter((entry) => entry.name === name && entry.seconds !== undefined);
    await eventually(() => ended().length >= count);
    await eventually(async () => (await this.#isIdle()) && this.#isIdle());
    return this.triggers(name);
  }

  async #isIdle() {
    // A list is answered once the server's cache has every write, and so has sent each to the operator's watches.
    const kinds = [this.client.findResource(`${this.group}/v1`, 'Widget'), this.client.findResource('v1', 'ConfigMap')];
    for (const resource of await Promise.all(kinds)) {
      if (resource) await this.client.list({ resource, namespace: this.namespace });
    }
    const metrics = await Promise.all(this.#scrapers.map((scrape) => scrape()));
    const counts = (text) => text.match(/^(workqueue_depth|controller_runtime_active_workers)\{.*/gm);
    // A replica that waits for the Lease queues objects, and runs none.
    const isLeading = (text) => text && !/^leader_election_master_status\{.* 0$/m.test(text);
    return metrics.filter(isLeading).every((text) => counts(text).every((line) => line.endsWith(' 0')));
  }

  environment(env = {}) {
    const usual = testEnvironment(this.directory, this.kubeconfig);
    return { ...usual, TMPDIR: this.directory, ANSIBLE_GATHERING: 'explicit', WATCH_NAMESPACE: this.namespace, ...env };
  }

  /** In this process. */
  async start({ env, waits = true, ...options } = {}) {
    const logger = (entry) => this.log.push(entry);
    const base = { cwd: this.directory, env: this.environment(env), logger, gracefulShutdownTimeoutMs: 0 };
    const operator = await startOperator({ ...base, ...options });
    afterTest(() => operator.stop().catch(() => undefined));
    let isRunning = true;
    const stopped = () => {
      isRunning = false;
    };
    operator.done.then(stopped, stopped);
    this.#scrapers.push(() => (isRunning ? operator.metrics() : ''));
    if (waits) await operator.ready;
    return operator;
  }

  /** As the command. */
  async spawn(args = [], env = {}) {
    const addresses = ['--health-probe-bind-address=127.0.0.1:0', '--metrics-bind-address=127.0.0.1:0'];
    const options = { cwd: this.directory, env: this.environment(env) };
    const child = spawn(process.execPath, [COMMAND, 'operator', ...addresses, ...args], options);
    const exited = once(child, 'close').then(([status]) => status);
    afterTest(() => child.kill('SIGKILL') && exited);
    const lines = [];
    createInterface(child.stderr).on('line', (line) => lines.push(line));
    createInterface(child.stdout).on('line', (line) => {
      lines.push(line);
      if (line.startsWith('{"level"')) this.log.push({ ...JSON.parse(line), pid: child.pid });
    });
    const starting = () => this.logged('starting').find(({ pid }) => pid === child.pid);
    await eventually(() => starting() || child.exitCode !== null, 90);
    if (!starting()) throw new Error(lines.join('\n'));
    const scrape = () => fetch(`http://127.0.0.1:${starting().metricsPort}/metrics`).then((reply) => reply.text());
    this.#scrapers.push(() => (child.exitCode === null && child.signalCode === null ? scrape() : ''));
    return { child, exited, lines, ...starting() };
  }
}

/** `tasks` become the role `widget`. `watch` adds to the watch of the kind Widget, and `others` are more watches.
 * `crd` is the scope of a kind for this test alone, or `none`. */
export async function setScene(tasks, { watch = {}, others = [], files = {}, kubeconfig, crd = 'shared' } = {}) {
  const scene = new Scene();
  if (crd === 'shared') scene.group = SHARED_GROUP;
  scene.kubeconfig = kubeconfig ?? testKubeconfig();
  scene.client = await (kubeconfig ? new Connections({ env: {}, cwd: '/', kubeconfig }).client() : testClient());
  scene.directory = scratchFolder({
    'watches.yaml': JSON.stringify([
      { group: scene.group, version: 'v1', kind: 'Widget', role: 'widget', ...watch },
      ...others,
    ]),
    'roles/widget/tasks/main.yml': tasks,
    ...files,
  });
  await scene.create('Namespace', scene.namespace);
  afterTest(() => scene.delete('Namespace', scene.namespace));
  if (crd === 'shared' && !removeSharedCrd) await scene.installCrd();
  if (crd === 'Namespaced' || crd === 'Cluster') await scene.installCrd(crd);
  return scene;
}
