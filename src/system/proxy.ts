// Which proxy leads to a server, and the agent that connects through it.
import { type AgentOptions, Agent as HttpAgent, type OutgoingHttpHeaders } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { BlockList, isIP } from 'node:net';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';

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

/** Whether a `no_proxy` list names the server. */
export function isExempt(server: URL, noProxy = ''): boolean {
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

/** The agents decode a proxy's user and password, and throw if a `%` in them starts no escape. */
function isProxyUrl(url: string): boolean {
  try {
    const { protocol, username, password } = new URL(url);
    decodeURIComponent(`${username}:${password}`);
    return /^(https?|socks(4a?|5h?)?):$/.test(protocol);
  } catch {
    return false;
  }
}

/** The URL of the proxy at `address`, unless there is none or the server is exempt. */
export function proxyFor(server: URL, address: string | undefined, noProxy: string | undefined): string | undefined {
  if (!address || isExempt(server, noProxy)) return undefined;
  const url = address.includes('://') ? address : `http://${address}`;
  if (isProxyUrl(url)) return url;
  // The text is left out because it may hold a password.
  throw new RunbookError('credentials', `the proxy for ${server.origin} is not an http, https or socks5 URL`);
}

/** By Ansible's rules. Unlike kubectl, it prefers the lower-case names, and makes no exception for loopback. */
export function proxyFromEnvironment(server: URL, env: Environment): string | undefined {
  const variable = (name: string) => env[name] ?? env[name.toUpperCase()];
  return proxyFor(server, variable(`${server.protocol.slice(0, -1)}_proxy`), variable('no_proxy'));
}

/** A proxy's address, safe to show. */
export function proxyAddress(proxy: string): string {
  const { protocol, host } = new URL(proxy);
  return `${protocol}//${host}`;
}

export async function createAgent(
  server: URL,
  proxy: string | undefined,
  options: AgentOptions = {},
  proxyHeaders: OutgoingHttpHeaders = {},
): Promise<HttpAgent> {
  const isSecure = server.protocol === 'https:';
  if (!proxy) return isSecure ? new HttpsAgent(options) : new HttpAgent(options);
  const { HttpProxyAgent, HttpsProxyAgent, SocksProxyAgent } = await import('./proxy-agents.ts');
  // As with kubectl, a SOCKS proxy resolves the server's name.
  if (/^socks/i.test(proxy)) return new SocksProxyAgent(proxy.replace(/^socks5:/i, 'socks5h:'), options);
  const withHeaders = { ...options, headers: proxyHeaders };
  return isSecure ? new HttpsProxyAgent(proxy, withHeaders) : new HttpProxyAgent(proxy, withHeaders);
}
