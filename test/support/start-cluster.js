export default async function startCluster() {
  if (!process.env.RUNBOOK_TEST_KUBECONFIG) throw new Error('set RUNBOOK_TEST_KUBECONFIG');
}
