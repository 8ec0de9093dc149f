import { linkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { siblingOf } from '../../../system/files.ts';

/** Makes `path` a link, with no moment at which what was there is gone and the link is not. */
export function replaceWithLink(path: string, target: string, kind: 'link' | 'hard'): void {
  const draft = siblingOf(path);
  try {
    (kind === 'link' ? symlinkSync : linkSync)(target, draft);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
