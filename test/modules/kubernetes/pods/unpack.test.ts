import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Header } from 'tar';
import { unpackInto } from '../../../../src/modules/kubernetes/pods/from-pod.ts';

let root: string;
const at = (path) => join(root, path);

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'runbook-unpack-'));
  for (const folder of ['target', 'outside']) mkdirSync(at(folder));
  writeFileSync(at('outside/kept'), 'kept');
  symlinkSync(at('outside'), at('target/folder-link'));
  symlinkSync(at('outside/kept'), at('target/file-link'));
});
afterEach(() => rmSync(root, { recursive: true }));

function unpack(entries) {
  const blocks = entries.map((entry) => {
    const block = Buffer.alloc(512);
    new Header({ type: 'File', size: 0, mode: 0o644, ...entry }).encode(block);
    return block;
  });
  return unpackInto(at('target'), Readable.from([...blocks, Buffer.alloc(1024)]));
}

test.each([
  ['a parent path', () => [{ path: '../outside/new' }]],
  ['an absolute path', () => [{ path: at('outside/new') }]],
  ['a link in the archive', () => [{ path: 'out', type: 'SymbolicLink', linkpath: '../outside' }, { path: 'out/new' }]],
  ['a hard link', () => [{ path: 'hard', type: 'Link', linkpath: '../outside/kept' }, { path: 'hard' }]],
  ['a link to a folder that was there', () => [{ path: 'folder-link/new' }]],
  ['a link to a file that was there', () => [{ path: 'file-link' }]],
])('%s does not lead out of the target', async (_, entries) => {
  await Promise.allSettled([unpack(entries())]);
  expect([readdirSync(at('outside')), readFileSync(at('outside/kept'), 'utf8')]).toEqual([['kept'], 'kept']);
});

test("only files and folders are made, without the container's modes", async () => {
  const entries = [
    { path: 'bin/tool', mode: 0o4755 },
    { path: 'pipe', type: 'FIFO' },
  ];
  expect(await unpack(entries)).toEqual({ files: 1, leftOut: ['pipe'] });
  expect(statSync(at('target/bin/tool')).mode & 0o7700).toBe(0o600);
});
