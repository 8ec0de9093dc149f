// Filters for HTML and URLs.
import { isIP } from 'node:net';
import { toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { type Dict, isDict, isList } from '../../data/value.ts';
import type { Filter, Templar } from '../api.ts';
import { Undefined } from '../markers.ts';
import { asDict, asText, type Bound, param } from '../python/arguments.ts';
import { iterate } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { quoteUrl, splitUrl, unquoteUrl } from '../python/url.ts';
import { replaceEach } from '../text.ts';
import { asIs, define, type FilterTable } from './define.ts';

const ESCAPES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
};
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\xa0' }));

const escapeHtml = (text: string): string => replaceEach(text, /[&<>"']/g, (each) => ESCAPES[each] ?? each);

function unescapeHtml(text: string): string {
  return text.replace(/&(?:#(\d+|x[\da-f]+)|(\w+));/gi, (whole, number: string | undefined, name: string) => {
    if (number === undefined) return ENTITIES.get(name) ?? whole;
    const code = Number(`0${number}`);
    return String.fromCodePoint(code > 0 && code <= 0x10ffff ? code : 0xfffd);
  });
}

/** What is never closed stays. It is matched to the end of the text, so that no later `<` is tried again. */
function stripTags(html: string): string {
  const uncommented = replaceEach(html, /<!--.*?(?:-->|$)/gs, (found) => (found.slice(4).endsWith('-->') ? '' : found));
  const text = replaceEach(uncommented, /<[^>]*>?/g, (found) => (found.endsWith('>') ? '' : found));
  return unescapeHtml(text.replace(/\s{2,}|[^\S ]/g, ' ').trim());
}

const LINK = {
  trim_url_limit: param.optional(param.integer()),
  nofollow: param.flag(false),
  target: param.optional(param.text()),
  rel: param.optional(param.text()),
  extra_schemes: param.optional(param.list()),
};

const EMAIL = /^(?:mailto:)?((?!www\.)[^:@][^:]*@\w[\w.-]*\.\w+)$/;
const WEB_ADDRESS = /^(https?:\/\/)?(\[[^\]]+\]|[\p{L}\p{N}_%.-]+)(?::\d{1,5})?(?:[/?#].*)?$/iu;

function isWebAddress(text: string): boolean {
  const [, scheme, host = ''] = WEB_ADDRESS.exec(text) ?? [];
  if (scheme && isIP(host.replace(/[[\]]/g, ''))) return true;
  if (scheme || /^www\./i.test(host)) return /(^|\.)([a-z]{2,63}|xn--[\w%]+)$/i.test(host);
  return /^([^.]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)$/i.test(host);
}

function link(
  text: string,
  { trim_url_limit: limit, nofollow, target, rel = '', extra_schemes = [] }: Bound<typeof LINK>,
) {
  const relations = new Set([...(rel.match(/\S+/g) ?? []), 'noopener', ...(nofollow ? ['nofollow'] : [])]);
  const extras = ` rel="${escapeHtml([...relations].sort().join(' '))}"${target ? ` target="${escapeHtml(target)}"` : ''}`;
  if (isWebAddress(text)) {
    const label = limit !== undefined && text.length > limit ? `${text.slice(0, limit)}...` : text;
    return `<a href="${/^https?:\/\//.test(text) ? '' : 'https://'}${text}"${extras}>${label}</a>`;
  }
  const address = EMAIL.exec(text)?.[1];
  if (address) return `<a href="mailto:${address}">${address}</a>`;
  const hasExtraScheme = extra_schemes.some((scheme) => text !== scheme && text.startsWith(str(scheme)));
  return hasExtraScheme ? `<a href="${text}"${extras}>${text}</a>` : text;
}

/** Punctuation around a word is not part of its address, unless it closes a bracket that the address opened. */
function linkWord(word: string, options: Bound<typeof LINK>): string {
  const before = /^(?:\(|&lt;)*/.exec(word)?.[0] ?? '';
  const after = /$(?<=((?:[).,]|&gt;)*))/.exec(word)?.[1] ?? '';
  const core = word.slice(before.length, word.length - after.length);
  const unclosed = core.split('(').length - core.split(')').length;
  const closers = unclosed > 0 ? (new RegExp(`^(?:[^)]*\\)){1,${unclosed}}`).exec(after)?.[0] ?? '') : '';
  return before + link(core + closers, options) + after.slice(closers.length);
}

// Jinja marks escaped text with a subclass of `str`. Ours stays a plain string that every operator and module takes,
// so the mark is kept beside it, and lasts until the next filter or test that asks for it.
const latestEscaped = new WeakMap<Templar, string>();

export function wasJustEscaped(value: Value, templar: Templar): boolean {
  const latest = latestEscaped.get(templar);
  latestEscaped.delete(templar);
  return value === latest;
}

const escaper = ({ force }: { force: boolean }): Filter =>
  define(str, {}, (text, _, { templar }) => {
    const escaped = !force && wasJustEscaped(text, templar) ? text : escapeHtml(text);
    latestEscaped.set(templar, escaped);
    return escaped;
  });

const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(?:\[([^\]]*)\]|([^:]*))(?::(.*))?/s;

function componentsOf(url: string): Dict {
  const { scheme, netloc, path, query, fragment } = splitUrl(url);
  const [, username = null, password = null, address, host = address, port] = AUTHORITY.exec(netloc) ?? [];
  if (port && !(/^\d+$/.test(port) && Number(port) <= 65535)) refuse(`'${port}' is not a port`);
  const hostname = host?.toLowerCase() || null;
  return toValue({
    fragment,
    hostname,
    netloc,
    password,
    path,
    port: port ? Number(port) : null,
    query,
    scheme,
    username,
  });
}

function queryField(pair: Value): string {
  const parts = iterate(pair).map((part) => quoteUrl(str(part)).replaceAll('%20', '+'));
  return parts.length === 2 ? parts.join('=') : refuse('each item must be a key and a value');
}

export const WEB_FILTERS: FilterTable = {
  escape: escaper({ force: false }),
  e: escaper({ force: false }),
  forceescape: escaper({ force: true }),
  safe: define(str, {}, (text) => text),
  striptags: define(str, {}, stripTags),
  urlize: define(str, LINK, (text, options) =>
    replaceEach(escapeHtml(text), /\S+/g, (word) => linkWord(word, options)),
  ),
  xmlattr: define(asDict, { autospace: param.flag(true) }, (attributes, { autospace }) => {
    const given = [...attributes].filter(([, value]) => value !== null && !(value instanceof Undefined));
    const text = given.map(([name, value]) => {
      if (/[\s/>=]/.test(str(name))) refuse(`'${name}' cannot be the name of an attribute`);
      return ` ${escapeHtml(str(name))}="${escapeHtml(str(value))}"`;
    });
    return text.join('').slice(autospace ? 0 : 1);
  }),

  urlsplit: define(asText, { query: param.text('') }, (url, { query }) => {
    const components = componentsOf(url);
    if (query === '') return components;
    return components.has(query) ? (components.get(query) ?? null) : refuse(`a URL has no component '${query}'`);
  }),
  urlencode: define(asIs, {}, (value) =>
    isDict(value) || isList(value)
      ? Array.from<Value, string>(value, queryField).join('&')
      : quoteUrl(str(value)).replaceAll('%2F', '/'),
  ),
  urldecode: define(asText, {}, (text) => unquoteUrl(text.replaceAll('+', ' '))),
};
