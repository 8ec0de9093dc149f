// Reads the manifests of query.yml with each of the two YAML readers, every time in a new process.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const RUNS = 7;

const program = (read) => `
  import { literalValue } from '../src/data/node.ts';
  import { loadYamlDocuments, readYamlDocuments } from '../src/data/yaml/read.ts';
  const text = Array.from({ length: 2000 }, (_, n) => \`---
apiVersion: v1
kind: ConfigMap
metadata: {name: item-\${n}, namespace: bench, labels: {shard: s\${n % 10}}}
data: {payload: \${'x'.repeat(200)}}
\`).join('');
  const before = process.cpuUsage();
  const { length } = ${read};
  const { user, system } = process.cpuUsage(before);
  if (length !== 2000) throw new Error('documents are missing');
  console.log(JSON.stringify({ ms: (user + system) / 1000, mb: process.resourceUsage().maxRSS / 1024 }));`;

const READERS = {
  'js-yaml': 'loadYamlDocuments(text)',
  yaml: "readYamlDocuments({ name: 'manifests', text }).map(literalValue)",
};

for (const [name, read] of Object.entries(READERS)) {
  const stdin = { contents: program(read), resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const input = buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles[0].text;
  const runs = Array.from({ length: RUNS }, () => JSON.parse(execFileSync(process.execPath, ['-'], { input })));
  const median = (key) => Math.round(runs.map((run) => run[key]).sort((a, b) => a - b)[RUNS >> 1]);
  console.log(`${name}: ${median('ms')} ms of CPU time, ${median('mb')} MB at the peak`);
}
