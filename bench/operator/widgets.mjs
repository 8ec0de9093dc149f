// What the operator's benchmarks share: a namespace full of resources, and an operator that reconciles them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, widgetsIn } from './bare-client.mjs';

const CLI = join(import.meta.dirname, '../../bin/runbook.js');
const CONCURRENCY = 16;

export async function forEachName(count, work) {
  const waiting = Array.from({ length: count }, (_, index) => `widget-${index}`).values();
  const worker = async () => {
    for (const name of waiting) await work(name);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
}

export async function installCrd() {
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

/** `specOf` may give some resources more in their spec. */
export async function fillNamespace(count, specOf = () => ({})) {
  const { name: namespace } = (await call('POST', '/api/v1/namespaces', { metadata: { generateName: 'bench-' } }))
    .metadata;
  const widget = { apiVersion: 'bench.example.com/v1', kind: 'Widget' };
  await forEachName(count, (name) =>
    call('POST', widgetsIn(namespace), { ...widget, metadata: { name }, spec: { widgetSize: 1, ...specOf(name) } }),
  );
  return namespace;
}

const megabytes = (pid, field) =>
  Math.round((readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1] * 1024) / 1e6);

function requireInfo(line) {
  if (!line.startsWith('{"level":"info"')) throw new Error(line);
}

/** Runs the operator for this many reconciles, and gives the seconds from its start, and its peak RSS. */
export async function operate(
  namespace,
  reconciles,
  { cli = CLI, args = [], onEntry = requireInfo, onThousand, onEnd },
) {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'runbook-bench-'));
  const env = { ...process.env, TMPDIR, WATCH_NAMESPACE: namespace, ANSIBLE_GATHERING: 'explicit' };
  const addresses = ['--health-probe-bind-address=127.0.0.1:0', '--metrics-bind-address=127.0.0.1:0'];
  const start = performance.now();
  const child = spawn(process.execPath, [cli, 'operator', ...args, ...addresses], {
    cwd: import.meta.dirname,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  try {
    let done = 0;
    for await (const line of createInterface(child.stdout)) {
      onEntry(line);
      if (!line.includes('"reconcile succeeded"')) continue;
      done += 1;
      if (done % 1000 === 0) onThousand?.(megabytes(child.pid, 'VmRSS'));
      if (done === reconciles)
        return {
          seconds: (performance.now() - start) / 1000,
          peak: megabytes(child.pid, 'VmHWM'),
          ...(await onEnd?.()),
        };
    }
    throw new Error('the operator ended early');
  } finally {
    child.stdout.resume();
    child.kill();
    await exited;
    rmSync(TMPDIR, { recursive: true });
  }
}

export const report = (text) => console.log(`${text} (load ${loadavg()[0].toFixed(1)})`);
