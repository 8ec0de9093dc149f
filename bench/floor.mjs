// The floor for loop.yml: the same reads and writes, in order, from a bare Node client on one connection.
// With WIDTH, the floor for overlapping writes: one list, then that many creations at a time, in a new namespace.
//   node floor.mjs NAMESPACE [COUNT] [WIDTH], with the KUBECONFIG that harness/cluster.mjs writes
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const [namespace, count = 200, width] = process.argv.slice(2);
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

async function create(collection, object) {
  const status = await call('POST', collection, object);
  if (status !== 201) throw new Error(`creating ${object.metadata.name}: HTTP ${status}`);
}

async function ensure(collection, object) {
  if ((await call('GET', `${collection}/${object.metadata.name}`)) !== 200) await create(collection, object);
}

await ensure('/api/v1/namespaces', { metadata: { name: namespace } });
const collection = `/api/v1/namespaces/${namespace}/configmaps`;
const objects = Array.from({ length: count }, (_, n) => ({
  metadata: { name: `item-${n}` },
  data: { index: `n${n}` },
}));
if (width) {
  await call('GET', collection);
  const createTheRest = async () => {
    while (objects.length > 0) await create(collection, objects.shift());
  };
  await Promise.all(Array.from({ length: width }, createTheRest));
} else {
  for (const object of objects) await ensure(collection, object);
}
