import { statSync } from 'node:fs';

/** Differs whenever the file has been written, replaced or removed. */
export function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return 'missing';
  }
}

/** Notices when a task rewrites a kubeconfig or a certificate, so that the next task gets the new one. */
export class FileStamps {
  readonly #stamps = new Map<string, string>();

  readonly add = (path: string): void => {
    this.#stamps.set(path, stampOf(path));
  };

  areCurrent(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return false;
    return true;
  }
}
