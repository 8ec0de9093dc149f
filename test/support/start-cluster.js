/** Gives the cluster tests one sandbox to share, unless RUNBOOK_TEST_KUBECONFIG names a cluster already. */
export default async function startCluster() {
  if (process.env.RUNBOOK_TEST_KUBECONFIG) return;
  const { startSandbox } = await import('../../dist/sandbox.js');
  globalThis.testSandbox = await startSandbox({ onProgress: (message) => console.error(message) });
  process.env.RUNBOOK_TEST_KUBECONFIG = globalThis.testSandbox.kubeconfig;
}
