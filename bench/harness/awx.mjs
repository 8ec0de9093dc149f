// awx-operator's first reconcile: its playbook, with the variables that ansible-operator would pass.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { GNU_TIME, measure, medians, PLAYERS, recapIn } from './measure.mjs';
import { inTurn } from './playbooks.mjs';

const HOSTS = 'localhost ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"\n';

export async function compareAwx(cluster, paths, repeats) {
  const rounds = await inTurn(['runbook', 'ansible'], repeats, (runner) => reconcile(cluster, paths, runner));
  const byRunner = rounds.map(([runner, runs]) => [runner, medians(runs)]);
  return [{ workload: 'awx', pass: 'first', ...Object.fromEntries(byRunner) }];
}

async function reconcile(cluster, { folder, checkout }, runner) {
  const spec = JSON.parse(readFileSync(join(folder, 'case.json'), 'utf8'));
  const setting = { case: folder, ns: cluster.freshNamespace(), crds: spec.crds.map((file) => join(checkout, file)) };
  const { marked } = await cluster.setUp(join(import.meta.dirname, 'awx-prepare.yml'), setting);
  const [hosts, variables] = ['hosts', 'variables.json'].map((name) => join(cluster.scratch, name));
  writeFileSync(hosts, HOSTS);
  writeFileSync(variables, JSON.stringify({ ...operatorVariables(marked.result), checkout }));

  const openssl = timeOpenssl(cluster.scratch);
  const { figures, recap } = await measure(
    cluster,
    [...PLAYERS[runner], join(folder, 'play.yml'), '-i', hosts, '-e', `@${variables}`, '-e', `@${folder}/vars.yml`],
    { ...spec.env, PATH: openssl.path, WATCH_NAMESPACE: setting.ns, ANSIBLE_ROLES_PATH: join(checkout, 'roles') },
  );
  assert.deepEqual(recap, recapIn(spec.recap));
  await cluster.setUp(join(import.meta.dirname, 'awx-objects.yml'), setting);
  console.error(`awx, ${runner}: ${figures.cpu.toFixed(2)} s of CPU`);
  return { size: 1, ...figures, opensslCpu: openssl.seconds() };
}

const operatorVariables = (resource) => ({
  ...resource.spec,
  ansible_operator_meta: { name: resource.metadata.name, namespace: resource.metadata.namespace },
  _awx_ansible_com_awx: resource,
  _awx_ansible_com_awx_spec: resource.spec,
});

/** The role makes two 4,096-bit keys, at a cost that is large and a matter of luck. A wrapper on PATH adds it up. */
function timeOpenssl(scratch) {
  const [folder, log] = [join(scratch, 'bin'), join(scratch, 'openssl.log')];
  const wrapper = `#!/bin/sh\nPATH=\${PATH#*:} exec ${GNU_TIME} -a -o "$TMPDIR/openssl.log" -f '%U %S' openssl "$@"\n`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'openssl'), wrapper, { mode: 0o755 });
  writeFileSync(log, '');
  return {
    path: folder + delimiter + process.env.PATH,
    seconds: () =>
      readFileSync(log, 'utf8')
        .split(/\s+/)
        .reduce((sum, seconds) => sum + Number(seconds), 0),
  };
}
