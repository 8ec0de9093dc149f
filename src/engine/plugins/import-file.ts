// The one `import()` of a user's file. The command's build keeps it apart: see scripts/build/command.mjs.
import { pathToFileURL } from 'node:url';

export const importFile = (path: string): Promise<Readonly<Record<string, unknown>>> =>
  import(pathToFileURL(path).href);
