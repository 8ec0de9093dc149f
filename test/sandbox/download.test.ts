import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import { download, officialRelease } from '../../src/sandbox/download.ts';
import { BINARIES, useFolder } from './owner.ts';

const folder = useFolder();
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
let files, server, release, into;

beforeEach(async () => {
  into = join(folder.path, 'bin');
  for (const name of ['bin', 'etcd-v3']) mkdirSync(join(folder.path, name));
  for (const name of ['etcd', 'etcdctl']) writeFileSync(join(folder.path, 'etcd-v3', name), name, { mode: 0o755 });
  const archive = await create({ gzip: true, cwd: folder.path }, ['etcd-v3']).concat();
  files = {
    '/etcd/etcd-v3.tar.gz': archive,
    '/etcd/SHA256SUMS': `${sha256('other')}  etcd-v3.zip\n${sha256(archive)}  etcd-v3.tar.gz\n`,
  };
  for (const name of BINARIES) Object.assign(files, { [`/k8s/${name}`]: name, [`/k8s/${name}.sha256`]: sha256(name) });
  server = createServer(({ url }, response) => {
    if (url.startsWith('/moved/')) response.writeHead(302, { location: url.slice('/moved'.length) }).end();
    else if (files[url] === 'circle') response.writeHead(302, { location: url }).end();
    else if (files[url] === 'cut')
      response.writeHead(200, { 'content-length': 9 }).write('a', () => response.destroy());
    else response.writeHead(url in files ? 200 : 404).end(files[url]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const base = `http://127.0.0.1:${server.address().port}`;
  release = { kubernetes: `${base}/k8s`, etcd: `${base}/etcd`, archive: 'etcd-v3' };
});

afterEach(() => server.close().closeAllConnections());

test('downloads the four programs, and says so', async () => {
  const messages = [];
  await download(release, into, (message) => messages.push(message), {});
  expect(folder.entries('bin').sort()).toEqual(BINARIES);
  for (const name of BINARIES) {
    expect(readFileSync(join(into, name), 'utf8')).toBe(name);
    expect(statSync(join(into, name)).mode & 0o100).toBe(0o100);
    expect(messages).toContainEqual(expect.stringContaining(`Downloading ${name}`));
  }
});

test.each([
  ['a changed server', '/k8s/kube-scheduler', 'changed', /kube-scheduler has the SHA-256 checksum/],
  ['a changed archive', '/etcd/etcd-v3.tar.gz', 'changed', /tar\.gz has the SHA-256 checksum/],
  ['a page in place of a checksum', '/k8s/kube-apiserver.sha256', '<html>', /has no checksum for kube-apiserver/],
  ["another file's checksum", '/etcd/SHA256SUMS', `${sha256('')}  other\n`, /has no checksum for etcd-v3/],
  ['a download that breaks off', '/k8s/kube-apiserver', 'cut', /cannot download .*kube-apiserver: /],
  ['a circle of redirects', '/k8s/kube-apiserver', 'circle', /kube-apiserver: the server answered 302/],
  ['a missing file', '/k8s/kube-apiserver', undefined, /kube-apiserver: the server answered 404/],
])('refuses %s', async (_name, url, content, message) => {
  if (content) files[url] = content;
  else delete files[url];
  const error = { code: 'sandbox', message: expect.stringMatching(message) };
  await expect(download(release, into, () => {}, {})).rejects.toMatchObject(error);
});

describe('behind a proxy', () => {
  let proxy, address, seen;
  beforeEach(async () => {
    seen = [];
    proxy = createServer(({ url }, response) => {
      seen.push(url);
      get(url, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    });
    proxy.on('connect', ({ url }, socket) => seen.push(url) && socket.end('HTTP/1.1 403 Not Today\r\n\r\n'));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    address = `http://127.0.0.1:${proxy.address().port}`;
  });
  afterEach(() => proxy.close().closeAllConnections());

  test('every request goes through it, after a redirect too', async () => {
    const etcd = release.etcd.replace('/etcd', '/moved/etcd');
    await download({ ...release, etcd }, into, () => {}, { HTTP_PROXY: address });
    expect(folder.entries('bin').sort()).toEqual(BINARIES);
    expect(seen).toHaveLength(10);
    expect(seen.slice(-2)).toEqual([`${etcd}/etcd-v3.tar.gz`, `${release.etcd}/etcd-v3.tar.gz`]);
  });

  test('an https download asks it for a tunnel, and reports its refusal', async () => {
    const kubernetes = release.kubernetes.replace('http:', 'https:');
    const downloading = download({ ...release, kubernetes }, into, () => {}, { https_proxy: address });
    await expect(downloading).rejects.toThrow(/cannot download .*: the proxy answered 403 Not Today/);
    expect(seen).toEqual([new URL(kubernetes).host]);
  });

  test('NO_PROXY goes round it', async () => {
    await download(release, into, () => {}, { HTTP_PROXY: address, NO_PROXY: '127.0.0.1' });
    expect([folder.entries('bin').sort(), seen]).toEqual([BINARIES, []]);
  });
});

test('says what to do where no official servers exist', () => {
  expect(officialRelease({ platform: 'linux', arch: 'x64' }).archive).toMatch(/-linux-amd64$/);
  expect(() => officialRelease({ platform: 'darwin', arch: 'arm64' })).toThrow(
    expect.objectContaining({
      message: expect.stringContaining('darwin'),
      hint: expect.stringContaining('micromamba'),
    }),
  );
});
