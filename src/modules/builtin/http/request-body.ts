// The `body`, `body_format` and `src` options of `uri`.
import { basename, extname } from 'node:path';
import { readBytes } from '../../../data/files.ts';
import { dumpJson } from '../../../data/json.ts';
import { str, typeName } from '../../../data/python.ts';
import { isDict, isList, type Value } from '../../../data/value.ts';
import { ModuleFailure, type TaskContext } from '../../../engine/module.ts';
import { textToBytes } from '../../../template/python/bytes.ts';
import { quoteUrl } from '../../../template/python/url.ts';
import type { Args } from '../../generated/uri.ts';
import { locate, requireFile, statOf } from '../files/paths.ts';
import { randomName } from '../files/temporary.ts';
import type { Body } from './types.ts';

const FORM = 'application/x-www-form-urlencoded';
const JSON_TYPE = 'application/json';
const TYPES_BY_ENDING: Readonly<Record<string, string>> = {
  '.txt': 'text/plain',
  '.html': 'text/html',
  '.csv': 'text/csv',
  '.xml': 'text/xml',
  '.json': JSON_TYPE,
  '.pdf': 'application/pdf',
  '.zip': 'application/zip',
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
};

export function bodyOf({ body = null, body_format, src, remote_src }: Args, context: TaskContext): Body | undefined {
  const pathOf = (name: string): string => {
    const path = remote_src ? locate(name, context) : requireFile('files', name, context);
    if (!statOf(path)?.isFile()) throw new ModuleFailure(`Unable to open source file ${name}`);
    return path;
  };
  const type = body_format === 'json' ? JSON_TYPE : FORM;
  if (src) return { content: { path: pathOf(src) }, type };
  if (body_format === 'form-multipart') return multipart(body, pathOf);
  if (body === null && body_format !== 'json') return undefined;
  if (typeof body === 'string') return { content: textToBytes(body), type };
  return { content: textToBytes(body_format === 'form-urlencoded' ? urlEncoded(body) : dumpJson(body)), type };
}

function urlEncoded(body: Value): string {
  const encode = (value: Value) => quoteUrl(str(value)).replaceAll('%20', '+');
  const fields = (isDict(body) ? [...body] : isList(body) ? body : [body]).flatMap((pair) => {
    if (!isList(pair) || pair.length !== 2)
      throw new ModuleFailure('a form-urlencoded body is a mapping, or a list of pairs');
    const [name = null, given = null] = pair;
    return [given].flat().flatMap((value) => (value === null ? [] : `${encode(name)}=${encode(value)}`));
  });
  return fields.join('&');
}

function multipart(body: Value, pathOf: (name: string) => string): Body {
  if (!isDict(body)) throw new ModuleFailure(`body must be mapping, cannot be type ${typeName(body)}`);
  const boundary = `runbook-${randomName()}${randomName()}`;
  const parts = [...body].flatMap(([name, value]) => {
    const { headers, content } = partOf(str(name), value, pathOf);
    return [textToBytes(`--${boundary}\r\n${headers.join('\r\n')}\r\n\r\n`), content, Buffer.from('\r\n')];
  });
  const content = Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]);
  return { content, type: `multipart/form-data; boundary=${boundary}` };
}

function partOf(name: string, value: Value, pathOf: (name: string) => string): { headers: string[]; content: Buffer } {
  const quoted = (text: string) => `"${text.replace(/["\r\n]/g, quoteUrl)}"`;
  const disposition = `Content-Disposition: form-data; name=${quoted(name)}`;
  if (!isDict(value)) return { headers: ['Content-Type: text/plain', disposition], content: textToBytes(str(value)) };
  const [filename, text, type, encoding] = ['filename', 'content', 'mime_type', 'multipart_encoding'].map((key) =>
    str(value.get(key) ?? ''),
  );
  if (!filename && !text) throw new ModuleFailure(`the part \`${name}\` needs a filename or content`);
  const headers = [
    `Content-Type: ${type?.replace(/[\r\n]/g, ' ') || TYPES_BY_ENDING[extname(filename ?? '')] || 'application/octet-stream'}`,
    filename ? `${disposition}; filename=${quoted(basename(filename))}` : disposition,
  ];
  const content = text ? textToBytes(text) : readBytes(pathOf(filename ?? ''));
  if (text || encoding === '7or8bit') return { headers, content };
  const lines = content.toString('base64').replace(/.{1,76}/g, '$&\r\n');
  return { headers: ['Content-Transfer-Encoding: base64', ...headers], content: Buffer.from(lines) };
}
