export default async function stopCluster() {
  if (!globalThis.testSandbox) return;
  await globalThis.testSandbox.stop();
  // In watch mode, the next run needs a new one.
  delete process.env.RUNBOOK_TEST_KUBECONFIG;
  delete globalThis.testSandbox;
}
