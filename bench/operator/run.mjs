// Times the operator against a bare client, then follows its memory. It needs Linux, a build and a throwaway cluster.
//
//   KUBECONFIG=... node bench/operator/run.mjs [RESOURCES] [RECONCILES] [CLI]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, reconcileBarely, widgetsIn } from './bare-client.mjs';

const count = Number(process.argv[2] ?? 1000);
const total = Number(process.argv[3] ?? 10_000);
const cli = process.argv[4] ?? join(import.meta.dirname, '../../bin/runbook.js');
const CONCURRENCY = 16;
const names = Array.from({ length: count }, (_, index) => `widget-${index}`);

async function forEachName(work) {
  const waiting = names.values();
  const worker = async () => {
    for (const name of waiting) await work(name);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
}

async function installCrd() {
  const [path, name] = ['/apis/apiextensions.k8s.io/v1/customresourcedefinitions', 'widgets.bench.example.com'];
  if (await call('GET', `${path}/${name}`)) return;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }];
  const spec = {
    group: 'bench.example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions,
  };
  await call('POST', path, { metadata: { name }, spec });
  while (!(await call('GET', widgetsIn('default')))) await sleep(100);
}

async function fillNamespace() {
  const { name: namespace } = (await call('POST', '/api/v1/namespaces', { metadata: { generateName: 'bench-' } }))
    .metadata;
  const widget = { apiVersion: 'bench.example.com/v1', kind: 'Widget', spec: { widgetSize: 1 } };
  await forEachName((name) => call('POST', widgetsIn(namespace), { ...widget, metadata: { name } }));
  return namespace;
}

const megabytes = (pid, field) =>
  Math.round((readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1] * 1024) / 1e6);

/** Runs the operator for this many reconciles, and gives the seconds from its start, and its peak RSS. */
async function operate(namespace, reconciles, period, onThousand = () => undefined) {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'runbook-bench-'));
  const env = { ...process.env, TMPDIR, WATCH_NAMESPACE: namespace, ANSIBLE_GATHERING: 'explicit' };
  const addresses = ['--health-probe-bind-address=127.0.0.1:0', '--metrics-bind-address=127.0.0.1:0'];
  const start = performance.now();
  const child = spawn(process.execPath, [cli, 'operator', `--reconcile-period=${period}`, ...addresses], {
    cwd: import.meta.dirname,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  try {
    let done = 0;
    for await (const line of createInterface(child.stdout)) {
      if (!line.startsWith('{"level":"info"')) throw new Error(line);
      if (!line.includes('"reconcile succeeded"')) continue;
      done += 1;
      if (done % 1000 === 0) onThousand(megabytes(child.pid, 'VmRSS'));
      if (done === reconciles)
        return { seconds: (performance.now() - start) / 1000, peak: megabytes(child.pid, 'VmHWM') };
    }
    throw new Error('the operator ended early');
  } finally {
    child.stdout.resume();
    child.kill();
    await exited;
    rmSync(TMPDIR, { recursive: true });
  }
}

const report = (text) => console.log(`${text} (load ${loadavg()[0].toFixed(1)})`);

/** It runs before the operator and after it, to show how steady the machine was. */
async function timeBareClient(namespace) {
  const start = performance.now();
  await forEachName((name) => reconcileBarely(namespace, name));
  report(`bare client: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}

await installCrd();
const [before, namespace, after] = [await fillNamespace(), await fillNamespace(), await fillNamespace()];
await timeBareClient(before);

const { seconds, peak } = await operate(namespace, count, '0s');
const isSuccessful = ({ status }) =>
  status.conditions.some((each) => each.type === 'Successful' && each.status === 'True');
const successful = (await call('GET', widgetsIn(namespace))).items.filter(isSuccessful).length;
report(`operator: ${seconds.toFixed(1)} s; ${successful} Successful; peak ${peak} MB`);
await timeBareClient(after);

if (total > 0) {
  const samples = [];
  const soak = await operate(namespace, total, '1ms', (size) => samples.push(size));
  report(
    `${total} reconciles: ${soak.seconds.toFixed(0)} s; MB after each thousand: ${samples.join(' ')}; peak ${soak.peak}`,
  );
}
