import { RunbookError } from '../../../data/errors.ts';
import { loadJson } from '../../../data/json.ts';
import type { LooseObject } from '../../../data/plain.ts';
import type { Value } from '../../../data/value.ts';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import { type Args, schema } from '../../generated/uri.ts';
import { describeFile, wantedAttributes } from '../files/attributes.ts';
import { type Content, readWhole } from '../files/content.ts';
import { BOM } from '../files/encoding.ts';
import { modeProblems } from '../files/mode.ts';
import { beneath, locate, statOf } from '../files/paths.ts';
import { temporaryRoot, withTemporaryFolder } from '../files/temporary.ts';
import { replaceFile } from '../files/write.ts';
import { fileNameOf, saveBody } from './download.ts';
import { cookieText, withResponse } from './fetch.ts';
import { bodyOf } from './request-body.ts';
import type { HttpResponse } from './types.ts';

/** Keys that steer a play, which a server must not be able to set through a header. */
const RESERVED_KEY = /^(?:_|ansible_|(?:failed|skipped|unreachable|rc|diff|results|warnings|json|content)$)/;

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
