// Says what went wrong, with which server, and what to do about it.
import { STATUS_CODES } from 'node:http';
import { messageOf, RunbookError, systemCodeOf } from '../../data/errors.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { NO_ANSWER } from '../../system/http.ts';
import { proxyAddress } from '../../system/proxy.ts';
import { ApiError } from '../api-error.ts';
import type { Settings } from '../config/settings.ts';

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^(ENOTFOUND|EAI_AGAIN)$/, "the name does not resolve: check the server's address, and any VPN that it needs"],
  [/^ECONNREFUSED$/, 'nothing listens there: check the address and that the cluster is running'],
  [/ALTNAME_INVALID/, "use a name that is in the server's certificate, or set `tls-server-name` in the kubeconfig"],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, "check the dates of the server's certificate, and this machine's clock"],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE/,
    "give the cluster's certificate authority, as `ca_cert` or in the kubeconfig",
  ],
  [/^EPROTO$|WRONG_VERSION_NUMBER/, 'the server may not speak TLS on that port'],
  [new RegExp(NO_ANSWER), 'RUNBOOK_REQUEST_TIMEOUT sets how many seconds to wait'],
];

export const IN_DOUBT = 'the server may or may not have carried out the request';

export function describeServer({ cluster, context, proxy }: Settings): string {
  const details = [context && `context \`${context}\``, proxy && `through ${proxyAddress(proxy.url)}`].filter(Boolean);
  return details.length === 0 ? cluster.server : `${cluster.server} (${details.join(', ')})`;
}

export function connectionError(error: unknown, where: string, hint?: string): RunbookError {
  const code = systemCodeOf(error) ?? '';
  // When each of a name's addresses has failed, Node gives a code and no message.
  const reason = messageOf(error).trim() || code;
  return new RunbookError('connection', `cannot reach ${where}: ${reason}`, {
    hint: hint ?? HINTS.find(([codes]) => codes.test(code))?.[1],
    cause: error,
  });
}

export function statusOf(text: string): JsonObject | undefined {
  try {
    const body: unknown = JSON.parse(text);
    return isJsonObject(body) && body.kind === 'Status' ? body : undefined;
  } catch {
    return undefined;
  }
}

/** The server's message for a 403 names the user, the verb and the resource. */
export function apiError(code: number, text: string, where: string, hint?: string): ApiError {
  const status = statusOf(text);
  const said = typeof status?.message === 'string' ? status.message : text.replace(/\s+/g, ' ').trim().slice(0, 300);
  const phrase = STATUS_CODES[code] ?? 'Unknown';
  const isAboutObject = status && said && code < 500 && ![401, 403, 429].includes(code);
  const message = isAboutObject
    ? said
    : `${where} answered ${code} ${phrase}${said && said !== phrase ? `: ${said}` : ''}`;
  return new ApiError(code, message, status, {
    hint: code === 401 ? 'the credentials are missing, wrong or expired' : hint,
  });
}

/** The texts of a `Warning` header, which Node joins with commas and reads as Latin-1. */
export const warningsOf = (header: string): string[] =>
  Array.from(header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g), ([, quoted = '']) =>
    Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString(),
  );
