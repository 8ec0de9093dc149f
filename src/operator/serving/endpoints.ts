// The health probes and `/metrics`.
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { isFile, readBytes } from '../../data/files.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import type { KubeClient } from '../../kube/types.ts';
import { valueAt } from '../../resources/status.ts';
import { selfSignedCertificate } from '../../system/certificate.ts';
import { type BindAddress, listen, type OpenServer } from '../../system/listen.ts';
import { errorFields, type Log } from '../log.ts';

export interface MetricsEndpoint extends BindAddress {
  readonly secure: boolean;
  /** Callers need a token with the right to `get` the URL `/metrics`. */
  readonly requireRbac: boolean;
  readonly http2: boolean;
  /** `tls.crt` and `tls.key` here take the place of a self-signed certificate. */
  readonly certificateFolder: string;
}

/** What HTTP/1 and HTTP/2 have in common. */
interface Request {
  readonly url?: string | undefined;
  readonly headers: IncomingHttpHeaders;
}

interface Response {
  writeHead(code: number, headers: Record<string, string>): { end(body: string): unknown };
}

const PLAIN_TEXT = 'text/plain; version=0.0.4; charset=utf-8';

const pathOf = ({ url = '' }: Request): string => url.replace(/\/?(\?.*)?$/, '');

function answer(response: Response, code: number, body: string): void {
  response.writeHead(code, { 'content-type': PLAIN_TEXT }).end(body);
}

/** Each probe, and each of the checks that ansible-operator has in it. */
const LIVENESS = ['/healthz', '/healthz/healthz', '/healthz/ping'];
const READINESS = ['/readyz', '/readyz/readyz'];

export function serveProbes(address: BindAddress, whyNotReady: () => string | undefined): Promise<OpenServer> {
  const server = createServer((request, response) => {
    const path = pathOf(request);
    const obstacle = READINESS.includes(path) && whyNotReady();
    if (obstacle) answer(response, 503, `${obstacle}\n`);
    else if (LIVENESS.includes(path) || READINESS.includes(path)) answer(response, 200, 'ok');
    else answer(response, 404, 'not found\n');
  });
  return listen(server, address);
}

export function serveMetrics(endpoint: MetricsEndpoint, scrape: () => Promise<string>, client: KubeClient, log: Log) {
  const handle = async (request: Request, response: Response): Promise<void> => {
    try {
      if (pathOf(request) !== '/metrics') return answer(response, 404, 'not found\n');
      const refusal = endpoint.requireRbac ? await refusalOf(request, client) : undefined;
      if (refusal) answer(response, refusal, refusal === 401 ? 'Unauthorized\n' : 'Forbidden\n');
      else answer(response, 200, await scrape());
    } catch (error) {
      log.write('error', 'cannot serve metrics', errorFields(error));
      answer(response, 500, 'see the log of the operator\n');
    }
  };
  if (!endpoint.secure) return listen(createServer(handle), endpoint);
  const tls = certificateIn(endpoint.certificateFolder) ?? selfSignedCertificate();
  const server = endpoint.http2
    ? createSecureServer({ ...tls, allowHTTP1: true }, handle)
    : createTlsServer(tls, handle);
  return listen(server, endpoint);
}

function certificateIn(folder: string): { key: Buffer; cert: Buffer } | undefined {
  const [key, cert] = [join(folder, 'tls.key'), join(folder, 'tls.crt')];
  return isFile(key) && isFile(cert) ? { key: readBytes(key), cert: readBytes(cert) } : undefined;
}

async function refusalOf({ headers }: Request, client: KubeClient): Promise<401 | 403 | undefined> {
  const review = (group: string, kind: string, spec: JsonObject) => {
    const apiVersion = `${group}.k8s.io/v1`;
    const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
    return client.request({ method: 'POST', path, body: { apiVersion, kind, spec } });
  };
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const identity = token && (await review('authentication', 'TokenReview', { token }));
  const caller = valueAt(identity, 'status.user');
  if (valueAt(identity, 'status.authenticated') !== true || !isJsonObject(caller)) return 401;
  const { username: user, uid, groups, extra } = caller;
  const question = { user, uid, groups, extra, nonResourceAttributes: { path: '/metrics', verb: 'get' } };
  const access = await review('authorization', 'SubjectAccessReview', question);
  return valueAt(access, 'status.allowed') === true ? undefined : 403;
}
