// Times the sound resources while ten others never end, and probes the operator meanwhile.
//
//   KUBECONFIG=... node bench/operator/endless.mjs [RESOURCES] [CASE...]
import { fillNamespace, installCrd, operate, report } from './widgets.mjs';

const count = Number(process.argv[2] ?? 1000);
const ENDLESS = 10;
const CASES = {
  none: () => ({}),
  regex: (index) => ({ host: `${'a'.repeat(38)}${index}_` }),
  loops: () => ({ loops: 100_000 }),
  plugin: () => ({ spins: true }),
};

await installCrd();
for (const name of process.argv.length > 3 ? process.argv.slice(3) : [...Object.keys(CASES), 'none']) {
  // These names sort first, and so are reconciled first.
  const first = Array.from({ length: count }, (_, index) => `widget-${index}`)
    .sort()
    .slice(0, ENDLESS);
  const namespace = await fillNamespace(
    count,
    (widget) => first.includes(widget) && CASES[name](first.indexOf(widget)),
  );
  const election = ['--leader-elect', '--leader-election-id=bench', `--leader-election-namespace=${namespace}`];
  const args = ['--watches-file=endless/watches.yaml', '--graceful-shutdown-timeout=0s', ...election];
  const probes = [];
  let prober;
  const onEntry = (line) => {
    if (!line.includes('"probesPort"')) return;
    const url = `http://127.0.0.1:${JSON.parse(line).probesPort}/healthz`;
    prober = setInterval(() => probes.push(timeOf(url)), 100);
  };
  const { seconds, peak, answered } = await operate(namespace, count - ENDLESS, {
    args,
    onEntry,
    async onEnd() {
      clearInterval(prober);
      return { answered: await Promise.all(probes) };
    },
  });
  report(`${name}: ${seconds.toFixed(1)} s; peak ${peak} MB; slowest probe ${Math.max(...answered).toFixed(0)} ms`);
}

async function timeOf(url) {
  const start = performance.now();
  await (await fetch(url)).text();
  return performance.now() - start;
}
