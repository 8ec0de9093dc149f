// The Kubernetes and etcd projects' own builds, each checked against the checksum published with it.
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { messageOf, RunbookError, systemCodeOf } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { readResponse, requestUrl, trustedAuthorities } from '../system/http.ts';
import { proxyFromEnvironment } from '../system/proxy.ts';

const KUBERNETES = 'v1.34.3';
const ETCD = 'v3.6.5';
const SERVERS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const GO_ARCHITECTURES: Readonly<Record<string, string>> = {
  x64: 'amd64',
  arm64: 'arm64',
  ppc64: 'ppc64le',
  s390x: 's390x',
};
const MOST_REDIRECTS = 20;
const TIMEOUT_MS = 300_000;
const CONNECT_TIMEOUT_MS = 10_000;
const OTHER_ROUTES =
  'put micromamba on PATH, or set RUNBOOK_SANDBOX_BIN to a folder with etcd and the Kubernetes servers';

/** The URLs of two folders, and the name of etcd's archive without its ending. */
interface Release {
  readonly kubernetes: string;
  readonly etcd: string;
  readonly archive: string;
}

type Progress = (message: string) => void;

export function officialRelease({ platform, arch }: { platform: string; arch: string }): Release {
  const architecture = GO_ARCHITECTURES[arch];
  if (platform !== 'linux' || !architecture) {
    const message = `Kubernetes publishes no server binaries for ${platform} on ${arch}`;
    throw new RunbookError('sandbox', message, { hint: OTHER_ROUTES });
  }
  return {
    kubernetes: `https://dl.k8s.io/release/${KUBERNETES}/bin/linux/${architecture}`,
    etcd: `https://github.com/etcd-io/etcd/releases/download/${ETCD}`,
    archive: `etcd-${ETCD}-linux-${architecture}`,
  };
}

export async function download(
  { kubernetes, etcd, archive }: Release,
  into: string,
  progress: Progress,
  env: Environment,
): Promise<void> {
  progress('Downloading Kubernetes and etcd. This happens once.');
  const save = async (base: string, name: string, sums: string) => {
    const expected = checksumOf(name, String(await fetchFile(`${base}/${sums}`, env, readResponse)));
    if (!expected)
      throw new RunbookError('sandbox', `${base}/${sums} has no checksum for ${name}`, { hint: OTHER_ROUTES });
    const report = (done: string) => progress(`Downloading ${name}: ${done}`);
    const actual = await fetchFile(`${base}/${name}`, env, (response) => store(response, join(into, name), report));
    if (actual !== expected) {
      const message = `${base}/${name} has the SHA-256 checksum ${actual}, but ${expected} is published`;
      throw new RunbookError('sandbox', message, { hint: `try again, or ${OTHER_ROUTES}` });
    }
  };
  for (const name of SERVERS) await save(kubernetes, name, `${name}.sha256`);
  const file = join(into, `${archive}.tar.gz`);
  await save(etcd, `${archive}.tar.gz`, 'SHA256SUMS');
  await extract({ file, cwd: into, strip: 1, preserveOwner: false, strict: true }, [`${archive}/etcd`]);
  await rm(file);
}

/** Reads a bare checksum, or the line for `name` in the output of `sha256sum`. */
function checksumOf(name: string, text: string): string | undefined {
  const lines = text.matchAll(/^([\da-f]{64})(?: +\*?(\S+))?\s*$/gm);
  return [...lines].find(([, , file = name]) => file === name)?.[1];
}

async function fetchFile<T>(url: string, env: Environment, read: (response: IncomingMessage) => Promise<T>) {
  try {
    return await read(await followRedirects(new URL(url), env));
  } catch (cause) {
    const reason = messageOf(cause) || systemCodeOf(cause);
    throw new RunbookError('sandbox', `cannot download ${url}: ${reason}`, { cause, hint: OTHER_ROUTES });
  }
}

async function followRedirects(url: URL, env: Environment, left = MOST_REDIRECTS): Promise<IncomingMessage> {
  const headers = { 'user-agent': 'runbook' };
  const options = { proxy: proxyFromEnvironment(url, env), headers, ca: trustedAuthorities(env) };
  const response = await requestUrl(url, options, { timeoutMs: TIMEOUT_MS, connectTimeoutMs: CONNECT_TIMEOUT_MS });
  const { statusCode = 0 } = response;
  const { location } = response.headers;
  if (statusCode === 200) return response;
  response.destroy();
  const isRedirect = statusCode >= 300 && statusCode < 400;
  if (!isRedirect || !location || left === 0) throw new Error(`the server answered ${statusCode}`);
  return followRedirects(new URL(location, url), env, left - 1);
}

/** Writes the body to an executable file, and gives its checksum. */
async function store(response: IncomingMessage, path: string, report: Progress): Promise<string> {
  const hash = createHash('sha256');
  const megabytes = (bytes: number) => Math.round(bytes / 2 ** 20);
  const size = Number(response.headers['content-length']);
  async function* chunks() {
    let [received, reportedAt] = [0, Number.NEGATIVE_INFINITY];
    for await (const chunk of response) {
      hash.update(chunk);
      received += chunk.length;
      if (performance.now() - reportedAt > 3000) {
        reportedAt = performance.now();
        report(`${megabytes(received)}${size ? ` of ${megabytes(size)}` : ''} MB`);
      }
      yield chunk;
    }
  }
  await pipeline(chunks, createWriteStream(path, { mode: 0o755 }));
  return hash.digest('hex');
}
