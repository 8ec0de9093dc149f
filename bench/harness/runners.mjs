// The programs that can put a workload's objects on a cluster. Each prepares a job, unmeasured, and gives its command.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BENCH, environmentFor, PLAYERS } from './measure.mjs';
import { WORKLOADS } from './workloads.mjs';

const WIDTH = '16';

/** `needs` is a program that may be missing. Those with `hasRecap` play the playbook itself. */
export const RUNNERS = {
  runbook: { hasRecap: true, prepare: player(PLAYERS.runbook) },
  parallel: { hasRecap: true, prepare: player([...PLAYERS.runbook, '--parallel', WIDTH]) },
  ansible: { hasRecap: true, needs: 'ansible', prepare: player(PLAYERS.ansible) },
  floor: { prepare: floor() },
  parallelFloor: { prepare: floor(WIDTH) },
  kubectl: { needs: 'kubectl', prepare: kubectl() },
  serverSide: { needs: 'kubectl', prepare: kubectl('--server-side') },
  helm: { needs: 'helm', prepare: helm },
};

function player(command) {
  return ({ scratch }, { name, namespaces, count }) => {
    const playbook = join(BENCH, `${name}.yml`);
    if (namespaces.length === 1) return [...command, playbook, '-e', JSON.stringify({ ns: namespaces[0], count })];
    const copies = join(scratch, 'copies.yml');
    writeFileSync(copies, JSON.stringify(namespaces.map((ns) => ({ import_playbook: playbook, vars: { ns } }))));
    return [...command, copies];
  };
}

function floor(...width) {
  return (_cluster, { namespaces: [namespace], count }) => [
    process.execPath,
    join(BENCH, 'floor.mjs'),
    namespace,
    String(count),
    ...width,
  ];
}

function kubectl(...flags) {
  return async (cluster, job) => {
    const { manifests, namespace } = await chartAndNamespace(cluster, job);
    // Someone who uses kubectl has its discovery cache filled.
    await promisify(execFile)('kubectl', ['get', 'namespace', namespace], { env: environmentFor(cluster) });
    return ['kubectl', 'apply', ...flags, '--namespace', namespace, '--filename', manifests];
  };
}

async function helm(cluster, job) {
  const { chart, namespace } = await chartAndNamespace(cluster, job);
  return ['helm', 'upgrade', '--install', '--namespace', namespace, 'bench', chart];
}

/** The chart's one template is plain YAML, so kubectl can read it too. */
async function chartAndNamespace(cluster, { name, namespaces: [namespace], count }) {
  const chart = join(cluster.scratch, 'chart');
  const manifests = join(chart, 'templates', 'objects.yaml');
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: bench\nversion: 1.0.0\n');
  writeFileSync(manifests, await WORKLOADS[name].manifests(cluster, count));
  await cluster.call('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  return { chart, manifests, namespace };
}
