import { toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import { asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import { quoteUrl, splitUrl, unquoteUrl } from '../python/url.ts';
import { asIs, define, type FilterTable } from './define.ts';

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

export const URL_FILTERS: FilterTable = {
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
