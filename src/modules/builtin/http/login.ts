// Where a user name and a password come from, and the headers that carry them.
import { createHash, randomBytes } from 'node:crypto';
import { expandPath, isFile, readBytes } from '../../../data/files.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { unquoteUrl } from '../../../template/python/url.ts';
import { locate } from '../../local.ts';
import type { Hop, HttpSettings } from './types.ts';

export interface Login {
  readonly user: string;
  readonly password: string;
  /** Whether it is sent without being asked for. */
  readonly eager: boolean;
}

export function loginFor(url: URL, settings: HttpSettings, context: TaskContext): Login | undefined {
  const eager = settings.force_basic_auth ?? false;
  if (settings.url_username) return { user: settings.url_username, password: settings.url_password ?? '', eager };
  if (url.username) return { user: unquoteUrl(url.username), password: unquoteUrl(url.password), eager };
  const path = locate(context.environment.NETRC ?? expandPath('~/.netrc', context.environment), context);
  return settings.use_netrc && isFile(path)
    ? netrcLogin(new TextDecoder().decode(readBytes(path)), url.hostname)
    : undefined;
}

function netrcLogin(text: string, host: string): Login | undefined {
  const words = Array.from(text.replace(/^\s*#.*/gm, '').matchAll(/"((?:\\.|[^"\\])*)"|\S+/g), ([word, quoted]) =>
    quoted === undefined ? word : quoted.replace(/\\(.)/g, '$1'),
  );
  const machines = new Map<string | undefined, Map<string, string>>();
  let fields = new Map<string, string>();
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === 'machine' || word === 'default') {
      fields = new Map();
      machines.set(word === 'machine' ? words.shift() : undefined, fields);
    } else if (word === 'login' || word === 'user' || word === 'password') {
      fields.set(word === 'password' ? word : 'login', words.shift() ?? '');
    }
  }
  const found = machines.get(host) ?? machines.get(undefined);
  const [user, password] = [found?.get('login'), found?.get('password')];
  return user && password ? { user, password, eager: true } : undefined;
}

export const basicAuthorization = ({ user, password }: Login): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

/** The answer to a `WWW-Authenticate` header; undefined if it offers nothing that we know. */
export function answerChallenge(challenge: string, login: Login, hop: Hop): string | undefined {
  if (/(?:^|,)\s*basic\b/i.test(challenge)) return basicAuthorization(login);
  return /^\s*digest\b/i.test(challenge) ? digestAuthorization(challenge, login, hop) : undefined;
}

/** RFC 7616. */
function digestAuthorization(challenge: string, { user, password }: Login, { url, method }: Hop): string | undefined {
  const field = (name: string) =>
    new RegExp(`\\b${name}=(?:"([^"]*)"|([^\\s,]*))`, 'i').exec(challenge)?.slice(1).join('');
  const [realm, nonce, algorithm = 'MD5'] = [field('realm'), field('nonce'), field('algorithm')];
  if (!/^(MD5|SHA-256)$/i.test(algorithm)) return undefined;
  const hash = (...parts: unknown[]) => createHash(algorithm.replace('-', '')).update(parts.join(':')).digest('hex');
  const uri = url.pathname + url.search;
  const cnonce = field('qop') && randomBytes(8).toString('hex');
  const counted = cnonce ? ['00000001', cnonce, 'auth'] : [];
  const response = hash(hash(user, realm, password), nonce, ...counted, hash(method, uri));
  const quoted = Object.entries({ username: user, realm, nonce, uri, response, opaque: field('opaque'), cnonce })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `Digest ${[...quoted, `algorithm=${algorithm}`, ...(cnonce ? ['qop=auth', 'nc=00000001'] : [])].join(', ')}`;
}
