import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { splitUrl } from '../../../template/python/url.ts';
import type { HttpResponse } from './types.ts';

export async function saveBody({ body }: HttpResponse, folder: string): Promise<{ path: string }> {
  const path = join(folder, 'download');
  await writeFile(path, body);
  return { path };
}

export const nameInUrl = (url: string): string => splitUrl(url).path.split('/').at(-1) || 'index.html';

/** What the server calls the file. It cannot name another folder. */
export function fileNameOf({ headers, url }: HttpResponse): string {
  const [, quoted, bare] = /\bfilename=(?:"([^"]*)"|([^;\s]*))/i.exec(headers.get('content-disposition') ?? '') ?? [];
  const name = basename(quoted ?? bare ?? '');
  return /^\.{0,2}$/.test(name) ? nameInUrl(url) : name;
}
