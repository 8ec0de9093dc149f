// Times the operator against a bare client, then follows its memory. It needs Linux, a build and a throwaway cluster.
//
//   KUBECONFIG=... node bench/operator/run.mjs [RESOURCES] [RECONCILES] [CLI]
import { call, reconcileBarely, widgetsIn } from './bare-client.mjs';
import { fillNamespace, forEachName, installCrd, operate, report } from './widgets.mjs';

const count = Number(process.argv[2] ?? 1000);
const total = Number(process.argv[3] ?? 10_000);
const cli = process.argv[4];

/** It runs before the operator and after it, to show how steady the machine was. */
async function timeBareClient(namespace) {
  const start = performance.now();
  await forEachName(count, (name) => reconcileBarely(namespace, name));
  report(`bare client: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}

await installCrd();
const [before, namespace, after] = [await fillNamespace(count), await fillNamespace(count), await fillNamespace(count)];
await timeBareClient(before);

const { seconds, peak } = await operate(namespace, count, { cli, args: ['--reconcile-period=0s'] });
const isSuccessful = ({ status }) =>
  status.conditions.some((each) => each.type === 'Successful' && each.status === 'True');
const successful = (await call('GET', widgetsIn(namespace))).items.filter(isSuccessful).length;
report(`operator: ${seconds.toFixed(1)} s; ${successful} Successful; peak ${peak} MB`);
await timeBareClient(after);

if (total > 0) {
  const samples = [];
  const soak = await operate(namespace, total, {
    cli,
    args: ['--reconcile-period=1ms'],
    onThousand: (size) => samples.push(size),
  });
  report(
    `${total} reconciles: ${soak.seconds.toFixed(0)} s; MB after each thousand: ${samples.join(' ')}; peak ${soak.peak}`,
  );
}
