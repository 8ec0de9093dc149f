import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  ActionError,
  defineModule,
  type ModuleContext,
  ModuleFailure,
  type ModuleResult,
} from '../../../engine/module.ts';
import { statOf, temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { type Args, schema } from '../../generated/unarchive.ts';
import { locate, refusalsOf, requireFile } from '../../local.ts';
import { describeFile } from '../files/attributes.ts';
import { decrypted } from '../files/content.ts';
import { modeProblems } from '../files/mode.ts';
import { saveBody, withResponse } from '../http/fetch.ts';
import { Extraction, MemberFilter, readExtraOptions } from './extraction.ts';
import { type Archive, openArchive } from './read.ts';

const DOWNLOAD = { timeout: 10, use_proxy: true, use_netrc: true, decompress: true, http_agent: 'ansible-httpget' };

export const unarchive = defineModule({
  names: ['ansible.builtin.unarchive'],
  schema,
  supportsCheckMode: true,
  check: ({ mode, extra_opts = [] }) => [
    ...modeProblems(mode),
    ...refusalsOf('extra_opts', () => readExtraOptions(extra_opts)),
  ],
  run(args, context) {
    const { creates, dest } = args;
    if (creates && statOf(locate(creates, context))) return { skipped: true, msg: `skipped, since ${creates} exists` };
    if (!statOf(locate(dest, context))?.isDirectory())
      throw new ActionError('not-found', `dest '${dest}' must be an existing dir`);
    return withTemporaryFolder(temporaryRoot(context.environment), async (scratch) => {
      const archive = await openArchive(await fetchSource(args, scratch, context), args.src, scratch, context);
      return unpack(archive, args, context);
    });
  },
});

async function fetchSource(args: Args, scratch: string, context: ModuleContext): Promise<string> {
  const { src, validate_certs } = args;
  if (!(args.remote_src ?? args.copy === false)) {
    const path = requireFile('files', src, context);
    const content = args.decrypt ? await decrypted(path, context) : { path };
    if (!Buffer.isBuffer(content)) return path;
    await writeFile(join(scratch, 'decrypted'), content);
    return join(scratch, 'decrypted');
  }
  if (statOf(locate(src, context))) return locate(src, context);
  if (!src.includes('://')) throw new ModuleFailure(`Source '${src}' does not exist`);
  return withResponse({ url: src }, { ...DOWNLOAD, validate_certs }, context, async (response) => {
    if (!response.ok) throw new ModuleFailure(`Failure downloading ${src}, ${response.msg}`);
    return (await saveBody(response, scratch)).path;
  });
}

/** The archive is read twice: once to decide what differs, and once to write that. */
async function unpack(archive: Archive, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const root = locate(args.dest, context);
  const filter = new MemberFilter(args, archive);
  const extraction = new Extraction(root, filter, args, context);
  const files: string[] = [];
  const stale = new Set<string>();
  await archive.forEach(async (member) => {
    context.signal.throwIfAborted();
    const path = filter.has(member) && filter.relativePathOf(member.name);
    if (!path) return;
    files.push(member.kind === 'directory' ? `${path}/` : path);
    // Of two members with one name, the later counts. A hard link follows its file when that is replaced.
    const followsStale = member.kind === 'hard' && stale.has(filter.relativePathOf(member.target));
    if (followsStale || (await extraction.differs(member))) stale.add(path);
    else stale.delete(path);
  });
  if (filter.missing.length > 0) throw new ModuleFailure(`Not found in archive: ${filter.missing.join(', ')}`);
  if (stale.size > 0 && !context.checkMode) {
    await archive.forEach(async (member) => {
      context.signal.throwIfAborted();
      if (filter.has(member) && stale.has(filter.relativePathOf(member.name))) await extraction.write(member);
    });
    extraction.finish();
  }
  return {
    handler: archive.handler,
    dest: args.dest,
    src: args.src,
    changed: stale.size > 0,
    // Ansible reports its call of tar or unzip here. No program runs, so there is no `cmd`.
    extract_results: stale.size > 0 && !context.checkMode ? { rc: 0, out: '', err: '' } : undefined,
    diff: context.diffMode ? { prepared: Array.from(stale, (path) => `+${path}\n`).join('') } : undefined,
    files: args.list_files ? files : undefined,
    ...describeFile(root),
  };
}
