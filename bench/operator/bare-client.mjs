// The floor: the requests of one reconcile, from Node's own HTTP client. It watches nothing.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';

const { clusters, users } = parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const [{ cluster }] = clusters;
const [{ user }] = users;
const pem = (holder, key) =>
  holder[`${key}-data`] ? Buffer.from(holder[`${key}-data`], 'base64') : holder[key] && readFileSync(holder[key]);
const agent = new Agent({
  keepAlive: true,
  maxSockets: 8,
  ca: pem(cluster, 'certificate-authority'),
  cert: pem(user, 'client-certificate'),
  key: pem(user, 'client-key'),
});
const headers = { 'content-type': 'application/json', ...(user.token && { authorization: `Bearer ${user.token}` }) };

/** Undefined if a GET finds nothing. */
export async function call(method, path, body) {
  const response = await new Promise((resolve, reject) => {
    request(cluster.server + path, { method, agent, headers }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  const answer = await text(response);
  if (response.statusCode < 300) return JSON.parse(answer);
  if (response.statusCode === 404 && method === 'GET') return undefined;
  throw new Error(`${method} ${path}: ${answer}`);
}

export const widgetsIn = (namespace) => `/apis/bench.example.com/v1/namespaces/${namespace}/widgets`;

export async function reconcileBarely(namespace, name) {
  const path = `${widgetsIn(namespace)}/${name}`;
  const report = (widget, ...types) => {
    const conditions = types.map((type) => ({ type, status: 'True', lastTransitionTime: new Date().toISOString() }));
    const metadata = { ...widget.metadata, managedFields: undefined };
    return call('PUT', `${path}/status`, { ...widget, metadata, status: { conditions } });
  };
  const widget = await report(await call('GET', path), 'Running');
  const ownerReferences = [{ apiVersion: widget.apiVersion, kind: widget.kind, name, uid: widget.metadata.uid }];
  const contents = { configmaps: { data: { size: '1' } }, secrets: { data: { key: btoa(name) } }, serviceaccounts: {} };
  for (const [plural, content] of Object.entries(contents)) {
    const collection = `/api/v1/namespaces/${namespace}/${plural}`;
    if (await call('GET', `${collection}/${name}`)) continue;
    await call('POST', collection, { metadata: { name, ownerReferences }, ...content });
  }
  await call('GET', `/api/v1/namespaces/${namespace}/configmaps/${name}`);
  await report(widget, 'Running', 'Successful', 'Failure');
}
