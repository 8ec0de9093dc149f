import { runTasks } from '../support/play.ts';

const preflight = (args: string) => runTasks(`- debug:\n- k8s_resource: ${args}`);
const cron = 'schedule: "@daily", job_template: {}';
const of = (kind, params) => `{kind: ${kind}, name: a, namespace: b, params: {${params}}}`;

test.each([
  ['{kind: CronJb, name: a}', [['no wrapper for the kind `CronJb`', 'did you mean `CronJob`?']]],
  [
    of('Route', 'hots: a, wildcard_policy: All'),
    [['`hots` is not a known parameter', 'did you mean `host`?'], ['one of None, Subdomain']],
  ],
  ['{kind: ConfigMap}', [['`name` is required'], ['`namespace` is required']]],
  ['{kind: KubeDescheduler, name: mine}', [['must have the name `cluster`']]],
  ['{kind: CronJob, name: a, namespace: b}', [['`schedule` is required'], ['`job_template` is required']]],
  [of('CronJob', `${cron}, timezone: UTC`), [['`timezone` is not a known parameter', 'did you mean `time_zone`?']]],
  [of('CronJob', `${cron}, timeZone: "{{ zone }}"`), [['`timeZone` is not a known', 'did you mean `time_zone`?']]],
  [
    of('CronJob', `${cron}, suspend: maybe, failed_jobs_history_limit: -1`),
    [['true or false'], ['`failed_jobs_history_limit` must be at least 0']],
  ],
  [of('ConfigMap', 'data: {version: 1.10, on: "{{ x }}"}'), [['`data.version` must be a string', 'put it in quotes']]],
  [
    of('MachineConfigPool', 'node_selector: {match_label: {}}'),
    [['`node_selector.match_label` is not', 'did you mean `match_labels`?']],
  ],
  [of('Migration', 'plan: {name: a}, cutover: 2030-01-31 12:00:00'), [['`cutover` must be a time with its offset']]],
  [of('NodeNetworkConfigurationPolicy', 'ports: [eth1]'), [['`ports` is not a known parameter']]],
  [
    of('NodeHealthCheck', 'selector: "{{ s }}", min_healthy: 1, max_unhealthy: 1, remediation_template: "{{ t }}"'),
    [['exactly one of `min_healthy` and `max_unhealthy`']],
  ],
])('preflight refuses %s', async (args, expected) => {
  const { results, errors } = await preflight(args);
  expect(results).toEqual([]);
  expect(errors).toMatchObject(
    expected.map(([message, hint]) => ({ message: expect.stringContaining(message), ...(hint && { hint }) })),
  );
});

test.each([
  of('CronJob', 'schedule: "{{ s }}", job_template: "{{ t }}", suspend: "yes", starting_deadline_seconds: "5"'),
  of('DataVolume', 'source: {http: {url: "{{ u }}"}}, size: "{{ s }}", access_modes: ReadWriteOnce'),
  of('Migration', 'plan: {name: "{{ p }}"}, cutover: 2030-01-31T12:00:00+02:00'),
  '{kind: CronJob, name: "{{ n }}", namespace: "{{ n }}", params: "{{ p }}"}',
  '{kind: CronJob, name: a, namespace: b, state: absent}',
  '{kind: CronJob, name: a, namespace: b, state: "{{ s }}"}',
  of('GRPCRoute', 'anything: 1'),
  '{kind: CronJobs, api_version: example.com/v1, name: a}',
  '{kind: Subscription, api_version: messaging.knative.dev/v1, name: a, params: {subscriber: {}}}',
  of('Subscription', 'name: cache, channel: stable'),
  '{kind: "{{ k }}", params: {anything: 1}}',
])('preflight passes %s', async (args) => {
  expect((await preflight(args)).results).toHaveLength(2);
});

test('a finding points at its own line, and a template is judged at the task', async () => {
  const task = (value) =>
    `- k8s_resource:\n    kind: MachineConfigPool\n    name: a\n    params:\n      paused: true\n      max_unavailable: ${value}`;
  expect((await runTasks(task('half'))).errors).toMatchObject([{ origin: { line: 9 } }]);
  const { variables } = await runTasks(`${task(`"{{ 'half' }}"`)}\n  register: it\n  ignore_errors: true`);
  expect(variables.it.msg).toContain('`max_unavailable` must be a number or a percentage');
});
