// Packages that are loaded on demand can work from the source and not from the bundle, so this goes through the command.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

test("the built command reaches a cluster through the kubeconfig's proxy", async () => {
  const asked = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(403).end();
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const cwd = scratchFolder({
    'play.yml': '- {hosts: localhost, tasks: [{k8s_info: {kind: Pod}}]}',
    config: JSON.stringify({
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c' } }],
      clusters: [{ name: 'c', cluster: { server: address, 'proxy-url': address } }],
    }),
  });
  await runbook(['play', 'play.yml', '--kubeconfig', 'config'], { cwd });
  proxy.close();
  // Only a request that is sent to a proxy carries the whole URL.
  expect(asked[0]).toMatch(`${address}/api`);
});
