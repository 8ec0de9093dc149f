import { randomUUID } from 'node:crypto';
import { readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isMap, isSeq, parseDocument } from 'yaml';

/** Writes refreshed tokens into a user's auth provider. The file keeps its comments, and is never half written. */
export async function saveTokens(file: string, userName: string, tokens: Record<string, string>): Promise<void> {
  const path = await realpath(file);
  const document = parseDocument(await readFile(path, 'utf8'));
  const users = document.get('users');
  const user = isSeq(users) && users.items.find((each) => isMap(each) && String(each.get('name')) === userName);
  if (!isMap(user)) return;
  for (const [key, token] of Object.entries(tokens)) user.setIn(['user', 'auth-provider', 'config', key], token);
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, document.toString({ lineWidth: 0 }), { mode: (await stat(path)).mode });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
