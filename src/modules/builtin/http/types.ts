import type { Dict } from '../../../data/value.ts';
import type { Chunks, Content } from '../files/content.ts';

/** Named as a task's options are. */
export interface HttpSettings {
  readonly timeout: number;
  readonly validate_certs: boolean;
  readonly use_proxy: boolean;
  readonly use_netrc: boolean;
  readonly decompress: boolean;
  readonly http_agent: string;
  readonly headers?: Dict | undefined;
  readonly force?: boolean;
  readonly force_basic_auth?: boolean;
  readonly url_username?: string | undefined;
  readonly url_password?: string | undefined;
  readonly ca_path?: string | undefined;
  readonly client_cert?: string | undefined;
  readonly client_key?: string | undefined;
  readonly ciphers?: readonly string[] | undefined;
  readonly unix_socket?: string | undefined;
  /** The default is `urllib2`. */
  readonly follow_redirects?: string;
  readonly unredirected_headers?: readonly string[];
}

export interface Body {
  readonly content: Content;
  /** A `Content-Type` among the task's headers beats it. */
  readonly type: string;
}

export interface HttpRequest {
  readonly url: string;
  readonly method?: string;
  readonly body?: Body | undefined;
  /** Unless `force` is set, the server may answer 304 if nothing has changed since. */
  readonly knownSince?: Date | undefined;
}

export interface HttpResponse {
  /** Where the redirects ended. */
  readonly url: string;
  /** -1 if there was no answer, and null for a file. */
  readonly status: number | null;
  readonly ok: boolean;
  /** Whole seconds until the headers came. */
  readonly elapsed: number;
  readonly msg: string;
  /** Names are in lower case, and repeated values are joined. */
  readonly headers: ReadonlyMap<string, string>;
  readonly cookies: ReadonlyMap<string, string>;
  readonly body: Chunks;
}

/** One request of those that redirects and challenges lead to. */
export interface Hop {
  readonly url: URL;
  readonly method: string;
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly body: Body | undefined;
  /** Whether it goes to the origin that the task named, and so may carry credentials. */
  readonly trusted: boolean;
}
