// Python's `urllib.parse`, which, unlike `URL`, takes any text and changes none of it.
import { limitMatches } from '../text.ts';
import { textToBytes } from './bytes.ts';

interface UrlParts {
  readonly scheme: string;
  readonly netloc: string;
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
}

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;

export function splitUrl(url: string): UrlParts {
  const clean = url.replace(/^[\0- ]+|[\t\r\n]/g, '');
  const [, scheme = '', netloc = '', path = '', query = '', fragment = ''] = PARTS.exec(clean) ?? [];
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment };
}

export const quoteUrl = (text: string): string =>
  limitMatches(text, /[^\w.~-]/g).replace(/[^\w.~-]+/g, (run) =>
    textToBytes(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );

export const unquoteUrl = (text: string): string =>
  text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
