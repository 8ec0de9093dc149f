import { getHashes } from 'node:crypto';
import { dirname } from 'node:path';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { beneath, realPath, statOf, temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { type Args, schema } from '../../generated/get_url.ts';
import { locate } from '../../local.ts';
import { describeFile, setAttributes, wantedAttributes } from '../files/attributes.ts';
import { digest, readWhole } from '../files/content.ts';
import { modeProblems } from '../files/mode.ts';
import { replaceFile } from '../files/write.ts';
import { fileNameOf, nameInUrl, saveBody, withResponse } from './fetch.ts';
import type { HttpResponse } from './types.ts';

interface Checksum {
  readonly algorithm: string;
  readonly value: string;
}

export const getUrl = defineModule({
  names: ['ansible.builtin.get_url'],
  schema,
  supportsCheckMode: true,
  check: ({ mode }) => modeProblems(mode),
  async run(args, context) {
    const { url, dest } = args;
    const path = locate(dest, context);
    const checksum = args.checksum ? await wantedChecksum(args, context) : undefined;
    const stats = statOf(path);
    const old = stats?.isFile() ? stats : undefined;
    const facts = { checksum_dest: null, checksum_src: null, dest, elapsed: 0, url };
    if (old && checksum && !args.force && (await digest({ path }, checksum.algorithm)) === checksum.value) {
      const kept = keep(path, args, context);
      return { msg: `file already exists${kept.changed ? ' but file attributes changed' : ''}`, ...facts, ...kept };
    }
    const request = { url, method: context.checkMode ? 'HEAD' : 'GET', knownSince: old?.mtime };
    const settings = { ...args, force: args.force || (old !== undefined && checksum !== undefined) };
    return withResponse(request, settings, context, async (response) => {
      const { msg, elapsed, status: status_code } = response;
      if (status_code === 304 && old) return { url, dest, msg, status_code, elapsed, ...keep(path, args, context) };
      requireSuccess(response, args);
      const name = stats?.isDirectory() ? beneath(dest, fileNameOf(response)) : dest;
      const stored = context.checkMode ? { changed: true } : await store(response, name, checksum, args, context);
      return { msg, status_code, ...facts, dest: name, elapsed, ...stored };
    });
  },
});

function keep(path: string, args: Args, context: ModuleContext): ModuleResult {
  const change = setAttributes(realPath(path), wantedAttributes(args, context), context.checkMode);
  return { changed: change !== undefined, ...describeFile(path) };
}

function requireSuccess({ status, msg, url, elapsed }: HttpResponse, { dest }: Args): void {
  if (status === -1) throw new ModuleFailure(msg, { url, dest, elapsed });
  if (status !== 200 && status !== null)
    throw new ModuleFailure('Request failed', { status_code: status, response: msg, url, dest, elapsed });
}

function store(
  response: HttpResponse,
  name: string,
  checksum: Checksum | undefined,
  args: Args,
  context: ModuleContext,
) {
  const path = locate(name, context);
  const identity = { dest: name, url: args.url };
  if (!statOf(dirname(path))) throw new ModuleFailure(`Destination ${dirname(name)} does not exist`, identity);
  const parent = args.tmp_dest ? locate(args.tmp_dest, context) : temporaryRoot(context.environment);
  return withTemporaryFolder(parent, async (folder): Promise<ModuleResult> => {
    const content = await saveBody(response, folder);
    const actual = checksum && (await digest(content, checksum.algorithm));
    if (actual !== checksum?.value) {
      throw new ModuleFailure(
        `The checksum for ${args.url} did not match ${checksum?.value}; it was ${actual}.`,
        identity,
      );
    }
    const sums = {
      checksum_dest: statOf(path)?.isFile() ? await digest({ path }) : null,
      checksum_src: await digest(content),
      md5sum: await digest(content, 'md5'),
    };
    if (sums.checksum_src === sums.checksum_dest) return { ...sums, ...keep(path, args, context) };
    const backup_file = await replaceFile(name, content, wantedAttributes(args, context), args, context);
    return { ...sums, changed: true, backup_file, ...describeFile(path) };
  });
}

async function wantedChecksum(args: Args, context: ModuleContext): Promise<Checksum> {
  const [, name = '', given = ''] = /^\s*([\w-]+):\s*(.*)/s.exec(args.checksum) ?? [];
  const algorithm = name.toLowerCase().replace('_', '-');
  if (!getHashes().includes(algorithm)) {
    throw new ModuleFailure(
      'The checksum parameter has to be in format <algorithm>:<checksum>, such as sha256:9f86...',
    );
  }
  const listed = /^(?:https?|file):/.test(given) ? await publishedChecksum(given, args, context) : given;
  const value = listed.replace(/\W/g, '').toLowerCase();
  if (!/^[\da-f]+$/.test(value)) throw new ModuleFailure('The checksum format is invalid');
  return { algorithm, value };
}

/** From a list as `sha256sum` or BSD's `sha256` writes it, or a file that holds the digest alone. */
function publishedChecksum(url: string, args: Args, context: ModuleContext): Promise<string> {
  return withResponse({ url }, args, context, async (response) => {
    requireSuccess(response, args);
    const text = new TextDecoder().decode(await readWhole(response.body, url)).trim();
    if (/^\S+$/.test(text)) return text;
    const wanted = nameInUrl(args.url);
    for (const line of text.split(/\r?\n/)) {
      const { name, sum } =
        (/^\w+ ?\((?<name>.+)\) ?= (?<sum>\w+)$/.exec(line) ?? /^(?<sum>\w+)\s+\*?(?:\.\/)?(?<name>.+)$/.exec(line))
          ?.groups ?? {};
      if (sum && name === wanted) return sum;
    }
    throw new ModuleFailure(`Unable to find a checksum for file '${wanted}' in '${url}'`);
  });
}
