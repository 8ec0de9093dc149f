// The way into a sandbox: its kubeconfig, and a probe that, unlike the client, never retries or backs off.
import { writeFileSync } from 'node:fs';
import { systemCodeOf } from '../data/errors.ts';
import { requestUrl } from '../system/http.ts';

export interface Admin {
  readonly server: string;
  readonly certificate: string;
  readonly token: string;
}

const NAME = 'runbook-sandbox';

/** The file stands alone, so it can be copied. */
export function writeKubeconfig(path: string, { server, certificate, token }: Admin): void {
  const authority = Buffer.from(certificate).toString('base64');
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': NAME,
    clusters: [{ name: NAME, cluster: { server, 'certificate-authority-data': authority } }],
    users: [{ name: NAME, user: { token } }],
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
  };
  writeFileSync(path, `${JSON.stringify(config, null, 2)}\n`, { mode: 0o600 });
}

/** The status of a GET, or the code of the error that prevented one. */
export async function probe({ server, certificate, token }: Admin, path: string): Promise<number | string | undefined> {
  const options = { ca: certificate, headers: { authorization: `Bearer ${token}` } };
  try {
    return (await requestUrl(new URL(server + path), options, { timeoutMs: 10_000 })).resume().statusCode;
  } catch (error) {
    return systemCodeOf(error);
  }
}
