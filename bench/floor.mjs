// The floor for loop.yml: the same reads and writes, in order, from a bare Node client on one connection.
//   node floor.mjs NAMESPACE [COUNT], with the KUBECONFIG that harness/cluster.mjs writes
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const [namespace, count = 200] = process.argv.slice(2);
const config = readFileSync(process.env.KUBECONFIG, 'utf8');
const setting = (key) => config.match(new RegExp(`${key}: "(.*?)"`))[1];
const agent = new Agent({ keepAlive: true, ca: readFileSync(setting('certificate-authority')) });
const headers = { authorization: `Bearer ${setting('token')}`, 'content-type': 'application/json' };
const server = setting('server');

const call = (method, path, body) =>
  new Promise((resolve, reject) => {
    request(server + path, { method, agent, headers }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode)),
    )
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });

async function ensure(collection, object) {
  if ((await call('GET', `${collection}/${object.metadata.name}`)) === 200) return;
  const status = await call('POST', collection, object);
  if (status !== 201) throw new Error(`creating ${object.metadata.name}: HTTP ${status}`);
}

await ensure('/api/v1/namespaces', { metadata: { name: namespace } });
for (let n = 0; n < count; n += 1) {
  await ensure(`/api/v1/namespaces/${namespace}/configmaps`, {
    metadata: { name: `item-${n}` },
    data: { index: `n${n}` },
  });
}
