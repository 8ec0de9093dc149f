// This starts a control plane of its own, since it restarts it.
import { startSandbox } from '../../dist/sandbox.js';
import { runTasks } from '../support/play.ts';

test('a wait survives a restart of the API server', async () => {
  const sandbox = await startSandbox();
  const { kubeconfig } = sandbox;
  const service = 'kind: Service, name: late, namespace: default';
  try {
    await runTasks(`- k8s: {${service}, definition: {spec: {ports: [{port: 80}]}}}`, { kubeconfig });
    let isWaiting;
    const waiting = new Promise((resolve) => {
      isWaiting = resolve;
    });
    const run = runTasks(
      `- {k8s_info: {${service}, wait: true, wait_timeout: 100, wait_condition: {type: Served}}, register: awaited}`,
      { kubeconfig, onEvent: ({ type }) => type === 'progress' && isWaiting() },
    );
    await Promise.race([waiting, run]);
    await sandbox.restartApiServer();
    const condition =
      '{type: Served, status: "True", reason: Test, message: a, lastTransitionTime: "2020-01-01T00:00:00Z"}';
    const change = await runTasks(`- k8s_status: {api_version: v1, ${service}, conditions: [${condition}]}`, {
      kubeconfig,
    });
    expect(change.errors).toEqual([]);
    const { errors, variables } = await run;
    expect(errors).toEqual([]);
    expect(variables.awaited.resources[0].status.conditions).toMatchObject([{ type: 'Served' }]);
  } finally {
    await sandbox.stop();
  }
}, 180_000);
