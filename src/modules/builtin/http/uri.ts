import { basename, extname } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import { readBytes } from '../../../data/files.ts';
import { dumpJson, loadJson } from '../../../data/json.ts';
import type { LooseObject } from '../../../data/plain.ts';
import { str, typeName } from '../../../data/python.ts';
import type { Value } from '../../../data/value.ts';
import { isDict, isList } from '../../../data/value.ts';
import {
  defineModule,
  type ModuleContext,
  ModuleFailure,
  type ModuleResult,
  type TaskContext,
} from '../../../engine/module.ts';
import { beneath, randomName, statOf, temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { quoteUrl } from '../../../template/python/url.ts';
import { type Args, schema } from '../../generated/uri.ts';
import { locate, requireFile } from '../../local.ts';
import { describeFile, wantedAttributes } from '../files/attributes.ts';
import { type Content, readWhole } from '../files/content.ts';
import { BOM } from '../files/encoding.ts';
import { modeProblems } from '../files/mode.ts';
import { replaceFile } from '../files/write.ts';
import { cookieText, fileNameOf, saveBody, withResponse } from './fetch.ts';
import type { Body, HttpResponse } from './types.ts';

/** Keys that steer a play, which a server must not be able to set through a header. */
const RESERVED_KEY = /^(?:_|ansible_|(?:failed|skipped|unreachable|rc|diff|results|warnings|json|content)$)/;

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

export const uri = defineModule({
  names: ['ansible.builtin.uri'],
  schema,
  check: ({ mode }) => modeProblems(mode),
  run(args, context) {
    const { url, creates, removes, dest } = args;
    const exists = (path: string) => statOf(locate(path, context)) !== undefined;
    if (creates && exists(creates)) return { stdout: `skipped, since '${creates}' exists`, changed: false };
    if (removes && !exists(removes)) return { stdout: `skipped, since '${removes}' does not exist`, changed: false };
    const method = args.method.toUpperCase();
    if (!/^[A-Z]+$/.test(method)) throw new ModuleFailure('method must be a single word, such as GET or POST');
    const old = dest ? statOf(locate(dest, context)) : undefined;
    const request = { url, method, body: bodyOf(args, context), knownSince: old?.isFile() ? old.mtime : undefined };
    return withResponse(request, args, context, (response) => resultOf(response, args, context));
  },
});

async function resultOf(response: HttpResponse, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const { url, msg, headers, cookies, elapsed } = response;
  const status = response.status ?? 200;
  const expected = args.status_code.includes(status);
  if (!expected) context.summarize(status < 0 ? 'the server was not reached' : `the server answered ${status}`);
  const contentType = headers.get('content-type') ?? '';
  const mayBeJson = /^[^;]*[/+](?:json|javascript)\s*(?:;|$)/i.test(contentType);
  const bytes = mayBeJson || args.return_content ? await readWhole(response.body, url) : undefined;
  const text = bytes && decode(bytes, contentType);
  return {
    ...headerFields(response),
    content: args.return_content ? text : undefined,
    redirected: url !== args.url,
    url,
    status,
    ...(response.ok && { cookies_string: cookieText(cookies), cookies }),
    elapsed,
    changed: false,
    json: mayBeJson && text ? jsonIn(text) : undefined,
    ...(args.dest && (await save(args.dest, response, expected && status !== 304, bytes, args, context))),
    ...(expected
      ? { msg }
      : { failed: true, msg: `Status code was ${status} and not [${args.status_code.join(', ')}]: ${msg}` }),
  };
}

function headerFields({ headers, url }: HttpResponse): LooseObject {
  const fields = Array.from(headers, ([name, value]) => [name.replaceAll('-', '_'), value] as const);
  const location = headers.get('location');
  return {
    ...Object.fromEntries(fields.filter(([key]) => !RESERVED_KEY.test(key))),
    ...(location && URL.canParse(location, url) && { location: new URL(location, url).href }),
  };
}

function decode(bytes: Buffer, contentType: string): string {
  const charset = /charset="?(?!utf-?8)([\w-]+)/i.exec(contentType)?.[1];
  try {
    return charset ? new TextDecoder(charset).decode(bytes) : bytesToText(bytes);
  } catch {
    // The server named a charset that does not exist.
    return bytesToText(bytes);
  }
}

function jsonIn(text: string): Value | undefined {
  try {
    return loadJson(text.startsWith(BOM) ? text.slice(1) : text);
  } catch (error) {
    if (error instanceof RunbookError && error.code === 'syntax') return undefined;
    throw error;
  }
}

async function save(
  dest: string,
  response: HttpResponse,
  isWanted: boolean,
  bytes: Buffer | undefined,
  args: Args,
  context: ModuleContext,
) {
  const path = statOf(locate(dest, context))?.isDirectory() ? beneath(dest, fileNameOf(response)) : dest;
  if (isWanted) {
    await withTemporaryFolder(temporaryRoot(context.environment), async (folder) => {
      const content: Content = bytes ?? (await saveBody(response, folder));
      await replaceFile(path, content, wantedAttributes(args, context), args, context);
    });
  }
  return { changed: isWanted, path, ...describeFile(locate(path, context)) };
}

/** From the options `body`, `body_format` and `src`. */
function bodyOf({ body = null, body_format, src, remote_src }: Args, context: TaskContext): Body | undefined {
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
