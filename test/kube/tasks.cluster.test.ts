import { readFileSync } from 'node:fs';
import { runTasks } from '../support/play.ts';
import { useProxiedCluster } from './scene.ts';

const scene = useProxiedCluster();

test("a task's kubeconfig is searched for in files/, and its environment can set K8S_AUTH_*", async () => {
  const { variables } = await runTasks(
    `
- k8s_info: {kind: Namespace, name: default, kubeconfig: proxied}
  environment: {K8S_AUTH_IMPERSONATE_USER: stranger}
  register: refused
  ignore_errors: true`,
    { files: { 'files/proxied': readFileSync(scene.proxy.kubeconfig) } },
  );
  expect(variables.refused.msg).toMatch(/context `proxied`.*"stranger" cannot get/);
});

test('credentials and the Secrets that a task reads are masked from then on', async () => {
  const config = scene.proxy.config({ token: 'token-in-use' });
  config.users.push({ name: 'other', user: { password: 'password-not-in-use' } });
  const { events, variables } = await runTasks(
    `
- k8s:
    kubeconfig: "{{ config }}"
    definition: {kind: Secret, metadata: {name: s, namespace: ${scene.namespace}}, stringData: {a: "{{ 'very' }}-private"}}
  register: made
- debug: {msg: "shown {{ config.users }} {{ made.result.data.a | b64decode }}"}`,
    { vars: { config } },
  );
  expect(atob(variables.made.result.data.a)).toBe('very-private');
  const shown = JSON.stringify(events, (_, value) => (value instanceof Map ? [...value] : value));
  expect(shown).toContain("shown [{'name': 'proxied'");
  expect(shown).not.toMatch(/very-private|token-in-use|password-not-in-use/);
});
