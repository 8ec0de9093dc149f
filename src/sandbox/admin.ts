// Asks a sandbox's API server whether it is up. Unlike the client, it never retries or backs off.
import { systemCodeOf } from '../data/errors.ts';
import { requestUrl } from '../system/http.ts';

export interface Admin {
  readonly server: string;
  readonly certificate: string;
  readonly token: string;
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
