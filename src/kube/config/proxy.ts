// Which proxy reaches a server, by kubectl's rules.
import { BlockList, isIP } from 'node:net';
import { RunbookError } from '../../data/errors.ts';
import type { CredentialOptions, ProxyHeaders, Variables } from './options.ts';

export interface ProxySettings {
  readonly url: string;
  readonly headers: ProxyHeaders;
}

/** An IPv6 address loses its brackets. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

export const isLoopback = (url: URL): boolean => /^(localhost|::1|127(\.\d+){3})$/.test(hostOf(url));

function isInRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(network);
  if (!version || version !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128)) {
    return false;
  }
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const addresses = new BlockList();
  addresses.addSubnet(network, Number(bits), family);
  return addresses.check(host, family);
}

function isExempt(server: URL, noProxy: string): boolean {
  const host = hostOf(server);
  const serverPort = server.port || (server.protocol === 'https:' ? '443' : '80');
  return noProxy
    .toLowerCase()
    .split(/[,\s]+/)
    .some((entry) => {
      if (entry === '*' || entry === host) return true;
      if (entry.includes('/')) return isInRange(host, entry);
      const [, name, port = serverPort] = /^\*?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
      if (!name || port !== serverPort) return false;
      return name === server.hostname || (!isIP(host) && host.endsWith(name.startsWith('.') ? name : `.${name}`));
    });
}

function proxyFromVariables(server: URL, { httpsProxy, httpProxy, noProxy = '' }: Variables): string | undefined {
  if (isLoopback(server) || isExempt(server, noProxy)) return undefined;
  return server.protocol === 'https:' ? httpsProxy : httpProxy;
}

/** The task's `proxy`, then the kubeconfig's `proxy-url`, then the environment's. */
export function chooseProxy(
  server: URL,
  options: CredentialOptions,
  proxyUrl: string | undefined,
  variables: Variables,
): ProxySettings | undefined {
  const chosen = options.proxy ?? proxyUrl ?? proxyFromVariables(server, variables);
  if (!chosen || isExempt(server, options.no_proxy ?? '')) return undefined;
  const url = chosen.includes('://') ? chosen : `http://${chosen}`;
  if (!URL.canParse(url) || !/^(https?|socks[45]?[ah]?):/i.test(url)) {
    // The text is left out because it may hold a password.
    throw new RunbookError('credentials', `the proxy for ${server.origin} is not an http, https or socks5 URL`);
  }
  return { url, headers: options.proxy_headers ?? {} };
}

/** A proxy's address, safe to show. */
export function proxyAddress(proxy: ProxySettings): string {
  const { protocol, host } = new URL(proxy.url);
  return `${protocol}//${host}`;
}
